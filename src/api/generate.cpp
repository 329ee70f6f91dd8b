#include "edgestep/generate.h"

#include "base/text.h"
#include "data/edges/graph_output.h"
#include "data/generators/communities.h"
#include "data/generators/events_file.h"
#include "formats/output_file.h"
#include "runtime/context.h"

namespace edgestep {

void generate_communities(const std::filesystem::path& output, const CommunitiesOptions& options) {
  check_output(output, options.overwrite);
  check_distinct(options.labels, output);
  if (!options.labels.empty()) check_output(options.labels, options.overwrite);

  const Graph graph = make_communities(options);
  const Index communities = community_count(options);
  write_edges(output, graph);
  if (!options.labels.empty()) {
    std::string labels;
    for (Index node = 0; node < graph.nodes; ++node) {
      labels += fmt::format("{} {}\n", node, node % communities);
    }
    write_text(options.labels, labels);
  }
  Context().note("wrote {}: {} among {}, in communities of about {}", output.string(),
                 count_of(std::ssize(graph.edges), "edge"), count_of(graph.nodes, "node"),
                 graph.nodes / communities);
}

void generate_events(const std::filesystem::path& output, const EventsOptions& options) {
  const EventGenerator generator(options);
  const std::filesystem::path geometry =
      options.geometry.empty() ? output.parent_path() / "geometry.npz" : options.geometry;
  check_output(output, options.overwrite);
  check_distinct(geometry, output);
  // All generated events share one detector, so several files may share its description.
  if (!holds_generated_geometry(geometry)) {
    check_output(geometry, options.overwrite);
    write_generated_geometry(geometry);
  }
  write_events(output, generator, options.compress);
  Context().note("wrote {}: {} of rings, discs and tracks, on the sensors in {}", output.string(),
                 count_of(options.events, "event"), geometry.string());
}

}  // namespace edgestep
