#include "edge_conv/files/weights_file.h"

#include <fmt/format.h>

#include <cstring>

#include "base/text.h"
#include "edge_conv/files/model_file.h"
#include "edgestep/error.h"
#include "formats/arrays/npz.h"
#include "formats/arrays/safetensors.h"
#include "formats/hdf5/hdf5_dataset.h"
#include "formats/input_file.h"

namespace edgestep {
namespace {

namespace fs = std::filesystem;

NumberTables read_npz(const fs::path& file) {
  const NpzReader reader(file);
  NumberTables tables;
  for (const std::string& name : reader.names()) tables[name] = reader.read(name)->read_all();
  if (!tables.empty()) return tables;
  throw InputError(
      fmt::format("{0} holds no NumPy arrays. If it is a PyTorch checkpoint, convert it with: "
                  "python -m edgestep.convert {0} weights.npz",
                  file.string()));
}

}  // namespace

Weights read_weights(const fs::path& file) {
  if (is_hdf5(file)) return read_model(file).weights;
  constexpr std::string_view prefix = "module.";
  Weights weights;
  for (const auto& [name, table] :
       is_zip(file) ? read_npz(file) : parse_safetensors(read_bytes(file), file)) {
    if (name.ends_with(".num_batches_tracked")) continue;  // A count that no result depends on.
    weights[name.substr(name.starts_with(prefix) ? prefix.size() : 0)] = {
        table.shape, {table.values.begin(), table.values.end()}};
  }
  return weights;
}

}  // namespace edgestep
