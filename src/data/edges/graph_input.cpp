#include "data/edges/graph_input.h"

#include <fmt/format.h>

#include <functional>
#include <utility>

#include "base/text.h"
#include "data/edges/graph_builder.h"
#include "data/edges/graph_doubts.h"
#include "edgestep/error.h"
#include "runtime/activity.h"
#include "runtime/context.h"

namespace edgestep {
namespace {

/// Fills in the ids, the format, and the edges as the file lists them.
void list_edges(const Context& context, const GraphSource& source, const MemoryCheck& check,
                NamedGraph& named) {
  GraphBuilder builder(named, source, check);
  EdgeSink sink{"data.edges", source.weighted, source.directed, source.bipartite};
  sink.edge = std::bind_front(&GraphBuilder::add_edge, &builder);
  sink.node = std::bind_front(&GraphBuilder::add_node, &builder);
  sink.block = std::bind_front(&GraphBuilder::add_edges, &builder);
  named.format = read_edge_list(context, source.edges, sink);
  builder.flush();
}

}  // namespace

std::string NamedGraph::summary() const {
  std::string kind = graph.directed ? "directed" : "undirected";
  if (!graph.weights.empty()) kind += ", weighted";
  if (!graph.sides.empty()) {
    kind += fmt::format(", bipartite with {} and {}", count_of(std::ssize(graph.side(0)), "source"),
                        count_of(std::ssize(graph.side(1)), "target"));
  }
  std::string text = fmt::format(
      "graph: {}, {} ({}); {}, {}, {}", count_of(graph.nodes, "node"),
      count_of(std::ssize(graph.edges), "edge"), kind, count_of(removed.duplicates, "duplicate"),
      count_of(graph.self_loops(), "self loop"), count_of(graph.isolated_nodes(), "isolated node"));
  if (removed.zero_weights > 0) {
    text += fmt::format(", {} of weight 0 left out", count_of(removed.zero_weights, "edge"));
  }
  return first_edge.empty() ? text : fmt::format("{}\nfirst edge: {}", text, first_edge);
}

NamedGraph read_graph(const Context& context, const GraphSource& source, NodeIds known,
                      const MemoryCheck& check) {
  const Activity activity(context, "reading the edges");
  const Index known_nodes = known.size();
  NamedGraph named{.ids = std::move(known)};
  Graph& graph = named.graph;
  list_edges(context, source, check, named);
  graph.nodes = named.ids.size();
  graph.directed = source.directed;
  if (source.bipartite) graph.sides = named.ids.sides();

  const std::string file = source.edges.table.file.string();
  if (!is_utf8({named.ids.text().data(), named.ids.text().size()})) {
    throw InputError(fmt::format("{} has ids that are not UTF-8 text; store them as that", file));
  }
  settle_doubts(named, source, known_nodes);
  context.note("read {}: {}", file, named.format.description);
  named.reading_bytes = peak_of_reading(named, source, std::ssize(graph.edges));
  if (!source.edges.time.empty()) named.listed = graph;
  simplify_input(context, named, source.duplicates, file);
  return named;
}

void simplify_input(const Context& context, NamedGraph& named, Duplicates duplicates,
                    std::string_view place) {
  named.removed = simplify(named.graph, duplicates);
  if (named.graph.edges.empty()) {
    throw InputError(fmt::format("{} holds no edges{}", place,
                                 named.removed.zero_weights > 0 ? " of a weight above 0" : ""));
  }
  if (named.removed.unequal_duplicates > 0) {
    context.warn(
        "{} differed in weight, and the largest was kept; data.duplicates: sum adds them up",
        count_of(named.removed.unequal_duplicates, "duplicate"));
  }
}

}  // namespace edgestep
