#include "run/checkpoints/checkpoint_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/row_blocks.h"
#include "base/text.h"
#include "edgestep/error.h"
#include "formats/hdf5/hdf5_writer.h"
#include "formats/hdf5/own_file.h"
#include "run/checkpoints/checkpoint_upgrades.h"

namespace edgestep {
namespace {

namespace fs = std::filesystem;

constexpr const char* checkpoint_format = "edgestep checkpoint";

class Writer final : public Archive {
 public:
  /// `file` is null on ranks that only help.
  Writer(Ranks& ranks, Hdf5Writer* file) : ranks_(ranks), file_(file) {}

  bool is_reading() const override { return false; }
  void transfer(const std::string& name, std::vector<float>& values) override { put(name, values); }
  void transfer(const std::string& name, std::vector<double>& values) override {
    put(name, values);
  }

  void transfer(const std::string& name, Memory& memory, Mixed device,
                const RowShare& share) override {
    auto* dataset =
        file_ != nullptr ? &file_->create<float>(name, {share.total, device.columns}) : nullptr;
    for_each_row_block(share.total, device.columns, [&](RowRange rows, Matrix<float> host) {
      gather_rows(ranks_, memory, device, share, rows.first, host);
      require_finite(View<float>{host.data, host.size()});
      if (dataset != nullptr) dataset->append(host.data, rows.count);
    });
  }

 private:
  template <class T>
  static void require_finite(View<T> values) {
    int strays = 0;  // Without a branch, the loop is vectorised.
    for (const T value : values) strays |= !std::isfinite(value);
    if (strays != 0) throw Error("training diverged to infinity or NaN; lower train.learning_rate");
  }

  template <class T>
  void put(const std::string& name, std::vector<T>& values) {
    require_finite(view_of(values));
    if (file_ != nullptr) file_->write(name, values);
  }

  Ranks& ranks_;
  Hdf5Writer* file_;
};

class Reader final : public Archive {
 public:
  explicit Reader(Checkpoint checkpoint) : checkpoint_(std::move(checkpoint)) {}

  bool is_reading() const override { return true; }
  void transfer(const std::string& name, std::vector<float>& values) override { get(name, values); }
  void transfer(const std::string& name, std::vector<double>& values) override {
    get(name, values);
  }

  void transfer(const std::string& name, Memory& memory, Mixed device,
                const RowShare& share) override {
    const Hdf5Dataset dataset(checkpoint_.file, name);
    const auto size = [](Index count) { return static_cast<hsize_t>(count); };
    if (dataset.shape() != std::vector{size(share.total), size(device.columns)}) refuse(dataset);
    std::vector<float> values;
    upload_own_rows(memory, device, share, [&](RowRange rows) {
      values =
          dataset.read<float>({{size(rows.first), 0}, {size(rows.count), size(device.columns)}});
      return as_matrix(view_of(values), rows.count, device.columns);
    });
  }

 private:
  [[noreturn]] static void refuse(const Hdf5Dataset& dataset) {
    dataset.fail(
        fmt::format("damaged: its shape, {}, does not fit this run", dataset.shape_text()));
  }

  template <class T>
  void get(const std::string& name, std::vector<T>& values) const {
    const auto covers = [&](const std::string& start) { return name.starts_with(start); };
    if (std::ranges::any_of(checkpoint_.unrecorded, covers)) return;
    if (checkpoint_.replaced.contains(name))
      return values.assign(1, static_cast<T>(checkpoint_.replaced.at(name)));
    const Hdf5Dataset dataset(checkpoint_.file, name);
    if (!values.empty() && dataset.whole().size() != std::ssize(values)) refuse(dataset);
    values = dataset.read<T>(dataset.whole());
  }

  Checkpoint checkpoint_;
};

}  // namespace

void write_checkpoint(Ranks& ranks, const fs::path& file, const RunIdentity& identity,
                      const std::string& phase, const std::function<void(Archive&)>& transfer) {
  if (!ranks.is_root()) {
    Writer helper(ranks, nullptr);
    return transfer(helper);
  }
  Hdf5Writer hdf5(file, checkpoint_format, checkpoint_version);
  hdf5.write("settings", std::vector{identity.settings.c_str()});
  hdf5.set_attribute("phase", phase);
  for (const auto& [name, value] : identity.fingerprints) {
    hdf5.write("fingerprints/" + name, std::vector{value});
  }
  Writer writer(ranks, &hdf5);
  transfer(writer);
  hdf5.close();
}

Checkpoint::Checkpoint(const fs::path& path) : file(path) {
  const Hdf5File opened =
      open_own_file(path, "checkpoint", checkpoint_version, "start again with --overwrite");
  const auto only_entry = [&](const std::string& name) {
    const Hdf5Dataset dataset(opened, name);
    if (dataset.whole().size() != 1) dataset.fail("damaged: it must have one entry");
    return dataset.read_text(dataset.whole()).front();
  };
  record = upgrade_record(parse_yaml(only_entry("settings"), "the earlier settings"));
  for (const std::string& name : opened.list("fingerprints"))
    fingerprints[name] = parse_number<Index>(only_entry("fingerprints/" + name)).value_or(-1);
  phase = read_text_attribute(opened, "phase").value_or("");
  upgrade_checkpoint(opened, *this);
}

std::unique_ptr<Archive> Checkpoint::open_state() const { return std::make_unique<Reader>(*this); }

}  // namespace edgestep
