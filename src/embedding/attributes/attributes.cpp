#include "embedding/attributes/attributes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/fingerprint.h"
#include "base/text.h"
#include "edgestep/error.h"
#include "embedding/attributes/attribute_file.h"
#include "embedding/attributes/row_matching.h"
#include "runtime/activity.h"

namespace edgestep {
namespace {

AttributeFile read_attribute_file(const Context& context, const AttributeSource& source,
                                  const NamedGraph& named, const AttributeLayout* earlier) {
  const std::filesystem::path& path = source.table.file;
  if (source.side && named.graph.sides.empty())
    throw InputError("data.attributes.side is for bipartite graphs; remove it");
  const std::unique_ptr<ArraySource> arrays =
      holds_arrays(path) ? open_array_source(path, context) : nullptr;
  const bool is_matrix = arrays && holds_matrix(*arrays, source);
  if (earlier != nullptr && earlier->is_matrix() != is_matrix) {
    throw InputError(
        fmt::format("the embeddings were trained with a {0}, but {1} is none; give a {0}",
                    is_matrix ? "table" : "matrix", path.string()));
  }
  AttributeFile file = is_matrix ? read_attribute_matrix(*arrays, source, earlier)
                                 : read_attribute_table(context, source, named, earlier);
  context.note("read {}: {}", path.string(), file.description);
  return file;
}

/// The encoded rows of one side's file.
struct MatchedRows {
  SparseRows rows;
  std::vector<Node> nodes;  ///< by row; empty if the side has no file
};

void require_free(const MatchedRows& side, const AttributeSource& source) {
  if (side.nodes.empty()) return;
  throw InputError(fmt::format(
      "data.attributes takes one file for each side of the graph, but {} is a second one for the "
      "same nodes; join the two, or check data.attributes.side",
      source.table.file.string()));
}

/// Nodes before the first `old_nodes` get no attributes.
SparseRows join_sides(const std::array<MatchedRows, 2>& sides, const CodingsBySide& codings,
                      Index old_nodes, Index nodes) {
  return SparseRows::of_entries(nodes, attribute_columns(codings), [&](const auto& emit) {
    for (const Node side : {0, 1}) {
      const MatchedRows& own = sides.at(side);
      const auto first = static_cast<Node>(side_columns + side * codings[0].encoding.width());
      for (Index row = 0; row < std::ssize(own.nodes); ++row) {
        const Node node = own.nodes[row];
        if (node < old_nodes) continue;
        emit(node, side, 1.0F);
        own.rows.for_each_in(row,
                             [&](Node column, float value) { emit(node, first + column, value); });
      }
    }
  });
}

Index count_blank_rows(const SparseRows& values) {
  Index count = 0;
  for (Index row = 0; row < values.rows(); ++row) {
    bool is_blank = true;
    values.for_each_in(row, [&](Node /*column*/, float value) { is_blank &= std::isnan(value); });
    count += is_blank ? 1 : 0;
  }
  return count;
}

std::uint8_t side_of_new_rows(const AttributeSource& source, const CodingsBySide& codings) {
  if (!source.side && codings[0].exists() && codings[1].exists()) {
    throw InputError(fmt::format(
        "both sides of the graph have attributes; set data.attributes.side to that of {}: source "
        "or target",
        source.table.file.string()));
  }
  const std::uint8_t side = source.side.value_or(codings[0].exists() ? 0 : 1);
  if (codings.at(side).exists()) return side;
  throw InputError(
      fmt::format("the {}s were trained without attributes; check data.attributes.side",
                  side == 0 ? "source" : "target"));
}

}  // namespace

Index Attributes::nodes_without() const {
  Index count = 0;
  for (Index node = 0; node < rows.rows(); ++node) count += covers(node) ? 0 : 1;
  return count;
}

Index Attributes::fingerprint() const {
  return Fingerprint().add(rows.offsets).add(rows.indices).add(rows.values).value();
}

std::shared_ptr<const Attributes> read_attributes(const Context& context,
                                                  const std::vector<AttributeSource>& sources,
                                                  NamedGraph& named) {
  if (sources.empty()) return nullptr;
  const Activity activity(context, "reading the attributes");
  Attributes attributes{.listed_nodes = named.graph.nodes};
  std::array<MatchedRows, 2> sides;
  Index blank_rows = 0;
  Index values = 0;
  for (const AttributeSource& source : sources) {
    AttributeFile file = read_attribute_file(context, source, named, nullptr);
    RowMatcher matcher(context, source, file, named);
    const std::uint8_t side = matcher.find_side();
    require_free(sides.at(side), source);
    matcher.require_overlap(side);
    AttributeEncoding encoding = AttributeEncoding::fit(file.layout, file.values);
    if (encoding.width() == 0) {
      throw InputError(fmt::format(
          "{} has no attribute in which some nodes agree and others differ; check the file, or "
          "remove data.attributes",
          source.table.file.string()));
    }
    sides.at(side) = {encoding.encode(file.values), matcher.match(side)};
    blank_rows += count_blank_rows(file.values);
    values += file.values.entries();
    attributes.codings.at(side) = {std::move(file.layout), std::move(encoding)};
  }
  attributes.rows = join_sides(sides, attributes.codings, 0, named.graph.nodes);
  // A sparse file's entries are listed, with 64-bit indices, before they are sorted into rows.
  named.reading_bytes += 48 * std::max(values, attributes.rows.entries());

  const Index without = attributes.nodes_without();
  context.note("attributes: {} with and {} without; {} with no edges{}",
               count_of(named.graph.nodes - without, "node"), without,
               count_of(named.graph.nodes - attributes.listed_nodes, "row"),
               blank_rows == 0 ? ""
                               : fmt::format("; {} of only zeros and missing values",
                                             count_of(blank_rows, "row")));
  return std::make_shared<Attributes>(std::move(attributes));
}

Attributes read_new_attributes(const Context& context, const std::vector<AttributeSource>& sources,
                               const CodingsBySide& codings, Index old_nodes, NamedGraph& named) {
  const Index listed_nodes = named.graph.nodes;
  std::array<MatchedRows, 2> sides;
  for (const AttributeSource& source : sources) {
    const std::uint8_t side = side_of_new_rows(source, codings);
    require_free(sides.at(side), source);
    const AttributeCoding& coding = codings.at(side);
    const AttributeFile file = read_attribute_file(context, source, named, &coding.layout);
    RowMatcher matcher(context, source, file, named);
    if (file.ids.empty()) matcher.require_overlap(side);
    sides.at(side) = {coding.encoding.encode(file.values), matcher.match(side)};
    const Index old =
        std::ranges::count_if(sides.at(side).nodes, [&](Node node) { return node < old_nodes; });
    if (old == file.values.rows() && file.ids.empty()) {
      throw InputError(fmt::format(
          "{} has no ids, so its row i is the node i, and all those have vectors already; store "
          "the new nodes' ids beside it, in an array called ids",
          source.table.file.string()));
    }
    if (old > 0) context.note("leaving out {} for nodes that have vectors", count_of(old, "row"));
  }
  return {codings, join_sides(sides, codings, old_nodes, named.graph.nodes), listed_nodes};
}

}  // namespace edgestep
