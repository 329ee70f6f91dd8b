#include "edge_conv/files/model_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "edge_conv/tasks/prediction_columns.h"
#include "edgestep/error.h"
#include "formats/arrays/memory_arrays.h"
#include "formats/hdf5/own_file.h"
#include "formats/output_file.h"
#include "formats/yaml/value.h"

namespace edgestep {
namespace {

namespace fs = std::filesystem;

constexpr const char* model_format = "edgestep model";
constexpr Index model_version = 3;

/// HDF5 stores nothing for a dataset that was never written, so a small file can declare many that
/// each look harmless. Weights hardly compress, and so the file's size bounds their number.
void check_declared_size(const Hdf5File& file, Index file_bytes) {
  constexpr Index free_values = Index{1} << 22;
  Index values = 0;
  for (const std::string& name : file.list_datasets()) {
    values += Hdf5Dataset(file, name).whole().size();
    if (values <= free_values + 4 * file_bytes) continue;
    throw InputError(
        fmt::format("{} is damaged: its weights and tables claim far more values than its {} hold",
                    file.path().string(), format_bytes(file_bytes)));
  }
}

std::vector<double> read_per_feature(const Hdf5File& file, const std::string& name,
                                     Index features) {
  const Hdf5Dataset dataset(file, name);
  if (dataset.whole().size() != features)
    dataset.fail("damaged: it must have a number for each feature");
  return dataset.read<double>(dataset.whole());
}

std::string read_one_text(const Hdf5File& file, const std::string& name) {
  const Hdf5Dataset dataset(file, name);
  if (dataset.whole().size() != 1) dataset.fail("damaged: it must be one text");
  return dataset.read_text(dataset.whole()).front();
}

Output with_columns(const Hdf5File& file, Output output) {
  const Hdf5Dataset names(file, names_dataset(output));
  output.columns = names.read_text(names.whole());
  output.are_numbers = output.has_classes() && !names.holds_text();
  if (output.columns.empty()) names.fail("damaged: it is empty");
  return output;
}

/// Each dataset under outputs/ has an entry for each output.
void write_outputs(Hdf5Writer& writer, const Outputs& outputs) {
  const auto write_each = [&](const char* name, const auto& text_of) {
    std::vector<const char*> texts(outputs.list.size());
    std::ranges::transform(outputs.list, texts.begin(), text_of);
    writer.write(name, texts);
  };
  write_each("outputs/name", [](const Output& output) { return output.name.c_str(); });
  write_each("outputs/level", [](const Output& output) { return name_of(output.level); });
  write_each("outputs/loss", [](const Output& output) { return output.loss->name.c_str(); });
  for (const Output& output : outputs.list) write_column_names(writer, output);
}

Outputs read_outputs(const Hdf5File& file) {
  const Hdf5Dataset listed(file, "outputs/name");
  const std::vector<std::string> names = listed.read_text(listed.whole());
  if (names.empty() || (names.size() > 1 && std::ranges::count(names, "") > 0))
    listed.fail("damaged: there must be one output, or several that have names");
  const auto read_each = [&](const char* name) {
    const Hdf5Dataset dataset(file, name);
    if (dataset.whole().size() != std::ssize(names))
      dataset.fail("damaged: it must have a text for each output");
    return dataset.read_text(dataset.whole());
  };
  const std::vector<std::string> levels = read_each("outputs/level");
  const std::vector<std::string> losses = read_each("outputs/loss");
  const Level level = levels.front() == name_of(Level::node) ? Level::node : Level::graph;
  Outputs outputs;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Output output{names[i], level, find_loss(losses[i])};
    if (output.loss == nullptr || levels[i] != name_of(level)) {
      throw InputError(
          fmt::format("{} is damaged: there is no output of the level {} with the loss {}",
                      file.path().string(), quote(levels[i]), quote(losses[i])));
    }
    outputs.list.push_back(with_columns(file, output));
  }
  return outputs;
}

/// The upgrade to version 3. Version 1 needs no step of its own, since version 2 only added to it.
void upgrade_version_2(const Hdf5File& file, StoredModel& model) {
  // There was one output, whose kind showed in its datasets. Its loss was not kept.
  const OutputKind kind = !Hdf5Dataset::exists(file, "target_names")       ? OutputKind::classes
                          : read_integer_attribute(file, "direction") == 1 ? OutputKind::direction
                                                                           : OutputKind::numbers;
  const Value settings = parse_yaml(model.settings, file.path());
  const Value* per_node = find_setting(settings, {}, "data.per_node");
  const Level level = per_node != nullptr && per_node->text == "true" ? Level::node : Level::graph;
  model.outputs = {{with_columns(file, {"", level, default_loss(kind)})}};
  // Rows of zeros were nodes unless a key made them padding, formulas were computed in float64, and
  // a table without ids was in the graphs' order.
  model.settings += "data.unpadded: true\ndata.formulas_in_float64: true\ndata.row_by_row: true\n";
}

StoredModel read_contents(const Hdf5File& file, Index file_bytes) {
  check_declared_size(file, file_bytes);
  StoredModel model{read_one_text(file, "settings"),
                    read_integer_attribute(file, "features").value_or(0)};
  if (read_integer_attribute(file, "format_version") < 3) {
    upgrade_version_2(file, model);
  } else {
    model.outputs = read_outputs(file);
  }
  for (const std::string& name : file.list("weights")) {
    const Hdf5Dataset tensor(file, "weights/" + name);
    model.weights[name] = {{tensor.shape().begin(), tensor.shape().end()},
                           tensor.read<float>(tensor.whole())};
  }
  model.graph_features = read_integer_attribute(file, "graph_features").value_or(0);
  if (std::min(model.features, model.graph_features) < 0 ||
      std::max(model.features, model.graph_features) > file_bytes)
    throw InputError(file.path().string() + " is damaged: it has more features than weights");
  if (!file.list("standardisation").empty()) {
    const Index features = model.features + model.graph_features;
    model.standardisation = {read_per_feature(file, "standardisation/mean", features),
                             read_per_feature(file, "standardisation/deviation", features)};
    if (std::ranges::count(file.list("standardisation"), "centring") > 0)
      model.standardisation.centring =
          read_per_feature(file, "standardisation/centring", model.features);
  }
  if (const auto closed = read_integer_attribute(file, "closing_offset"))
    model.closing_offset = *closed != 0;
  if (const auto is_sample = read_integer_attribute(file, "seen_is_sample")) {
    const Hdf5Dataset seen(file, "seen_graphs");
    model.seen = {seen.read<std::uint32_t>(seen.whole()), *is_sample != 0};
    const Hdf5Dataset files(file, "seen_files");
    model.seen->files = files.read<Index>(files.whole());
  }
  model.inputs = read_stored_inputs(file);
  model.file = file.path();
  for (const std::string& name : file.list_datasets()) {
    if (!name.starts_with("tables/")) continue;
    const Hdf5Dataset table(file, name);
    model.tables[name] =
        std::make_shared<BinaryArray>(fmt::format("{}: dataset '{}'", file.path().string(), name),
                                      NumberTable{{table.shape().begin(), table.shape().end()},
                                                  table.read<double>(table.whole())});
  }
  return model;
}

}  // namespace

void write_model(const fs::path& file, const StoredModel& model, const LookUpTables& tables) {
  write_output(file, [&](const fs::path& temporary) {
    Hdf5Writer writer(temporary, model_format, model_version);
    writer.set_attribute("features", model.features);
    if (model.graph_features > 0) writer.set_attribute("graph_features", model.graph_features);
    if (model.closing_offset) writer.set_attribute("closing_offset", *model.closing_offset ? 1 : 0);
    writer.write("settings", std::vector{model.settings.c_str()});
    write_outputs(writer, model.outputs);
    for (const auto& [name, tensor] : model.weights)
      writer.write("weights/" + name, tensor.values, tensor.shape);
    for (const auto& [name, table] : tables) writer.write(name, table->values, table->shape);
    if (!model.standardisation.mean.empty()) {
      writer.write("standardisation/mean", model.standardisation.mean);
      writer.write("standardisation/deviation", model.standardisation.deviation);
    }
    if (!model.standardisation.centring.empty())
      writer.write("standardisation/centring", model.standardisation.centring);
    if (model.seen) {
      writer.write("seen_graphs", model.seen->checksums);
      writer.write("seen_files", model.seen->files);
      writer.set_attribute("seen_is_sample", model.seen->is_sample ? 1 : 0);
    }
    if (model.inputs) write_stored_inputs(writer, *model.inputs);
    writer.close();
  });
}

bool is_model(const fs::path& file) {
  std::error_code ignored;
  return is_regular_file(file, ignored) && own_format(file) == "model";
}

StoredModel read_model(const fs::path& path) {
  const Hdf5File file =
      open_own_file(path, "model", model_version, "pass the model.h5 of a run folder");
  return read_contents(file, static_cast<Index>(file_size(path)));
}

StoredModel parse_model(std::string_view image) {
  return read_contents(check_own_file({"<memory: model>", image}, model_version),
                       std::ssize(image));
}

}  // namespace edgestep
