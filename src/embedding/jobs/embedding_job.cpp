#include "embedding/jobs/embedding_job.h"

#include <algorithm>
#include <array>

#include "embedding/attributes/attributed_fit.h"
#include "embedding/attributes/attributes.h"
#include "embedding/jobs/point_graph.h"
#include "formats/output_file.h"

namespace edgestep {

EmbeddingConfig configure_for_file(Command command, const std::filesystem::path& edges,
                                   const std::filesystem::path& output, const Options& options) {
  std::vector<Value> assignments = parse_settings(options);
  const bool has_points = std::ranges::any_of(
      std::array{"graph.k", "graph.metric", "graph.search", "data.points.dataset"},
      [&](const char* key) { return find_setting({}, assignments, key) != nullptr; });
  assignments.push_back(path_argument(has_points ? "data.points.file" : "data.edges.file", edges));
  EmbeddingConfig config = read_embedding_config(command, {}, assignments);
  if (output.empty() && command == Command::embed) return config;
  check_not_an_input(config, output);
  (command == Command::walk ? check_text_output : check_output)(
      output, options.overwrite || options.dry_run);
  return config;
}

NamedGraph load_graph(const EmbeddingConfig& config, Machine& machine) {
  if (config.points.k > 0) return build_point_graph(config, machine);
  return timed(machine.timer(), Stage::read, [&] {
    return read_graph(machine.context(), config.data, {},
                      [&](Index bytes) { machine.require_for_reading(bytes); });
  });
}

std::unique_ptr<Fit> prepare_fit(const EmbeddingConfig& config, const Graph& graph,
                                 std::shared_ptr<const Attributes> attributes, Index epochs) {
  return with_attributes(config.embedder->prepare(config, graph, epochs),
                         config.embedder->traits().scoring, std::move(attributes), config.seed);
}

GraphSummary summary_of(const Graph& graph, const Attributes* attributes) {
  return {attributes != nullptr ? attributes->listed_nodes : graph.nodes, std::ssize(graph.edges)};
}

Embedder::Cost cost_of(const EmbeddingConfig& config, const Graph& graph) {
  Embedder::Cost cost = config.embedder->cost(config, graph.nodes, graph.arcs());
  const auto require = [&](Operations needed) {
    if (std::ranges::count(cost.operations, needed) == 0) cost.operations.push_back(needed);
  };
  if (config.purpose->has_blend() || !config.attributes.empty()) require(Operations::spectra);
  if (config.purpose->has_blend()) require(Operations::rankings);
  return cost;
}

std::vector<std::filesystem::path> input_files(const EmbeddingConfig& config) {
  const EvaluationConfig& evaluate = config.evaluate;
  std::vector files{config.data.edges.table.file,
                    config.points.file,
                    config.warm_start,
                    evaluate.edges.table.file,
                    evaluate.non_edges.table.file,
                    evaluate.labels.table.file};
  for (const AttributeSource& source : config.attributes) files.push_back(source.table.file);
  std::erase(files, std::filesystem::path());
  return files;
}

void check_not_an_input(const EmbeddingConfig& config, const std::filesystem::path& output) {
  for (const std::filesystem::path& file : input_files(config)) check_distinct(file, output);
}

}  // namespace edgestep
