#include "edge_conv/deployment/raw_program.h"
#include "edge_conv/deployment/trained_model.h"
#include "edge_conv/files/model_file.h"
#include "edge_conv/jobs/jobs.h"
#include "formats/output_file.h"
#include "runtime/modules.h"

namespace edgestep {
namespace {

const OnnxModule& onnx_module() {
  try {
    return load_module<OnnxModule>(find_module("libedgestep_onnx.so"), "ONNX",
                                   "edgestep_onnx_module");
  } catch (const Error& error) {
    throw Error(fmt::format(
        "{}; build it with tools/quickstart --onnx, or install edgestep's wheel", error.what()));
  }
}

}  // namespace

void export_onnx(const std::filesystem::path& model, const std::filesystem::path& output,
                 bool is_raw) {
  const TrainedModel trained(read_model(model));
  const RawProgram program = is_raw ? lower_to_steps(trained) : RawProgram();
  write_text(output, onnx_module().serialise(trained, is_raw ? &program : nullptr));
}

}  // namespace edgestep
