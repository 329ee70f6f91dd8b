#include "data/graph_sets/stored/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/text.h"
#include "data/graph_sets/stored/columns.h"
#include "data/graph_sets/stored/formula_column.h"
#include "edgestep/error.h"

namespace edgestep {
namespace {

constexpr std::string_view if_ragged = "; for ragged rows, set data.offsets or data.graph_ids";

void add_graph(Layout& layout, const Array& origin, Index first, Index size) {
  if (size > std::numeric_limits<Node>::max()) {
    origin.fail(fmt::format("graph {} has {}, which is 2³¹ or more", layout.graphs(),
                            count_of(size, "node")));
  }
  layout.first_nodes.push_back(first);
  layout.sizes.push_back(static_cast<Node>(size));
}

/// `offsets` have a closing entry.
void add_graphs(Layout& layout, const Array& origin, const std::vector<Index>& offsets) {
  layout.first_nodes.reserve(offsets.size());
  layout.sizes.reserve(offsets.size());
  for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
    add_graph(layout, origin, offsets[i], offsets[i + 1] - offsets[i]);
  }
}

bool has_closing_entry(const Context& context, const ByOffsets& source,
                       const std::vector<Index>& offsets, Index rows, const LayoutHints& hints) {
  if (source.is_closed) return *source.is_closed;
  if (hints.of_graphs != nullptr) return std::ssize(offsets) == hints.of_graphs->rows() + 1;
  if (offsets.empty() || offsets.back() != rows) return false;
  const bool closed = hints.closing_offset.value_or(true);
  if (hints.closing_offset != true) {
    context.warn(
        "the last of {} is the number of rows, and is taken for {}; data.closing_offset settles it",
        quote(source.dataset), closed ? "a closing entry" : "the start of an empty graph");
  }
  return closed;
}

/// Finds the graphs of one file, with an overload for each layout.
struct LayoutReader {
  const Context& context;
  ArraySource& file;
  const Array& nodes;
  const LayoutHints& hints;

  Layout operator()(const ByShape& /*source*/) const {
    if (const std::vector<Index>* pieces = nodes.piece_offsets()) {
      Layout layout{.rows = nodes.rows(), .pieces_of = &nodes};
      add_graphs(layout, nodes, *pieces);
      return layout;
    }
    Layout layout = padded();
    nodes.require_stored();
    while (layout.graphs() < layout.rows) add_padded(layout, layout.padded_size);
    return layout;
  }

  Layout operator()(const ByOffsets& source) const {
    const Array& array = file[source.dataset];
    std::vector<Index> offsets = array.read_integers();
    const bool closed = has_closing_entry(context, source, offsets, nodes.rows(), hints);
    Layout layout{.rows = nodes.rows(), .closing_offset = closed};
    add_graphs(layout, array, check_offsets(array, std::move(offsets), closed, layout.rows, "row"));
    return layout;
  }

  Layout operator()(const ByIds& source) const {
    Layout layout{.rows = nodes.rows(), .from_ids = true};
    const IdColumn column(file, source);
    layout.check(*column.array);
    std::vector<Index> ids;
    std::vector<Index> starts;
    column.for_each([&](Index row, Index id) {
      if (!ids.empty() && id == ids.back()) return;
      ids.push_back(id);
      starts.push_back(row);
    });
    starts.push_back(layout.rows);
    add_graphs(layout, *column.array, std::exchange(starts, {}));
    if (!ids.empty()) layout.end_ids = {ids.front(), ids.back()};
    layout.ids = GraphIds(std::move(ids));
    if (const std::optional<Index> again = layout.ids.find_repeat()) {
      column.array->fail(fmt::format("graph id {} follows {} at row {}, but has come before; {}",
                                     layout.ids.all()[*again], layout.ids.all()[*again - 1],
                                     layout.first_nodes[*again],
                                     file.how_to_group_rows(source.dataset)));
    }
    return layout;
  }

  Layout operator()(const ByCounts& source) const {
    Layout layout = padded();
    const Array& array = file[source.dataset];
    if (array.rows() != layout.rows) {
      array.fail(fmt::format("expected a count for each of {}, but its shape is {}",
                             count_of(layout.rows, "graph"), array.shape_text()));
    }
    for (const Index count : array.read_integers()) {
      if (count < 0 || count > layout.padded_size) {
        array.fail(fmt::format("graph {} has {} nodes, but the padded arrays hold from 0 to {}",
                               layout.graphs(), count, layout.padded_size));
      }
      add_padded(layout, count);
    }
    return layout;
  }

  Layout operator()(const ByMask& source) const {
    Layout layout = padded();
    const Array& array = file[source.dataset];
    layout.check(array);
    const Index column = choose_column(array, source.columns, 2);
    const Index width = array.width(2);
    for_each_row(array, [&](Index graph, const double* values) {
      Index count = 0;
      for (Index cell = 0; cell < layout.padded_size; ++cell) {
        const double flag = values[cell * width + column];
        // A table's list may be padded with nulls, which are read as NaN.
        if (std::isnan(flag) && file.holds_tables()) continue;
        if (!std::isfinite(flag))
          array.fail(fmt::format("graph {}: its mask holds {}", graph, flag));
        count += flag != 0 ? 1 : 0;
      }
      add_padded(layout, count);
    });
    return layout;
  }

  Layout padded() const {
    if (nodes.shape().size() >= 2) return {true, nodes.rows(), nodes.shape()[1]};
    nodes.fail(fmt::format("expected a padded array, [graphs, nodes, ...], but its shape is {}{}",
                           nodes.shape_text(), if_ragged));
  }

  void add_padded(Layout& layout, Index size) const {
    const Index first = layout.sizes.empty() ? 0 : layout.first_nodes.back() + layout.sizes.back();
    add_graph(layout, nodes, first, size);
  }
};

}  // namespace

bool Layout::fits(const Array& array) const {
  const std::vector<Index>& shape = array.shape();
  return shape[0] == rows && (!padded || (shape.size() > 1 && shape[1] == padded_size));
}

void Layout::check(const Array& array) const {
  if (has_row_per_graph && !fits(array)) {
    array.fail(
        fmt::format("expected a row for each of {}, but its shape is {}; for targets of nodes, set "
                    "data.per_node",
                    count_of(rows, "graph"), array.shape_text()));
  }
  if (const std::vector<Index>* pieces = array.piece_offsets();
      pieces_of != nullptr && pieces != nullptr) {
    const auto differs =
        std::mismatch(first_nodes.begin(), first_nodes.end(), pieces->begin(), pieces->end()).first;
    if (differs != first_nodes.end()) {
      // A list that is null is read as one null.
      for (const Array* list : {pieces_of, &array}) {
        if (differs[-1] < list->rows()) list->refuse_nulls(differs[-1], 1);
      }
      array.fail(fmt::format("graph {} has another number of rows than in the first feature",
                             differs - first_nodes.begin() - 1));
    }
  }
  if (fits(array)) return;
  const std::vector<Index>& shape = array.shape();
  Index graph = 0;
  while (graph < graphs() && end_row(graph) <= shape[0]) ++graph;
  const std::string effect = graph < graphs() ? fmt::format(", so graph {} is cut short", graph)
                             : graphs() > 0 && shape[0] > rows
                                 ? fmt::format(", so rows are left over after graph {}", graph - 1)
                                 : "";
  array.fail(fmt::format("its shape is {}, but the first feature's starts with [{}{}]{}",
                         array.shape_text(), rows, padded ? fmt::format(", {}", padded_size) : "",
                         effect));
}

void Layout::check_count(const Array& labels, const GraphSetSource& source) const {
  const Index count = labels.rows();
  if (count == graphs()) return;
  const char* const noun =
      source.outputs().front().labels.given() && source.truth_level == Level::graph ? "label"
                                                                                    : "row";
  labels.fail(fmt::format(
      "there are {} for {}, so {} {} has no match{}", count_of(count, noun),
      count_of(graphs(), "graph"), count < graphs() ? "graph" : noun, std::min(count, graphs()),
      !padded && count == rows ? "; for labels or targets of nodes, set data.per_node"
      : padded                 ? if_ragged
                               : "; data.labels.graph_ids matches labels to graphs by id"));
}

void Layout::follow(const IdColumn& table) {
  if (ids.equal(table)) return;
  const std::vector<Index> stored_firsts = std::exchange(first_nodes, {});
  const std::vector<Node> stored_sizes = std::exchange(sizes, {});
  table.array->require_stored();
  first_nodes.reserve(table.array->rows());
  sizes.reserve(table.array->rows());
  std::vector<Index> listed;
  listed.reserve(table.array->rows());
  std::vector<bool> has_label(ids.size());
  std::vector<Index> of_empty_graphs;
  const auto refuse_repeat = [&](Index id) {
    table.array->fail(fmt::format("graph id {} has a label already; keep one of its rows", id));
  };
  table.for_each([&](Index row, Index id) {
    listed.push_back(id);
    const std::optional<Index> graph = ids.graph_of(id, row - std::ssize(of_empty_graphs));
    if (!graph) {
      of_empty_graphs.push_back(id);
      return add_graph(*this, *table.array, 0, 0);
    }
    if (has_label[*graph]) refuse_repeat(id);
    has_label[*graph] = true;
    add_graph(*this, *table.array, stored_firsts[*graph], stored_sizes[*graph]);
  });
  if (const auto again = GraphIds(of_empty_graphs).find_repeat())
    refuse_repeat(of_empty_graphs[*again]);
  for (Index graph = 0; graph < ids.size(); ++graph) {
    if (!has_label[graph])
      table.array->fail(fmt::format("the graph of id {} has no label", ids.all()[graph]));
  }
  ids = GraphIds(std::move(listed));
}

void Layout::add_empty_graphs(const IdColumn& table) {
  std::vector<Index> all = ids.all();
  table.for_each([&](Index row, Index id) {
    if (ids.graph_of(id, row - (graphs() - ids.size()))) return;
    all.push_back(id);
    add_graph(*this, *table.array, rows, 0);
  });
  ids = GraphIds(std::move(all));
}

void Layout::take_ids(const IdColumn& own) {
  of_graphs(graphs()).check(*own.array);
  std::vector<Index> all;
  all.reserve(graphs());
  own.for_each([&](Index /*row*/, Index id) { all.push_back(id); });
  ids = GraphIds(std::move(all));
  if (const std::optional<Index> again = ids.find_repeat()) {
    own.array->fail(fmt::format("graph id {} comes again at row {}; give each graph its own",
                                ids.all()[*again], *again));
  }
}

std::vector<Index> check_offsets(const Array& array, std::vector<Index> offsets, bool closed,
                                 Index total, std::string_view unit) {
  const Index graphs = std::ssize(offsets) - (closed ? 1 : 0);
  if (graphs < 0) array.fail("it is empty, so it has no closing entry");
  if (!closed) offsets.push_back(total);
  if (offsets.front() != 0) {
    array.fail(
        fmt::format("graph 0 starts at {0} {1}, but offsets count from 0", unit, offsets[0]));
  }
  for (Index graph = 0; graph < graphs; ++graph) {
    const Index next = offsets[graph + 1];
    if (next > total) {
      array.fail(fmt::format("graph {} ends at {} {}, but there are only {}", graph, unit, next,
                             count_of(total, unit)));
    }
    if (next < offsets[graph]) {
      array.fail(fmt::format("graph {} starts at {} {} and ends at {}; offsets must not fall",
                             graph, unit, offsets[graph], next));
    }
  }
  if (offsets.back() != total) {
    array.fail(fmt::format(
        "graph {}, the last, ends at {} {}, but there are {}; a closing entry must equal that, and "
        "without one there must be an offset for each graph and no more",
        graphs - 1, unit, offsets.back(), count_of(total, unit)));
  }
  return offsets;
}

const Array& array_of_nodes(ArraySource& file, const GraphSetSource& source) {
  // A formula may also name arrays of the graphs, which are smaller.
  std::string largest;
  std::tuple<bool, Index, Index> most;
  for (const FeatureSource& feature : source.list(tag::node_features)) {
    if (feature.rows.given()) return file[feature.rows.dataset];
    if (!feature.formula) return file[feature.values.dataset];
    for (const Formula::Variable& variable : feature.formula->variables()) {
      const Array& array = FormulaColumn::find(file, *feature.formula, variable);
      const std::tuple size{array.piece_offsets() != nullptr, array.rows(),
                            Index{std::ssize(array.shape())} - (variable.column ? 1 : 0)};
      if (largest.empty() || size > most)
        std::tie(largest, most) = std::pair(variable.dataset, size);
    }
  }
  if (!largest.empty()) return file[largest];
  throw InputError("data.features names no dataset, so nothing tells where the nodes are; add one");
}

Layout read_layout(const Context& context, ArraySource& file, const GraphSetSource& source,
                   const LayoutHints& hints) {
  return std::visit(LayoutReader{context, file, array_of_nodes(file, source), hints},
                    source.layout);
}

}  // namespace edgestep
