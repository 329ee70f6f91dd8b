#include "api/train.h"

#include "run/job.h"

namespace edgestep {

Result train(const std::filesystem::path& config, const Options& options) {
  const Settings given(config, options);
  if (given.kind == ModelKind::edge_conv) {
    return train_classifier(
        read_classifier_config(Command::train, given.document, given.assignments), options);
  }
  return train_embeddings(read_embedding_config(Command::train, given.document, given.assignments),
                          options);
}

}  // namespace edgestep
