// What the jobs on one graph share.
#pragma once

#include "embedding/embedding_config.h"
#include "embedding/spectral/spectral_embedder.h"
#include "run/machine.h"

namespace edgestep {

/// The configuration of a command that takes the edge list as an argument and writes one file,
/// which is checked too.
EmbeddingConfig configure_for_file(Command command, const std::filesystem::path& edges,
                                   const std::filesystem::path& output, const Options& options);

/// From data.edges, or from data.points.
NamedGraph load_graph(const EmbeddingConfig& config, Machine& machine);

/// train.walks, which the graph decides if it is still `auto`.
double walks_on(const Graph& graph, const EmbeddingConfig& config);

/// With all that the graph decides, which includes the attention by held-out edges, and so the
/// hops.
EmbeddingTraining training_on(const Graph& graph, const EmbeddingConfig& config);

SpectralSettings spectral_settings(const EmbeddingTraining& training);

/// The operations that the configuration uses on its device.
std::vector<Operations> operations_of(const EmbeddingConfig& config);

/// Throws InputError if `output` is one of the files that the configuration reads.
void check_not_an_input(const EmbeddingConfig& config, const std::filesystem::path& output);

}  // namespace edgestep
