#include "embedding/attributes/row_matching.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "data/edges/odd_spelling.h"
#include "edgestep/error.h"

namespace edgestep {

RowMatcher::RowMatcher(const Context& context, const AttributeSource& source,
                       const AttributeFile& file, NamedGraph& named)
    : source_(source), file_(file), named_(named), place_(source.table.file.string()) {
  NodeFinder find(context, named.ids);
  const std::uint8_t sides = named.graph.sides.empty() ? 1 : 2;
  for (std::uint8_t side = 0; side < sides; ++side) {
    for (Index row = 0; row < file.values.rows(); ++row) {
      heartbeat_in_loop(row);
      nodes_.at(side).push_back(find(id_of(row), side));
    }
  }
}

Index RowMatcher::matches_on(std::uint8_t side) const {
  return std::ssize(nodes_.at(side)) - std::ranges::count(nodes_.at(side), no_node);
}

std::uint8_t RowMatcher::find_side() const {
  if (source_.side) return *source_.side;
  if (matches_on(1) == 0) return 0;
  if (matches_on(0) == 0) return 1;
  const EdgeColumns& ends = named_.format.reading.columns;
  if (const std::string name = lower_case(file_.layout.id); !name.empty() && !is_digit(name[0])) {
    if (name == lower_case(ends.source)) return 0;
    if (name == lower_case(ends.target)) return 1;
  }
  throw InputError(fmt::format(
      "{} has ids of both sides of the graph; set data.attributes.side to source or target",
      place_));
}

void RowMatcher::require_overlap(std::uint8_t side) const {
  const NodeIds& ids = named_.ids;
  const Index rows = file_.values.rows();
  const Index nodes = std::ranges::count(ids.sides(), side);
  if (const Index matches = matches_on(side); 10 * matches < std::min(rows, nodes)) {
    const Index unknown = std::ranges::find(nodes_.at(side), no_node) - nodes_.at(side).begin();
    const Index known = std::ranges::find(ids.sides(), side) - ids.sides().begin();
    throw InputError(fmt::format(
        "{}: {} of its {} are nodes of the graph. It has ids such as {}, where the graph has {}; "
        "{}",
        place_, matches == 0 ? "none" : fmt::format("only {}", matches), count_of(rows, "row"),
        quote(id_of(unknown)), quote(ids[known]),
        !file_.layout.id.empty() ? "check data.attributes.id"
        : file_.ids.empty()      ? "store the rows' ids beside the matrix, in an array called ids"
                                 : "check data.attributes.ids"));
  }
  const auto has = [&](Index id) { return ids.find(std::to_string(id), side) != no_node; };
  if (file_.ids.empty() && !has(0) && has(rows) && !has(rows + 1)) {
    throw InputError(
        fmt::format("{0} has no ids, so its rows are the nodes 0 to {1}, but the graph seems to "
                    "count from 1 to "
                    "{2}; store the rows' ids beside the matrix, in an array called ids",
                    place_, rows - 1, rows));
  }
}

std::vector<Node> RowMatcher::match(std::uint8_t side) {
  NodeIds& ids = named_.ids;
  std::vector<Node> nodes = std::move(nodes_.at(side));
  // If the file writes 7.0 for the graph's 7, its 8.0 is a new node 8.
  bool is_spelt_anew = false;
  for (Index row = 0; row < std::ssize(file_.ids) && !is_spelt_anew; ++row)
    is_spelt_anew = nodes[row] != no_node && ids[nodes[row]] != file_.ids[row];

  std::vector<bool> has_row(ids.size() + nodes.size());
  for (Index row = 0; row < std::ssize(nodes); ++row) {
    heartbeat_in_loop(row);
    if (nodes[row] == no_node) {
      const std::string id = id_of(row);
      if (!is_utf8(id))
        throw InputError(fmt::format("{} has ids that are not UTF-8 text; store them so", place_));
      if (row + 1 == std::ssize(nodes) && lower_case(id) == "total")
        throw InputError(fmt::format("{} ends with a row of totals; remove it", place_));
      const std::vector<std::string> others =
          is_spelt_anew ? other_spellings(id) : std::vector<std::string>();
      nodes[row] = ids.add(others.empty() ? id : others.front(), side);
    }
    if (has_row[nodes[row]]) {
      throw InputError(fmt::format(
          "{} has several rows for {}; give each node one row, with | between its tags, or check "
          "data.attributes.id",
          place_, quote(id_of(row))));
    }
    has_row[nodes[row]] = true;
  }
  named_.graph.nodes = ids.size();
  if (!named_.graph.sides.empty()) named_.graph.sides = ids.sides();
  return nodes;
}

}  // namespace edgestep
