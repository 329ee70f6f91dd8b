#include "embedding/jobs/embedding_job.h"

#include <algorithm>
#include <array>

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

Embedder::Cost cost_of(const EmbeddingConfig& config, const Graph& graph) {
  Embedder::Cost cost = config.embedder->cost(config, graph.nodes, graph.arcs());
  if (!config.purpose->has_blend()) return cost;
  for (const Operations needed : {Operations::spectra, Operations::rankings}) {
    if (std::ranges::count(cost.operations, needed) == 0) cost.operations.push_back(needed);
  }
  return cost;
}

void check_not_an_input(const EmbeddingConfig& config, const std::filesystem::path& output) {
  check_distinct(config.points.file, output);
  check_distinct(config.warm_start, output);
  const EvaluationConfig& evaluate = config.evaluate;
  for (const TableSource* input : {&config.data.edges.table, &evaluate.edges.table,
                                   &evaluate.non_edges.table, &evaluate.labels.table}) {
    check_distinct(input->file, output);
  }
}

}  // namespace edgestep
