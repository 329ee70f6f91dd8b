#include "api/model_choice.h"
#include "edge_conv/jobs/jobs.h"
#include "embedding/jobs/jobs.h"
#include "formats/output_file.h"

namespace edgestep {

Result train(const std::filesystem::path& config, const Options& options) {
  const Configuration given(config, options);
  const auto& [document, assignments] = given.settings;
  return given.kind == ModelKind::edge_conv
             ? train_classifier(read_classifier_config(Command::train, document, assignments),
                                options)
             : train_embeddings(read_embedding_config(Command::train, document, assignments),
                                options);
}

Result tune(const std::filesystem::path& config, const Options& options) {
  require_one_process("tune");
  const Configuration given(config, options);
  return given.kind == ModelKind::edge_conv
             ? tune_classifier(given.settings, given.tuning, options)
             : tune_embeddings(given.settings, given.tuning, options);
}

Result knn(const std::filesystem::path& config, const std::filesystem::path& output,
           const Options& options) {
  require_one_process("knn");
  const auto [document, assignments] = Configuration(config, options).settings;
  ClassifierConfig settings = read_classifier_config(Command::knn, document, assignments);
  check_distinct(config, output);
  return write_neighbours(std::move(settings), output, options);
}

}  // namespace edgestep
