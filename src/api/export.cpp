#include <fmt/format.h>

#include <algorithm>

#include "api/jobs.h"
#include "base/text.h"
#include "edge_conv/files/model_file.h"
#include "edge_conv/jobs/jobs.h"
#include "embedding/files/exports.h"
#include "formats/arrays/safetensors.h"
#include "formats/output_file.h"
#include "runtime/activity.h"

namespace edgestep {
namespace {

namespace fs = std::filesystem;

void check_outputs(const fs::path& input, const std::vector<fs::path>& outputs, bool overwrite,
                   bool is_text = false) {
  for (const fs::path& output : outputs) {
    check_distinct(input, output);
    (is_text ? check_text_output : check_output)(output, overwrite);
  }
}

void export_model(const Context& context, const fs::path& file, const fs::path& output) {
  const StoredModel model = read_model(file);
  NumberTables tables;
  for (const auto& [name, tensor] : model.weights)
    tables[name] = {tensor.shape, {tensor.values.begin(), tensor.values.end()}};
  write_text(output, format_safetensors(tables));
  if (!model.standardisation.mean.empty())
    context.warn("these weights take standardised features; the means and deviations are in {}",
                 file.string());
  if (model.weights.contains("clf.bias_per_node"))
    context.note("an output also gains clf.bias_per_node once for each node of its graph");
}

/// `input` is the file that the embeddings come from, if there is one.
void write_vectors(const Context& context, const fs::path& input, const std::string& format,
                   const fs::path& output, bool overwrite,
                   const std::function<const StoredEmbeddings&()>& embeddings) {
  const auto known = std::ranges::find(export_formats(), format, &ExportFormat::name);
  if (known == export_formats().end()) {
    throw InputError(
        fmt::format("--format must be word2vec, tsv, npy, parquet or projector for embeddings, or "
                    "safetensors or onnx for a model, not {}",
                    quote(format)));
  }
  const std::vector<fs::path> files = known->files(output);
  if (output == standard_output && files.size() > 1) check_output(output, overwrite);
  check_outputs(input, files, overwrite, format == "tsv" || format == "word2vec");
  context.execute([&] { known->write(embeddings(), files); });
  for (const fs::path& written : files) context.note("wrote {}", written.string());
}

}  // namespace

void api::export_file(const fs::path& file, const std::string& format, const fs::path& output,
                      bool overwrite, bool raw, const Caller& caller) {
  const Context context(caller.log, caller.should_stop);
  const Activity activity(context, "exporting");
  if (raw && format != "onnx") throw InputError("--raw is only for --format onnx");
  if (format == "safetensors" || format == "onnx") {
    check_outputs(file, {output}, overwrite);
    format == "onnx" ? export_onnx(file, output, raw) : export_model(context, file, output);
    return context.note("wrote {}", output.string());
  }
  StoredEmbeddings stored;
  write_vectors(context, file, format, output, overwrite,
                [&]() -> const StoredEmbeddings& { return stored = read_embeddings(file); });
}

void api::export_embeddings(const StoredEmbeddings& stored, const std::string& format,
                            const fs::path& output, bool overwrite, const Caller& caller) {
  const Context context(caller.log, caller.should_stop);
  const Activity activity(context, "exporting");
  write_vectors(context, {}, format, output, overwrite,
                [&]() -> const StoredEmbeddings& { return stored; });
}

}  // namespace edgestep
