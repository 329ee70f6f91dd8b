#include "data/edges/graph_doubts.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "data/edges/column_signs.h"
#include "data/edges/odd_spelling.h"
#include "formats/input_file.h"

namespace edgestep {
namespace {

/// Whether the edges bear out how the first row was taken. A header's words are no nodes, and the
/// ids of a first edge are likely to be used again. A few rows show too little.
bool is_first_row_settled(const NamedGraph& named, const DoubtfulRow& row, Index known_nodes) {
  const std::vector<Edge>& edges = named.graph.edges;
  if (row.taken_for_header) {
    const bool is_usual =
        has_usual_ends({row.source, row.target}) || name_roles(row.source, row.target);
    return (edges.size() > 2 || is_usual) && named.ids.find(row.source) == no_node &&
           named.ids.find(row.target, named.graph.sides.empty() ? 0 : 1) == no_node;
  }
  if (edges.size() < 2 || std::min(edges[0].source, edges[0].target) < known_nodes) return true;
  const Node last_new = std::max(edges[0].source, edges[0].target);
  const auto is_theirs = [&](Node node) { return node >= known_nodes && node <= last_new; };
  return std::any_of(edges.begin() + 1, edges.end(),
                     [&](Edge edge) { return is_theirs(edge.source) || is_theirs(edge.target); });
}

/// Why sources and targets may be two kinds of node; empty if nothing says so.
std::string doubt_one_kind(const NamedGraph& named) {
  if (named.format.says_bipartite) return "the file says that it is bipartite";
  const EdgeReading& reading = named.format.reading;
  const EdgeColumns& names = reading.columns;
  if (reading.nameless_columns > 0 || names.source.empty() || names.target.empty() ||
      name_one_kind(names.source, names.target))
    return "";
  std::vector<bool> is_source(named.graph.nodes);
  for (const Edge edge : named.graph.edges) is_source[edge.source] = true;
  for (const Edge edge : named.graph.edges) {
    if (!is_source[edge.target]) continue;
    is_source[edge.target] = false;
    if (!is_number(named.ids[edge.target])) continue;
    return fmt::format("the number {} stands both in {} and in {}", named.ids[edge.target],
                       quote(names.source), quote(names.target));
  }
  return "";
}

std::string doubt_ids(const NodeIds& ids, Index first) {
  constexpr Index block = 1 << 14;
  std::vector<std::string> doubts(divide_up(ids.size() - first, block));
  parallel_blocks(ids.size() - first, block, [&](Index begin, Index end) {
    std::string doubt;
    for (Index node = first + begin; node < first + end && doubt.empty(); ++node) {
      doubt = doubt_spelling(ids[node], [&](std::string_view id) {
        return ids.find(id, ids.sides()[node]) != no_node;
      });
    }
    doubts[begin / block] = doubt;
  });
  const auto found =
      std::ranges::find_if_not(doubts, [](const std::string& doubt) { return doubt.empty(); });
  return found != doubts.end() ? *found : "";
}

}  // namespace

void settle_doubts(const NamedGraph& named, const GraphSource& source, Index known_nodes) {
  const std::string file = source.edges.table.file.string();
  if (const auto& row = named.format.doubt; row && !is_first_row_settled(named, *row, known_nodes))
    row->refuse("data.edges");
  const bool asks_sides = !source.knows_sides && !source.bipartite;
  if (const std::string doubt = asks_sides ? doubt_one_kind(named) : ""; !doubt.empty()) {
    throw AmbiguousInput(
        fmt::format("{}: {}; set data.bipartite to true if sources and targets are two kinds of "
                    "node, as users and items are, or to false if one id is one node",
                    file, doubt),
        "data.bipartite", "true");
  }
  if (named.format.directed == true && !source.directed && !source.knows_direction) {
    throw AmbiguousInput(
        fmt::format("{}: the file says that its edges are directed; set data.directed to true to "
                    "keep their direction, or to false to read them both ways",
                    file),
        "data.directed", "true");
  }
  if (const std::string doubt = source.verbatim ? "" : doubt_ids(named.ids, known_nodes);
      !doubt.empty()) {
    throw InputError(
        fmt::format("{}: the id {}. Mend the file or, if every id is meant as it is "
                    "written, set data.edges.verbatim to true",
                    file, doubt));
  }
}

}  // namespace edgestep
