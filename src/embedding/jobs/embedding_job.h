// What the jobs on one graph share.
#pragma once

#include "embedding/embedding_config.h"
#include "run/machine.h"

namespace edgestep {

struct Attributes;

/// The configuration of a command that takes the edge list as an argument and writes one file,
/// which is checked too.
EmbeddingConfig configure_for_file(Command command, const std::filesystem::path& edges,
                                   const std::filesystem::path& output, const Options& options);

/// Reads data.edges, or builds the graph of data.points.
NamedGraph load_graph(const EmbeddingConfig& config, Machine& machine);

/// The embedder's fit, which uses the attributes unless they are null. The configuration must be
/// resolved.
std::unique_ptr<Fit> prepare_fit(const EmbeddingConfig& config, const Graph& graph,
                                 std::shared_ptr<const Attributes> attributes, Index epochs);

/// What the defaults may depend on, which leaves out the nodes that have only attributes.
GraphSummary summary_of(const Graph& graph, const Attributes* attributes);

/// The cost of one fit and of the purpose's rankings. The configuration must be resolved.
Embedder::Cost cost_of(const EmbeddingConfig& config, const Graph& graph);

std::vector<std::filesystem::path> input_files(const EmbeddingConfig& config);
/// Throws InputError if `output` is one of the files that the configuration reads.
void check_not_an_input(const EmbeddingConfig& config, const std::filesystem::path& output);

}  // namespace edgestep
