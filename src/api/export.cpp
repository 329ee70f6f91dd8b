#include <fmt/format.h>

#include "edge_conv/files/model_file.h"
#include "edgestep/results.h"
#include "embedding/files/exports.h"
#include "formats/arrays/safetensors.h"
#include "formats/output_file.h"
#include "runtime/limits.h"
#include "runtime/log.h"
#include "runtime/threads.h"

namespace edgestep {
namespace {

namespace fs = std::filesystem;

void check_outputs(const fs::path& input, const std::vector<fs::path>& outputs, bool overwrite) {
  for (const fs::path& output : outputs) {
    check_distinct(input, output);
    check_output(output, overwrite);
  }
}

void export_model(const fs::path& file, const fs::path& output) {
  const StoredModel model = read_model(file);
  NumberTables tables;
  for (const auto& [name, tensor] : model.weights)
    tables[name] = {tensor.shape, {tensor.values.begin(), tensor.values.end()}};
  write_text(output, format_safetensors(tables));
  if (!model.standardisation.mean.empty())
    warn("these weights take standardised features; the means and deviations are in {}",
         file.string());
}

}  // namespace

void export_file(const fs::path& file, const std::string& format, const fs::path& output,
                 bool overwrite) {
  if (format == "safetensors") {
    check_outputs(file, {output}, overwrite);
    export_model(file, output);
    return note("wrote {}", output.string());
  }
  for (const ExportFormat& known : export_formats()) {
    if (known.name != format) continue;
    const std::vector<fs::path> files = known.files(output);
    check_outputs(file, files, overwrite);
    with_threads(usable_cores(), [&] { known.write(read_embeddings(file), files); });
    for (const fs::path& written : files) note("wrote {}", written.string());
    return;
  }
  throw InputError(
      fmt::format("--format must be word2vec, tsv, npy or projector for embeddings, or safetensors "
                  "for a model, not {}",
                  quote(format)));
}

}  // namespace edgestep
