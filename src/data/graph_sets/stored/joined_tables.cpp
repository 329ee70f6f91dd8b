#include "data/graph_sets/stored/joined_tables.h"

#include <fmt/format.h>

#include <array>

#include "base/text.h"
#include "data/graph_sets/stored/chosen_rows.h"
#include "data/graph_sets/stored/columns.h"
#include "edgestep/error.h"

namespace edgestep {
namespace {

/// "truth" for "truth/energy", and "" for "energy". A field of a Parquet struct is a column of the
/// struct's table.
std::string table_of(const ArraySource& file, std::string name) {
  do {
    name.resize(name.find('/') == std::string::npos ? 0 : name.rfind('/'));
  } while (file.holds_tables() && !name.empty() && !file.is_group(name));
  return name;
}

/// SQLite's names have no case, and tables from two programs may differ in it.
std::string column_name(const std::string& name) {
  return lower_case(name.substr(name.rfind('/') + 1));
}

std::string first_word(const std::string& name) { return name.substr(0, name.find('_')); }

/// A column of lists has a row of its table for each of them.
Index rows_of_table(const Array& array) {
  const std::vector<Index>* pieces = array.piece_offsets();
  return pieces != nullptr ? std::ssize(*pieces) - 1 : array.rows();
}

/// The table's column that is called as `model` is, or "". A struct's field is the last choice.
std::string find_namesake(const ArraySource& file, const std::string& table,
                          const std::string& model) {
  std::string found;
  for (const std::string& member : file.members(table)) {
    const std::string name = member_name(table, member);
    if (column_name(member) == column_name(model) &&
        (found.empty() || name.size() < found.size()) && file.has(name))
      found = name;
  }
  return found;
}

/// A column that no key names, if it has one value for each of so many rows.
std::optional<IdColumn> open_if_plain(ArraySource& file, const GraphSetSource& source,
                                      const std::string& name, Index rows) {
  // The edges must first be opened as pairs.
  if (!file.has(name) || name == source.edges.dataset || name == "edge_index") return std::nullopt;
  try {
    const Array& array = file[name];
    if (array.rows() != rows || array.width() != 1 || array.piece_offsets() != nullptr)
      return std::nullopt;
    return IdColumn(file, {name});
  } catch (const InputError&) {
    return std::nullopt;  // It need not be readable.
  }
}

bool is_named_as_ids(const std::string& column, const std::string& of_nodes) {
  const auto ends_in = [&](std::string_view word) { return column.ends_with(word); };
  return ends_in(of_nodes) || column.starts_with("ev") ||
         std::ranges::any_of(std::array{"id", "ids", "no", "nr", "num", "number", "key", "event",
                                        "evt", "idx", "index", "entry"},
                             ends_in);
}

/// Replaces the value of each graph that has a node by that of its first row in a column of nodes.
void take_first_rows(const IdColumn& column, const Layout& layout, std::vector<Index>& values) {
  RowRange held;
  std::vector<Index> block;
  for (Index graph = 0; graph < layout.graphs(); ++graph) {
    const Index row = layout.first_row(graph);
    if (layout.sizes[graph] == 0) continue;
    if (row >= held.first + held.count) {
      held = {row, std::min(Index{1} << 14, layout.rows - row)};
      block = column.read(held);
      heartbeat();
    }
    values[graph] = block[row - held.first];
  }
}

/// The tables whose rows are the graphs by definition, where the nodes have no ids.
std::set<std::string> own_tables(const ArraySource& file, const GraphSetSource& source) {
  std::set<std::string> tables;
  for (const std::string& name :
       {source.layout_as<ByOffsets>().dataset, source.layout_as<ByCounts>().dataset}) {
    if (!name.empty()) tables.insert(table_of(file, name));
  }
  for (const FeatureSource& feature : source.list(tag::node_features)) {
    if (feature.datasets().empty()) continue;
    tables.insert(table_of(file, feature.datasets().front()));
    break;
  }
  return tables;
}

}  // namespace

IdColumn JoinedTables::find_own_ids(ArraySource& file, const GraphSetSource& source) {
  const ArrayPart& keyed = source.truth_ids;
  for (const std::string& table : own_tables(file, source)) {
    const std::string name = find_namesake(file, table, keyed.dataset);
    if (!name.empty() && name != keyed.dataset) return {file, {name, keyed.columns}};
  }
  file[keyed.dataset].fail(
      "data.labels.graph_ids needs data.graph_ids, or a column of the same name in the table of "
      "the nodes; without either, set it to null");
}

JoinedTables::JoinedTables(ArraySource& file, Layout& layout, const GraphSetSource& source,
                           std::optional<Index> known_output)
    : ArraySource(file.path()),
      file_(file),
      layout_(layout),
      source_(source),
      node_ids_(source.layout_as<ByIds>()) {
  for (Index i = 0; i < source.output_count(); ++i)
    std::ranges::copy(source.truth_datasets(i), std::back_inserter(truth_));
  // A look-up table has a row for each sensor, say, however many graphs there are.
  for (const FeatureSource& column : source.columns) {
    if (column.rows.given()) as_stored_.insert(column.values.dataset);
  }

  const ArrayPart& keyed = source.truth_ids;
  const bool has_graph_truth = known_output && source.truth_level == Level::graph;
  if (keyed.given() && (has_graph_truth || file.has(keyed.dataset))) {
    const IdColumn ids(file, keyed);
    if (layout.from_ids) {
      layout.follow(ids);
      joins_[ids.name] = {};
      return;
    }
    layout.take_ids(find_own_ids(file, source));
  } else if (layout.from_ids && has_graph_truth) {
    const std::optional<IdColumn> ids = find_ids(source.truth_datasets(*known_output).front());
    if (ids && ids->array->rows() > layout.graphs() && !has_ids_of_nodes(*ids))
      layout.add_empty_graphs(*ids);
  }
}

std::optional<IdColumn> JoinedTables::find_ids(const std::string& name) {
  const Array& array = file_[name];
  const auto if_as_long = [&](const ArrayPart& part) -> std::optional<IdColumn> {
    if (!part.given() || !file_.has(part.dataset)) return std::nullopt;
    const Array& ids = file_[part.dataset];
    if (ids.rows() != rows_of_table(array) || resolve(part.columns, ids.width()).size() != 1)
      return std::nullopt;
    return IdColumn(file_, part);
  };
  const ArrayPart& keyed = source_.truth_ids;
  if (name == keyed.dataset || name == node_ids_.dataset)
    return if_as_long(name == keyed.dataset ? keyed : node_ids_);

  const bool is_of_nodes =
      layout_.from_ids && layout_.fits(array) && layout_.rows != layout_.graphs();
  const auto if_evident = [&](const ArrayPart& part) {
    const std::optional<IdColumn> ids = is_of_nodes ? std::nullopt : if_as_long(part);
    return ids && layout_.ids.are_in(*ids) ? ids : std::nullopt;
  };
  // Where columns have no names, the ids have the place that they have in the nodes' table.
  if (array.shape().size() == 2 && array.width() > 1 && !node_ids_.columns.is_all()) {
    if (auto ids = if_evident({name, node_ids_.columns})) return ids;
  }
  // Without groups, the start of a name tells the table, as in reco_event and reco_energy.
  const std::string column = node_ids_.dataset.substr(node_ids_.dataset.rfind('/') + 1);
  for (std::size_t end = name.size(); !file_.holds_tables() && node_ids_.given() && end > 0;
       --end) {
    if (name[end - 1] != '_') continue;
    for (const std::string& ending : {column, column.substr(column.find('_') + 1)}) {
      if (auto ids = if_evident({name.substr(0, end) + ending})) return ids;
    }
  }
  // An HDF5 group's ids also serve the groups within it.
  for (std::string table = table_of(file_, name);; table = table_of(file_, table)) {
    std::vector<ArrayPart> candidates;
    for (const ArrayPart& key : {keyed, node_ids_}) {
      if (table == table_of(file_, key.dataset)) candidates.push_back(key);
    }
    for (const ArrayPart& key : {node_ids_, is_of_nodes ? ArrayPart() : keyed}) {
      if (key.given())
        candidates.push_back({find_namesake(file_, table, key.dataset), key.columns});
    }
    for (const ArrayPart& candidate : candidates) {
      if (auto ids = if_as_long(candidate)) return ids;
    }
    if (table.empty())
      return std::ranges::count(truth_, name) > 0 ? if_as_long(keyed) : std::nullopt;
  }
}

const JoinedTables::Join& JoinedTables::join(const IdColumn& ids) {
  const auto [entry, is_new] = joins_.try_emplace(ids.name);
  if (!is_new || layout_.ids.equal(ids)) return entry->second;
  std::vector<Index>& row_of_graph = entry->second.row_of_graph;
  std::vector<Index>& graphs_by_row = entry->second.graphs_by_row;
  row_of_graph.assign(layout_.graphs(), -1);
  graphs_by_row.reserve(layout_.graphs());
  ids.for_each([&](Index row, Index id) {
    const std::optional<Index> graph = layout_.ids.graph_of(id, std::ssize(graphs_by_row));
    if (!graph) return;
    if (row_of_graph[*graph] >= 0) {
      ids.array->fail(fmt::format(
          "graph id {} is in rows {} and {}; a table of graphs needs one row for each, and a table "
          "of nodes the ids of data.graph_ids, row by row",
          id, row_of_graph[*graph], row));
    }
    row_of_graph[*graph] = row;
    graphs_by_row.push_back(*graph);
  });
  if (const Index missing = layout_.graphs() - std::ssize(graphs_by_row); missing > 0) {
    ids.array->fail(fmt::format(
        "the graph of id {} has no row in this table, which lacks {} in all; add their rows, with "
        "nulls or NaN if data.select cuts them",
        layout_.ids.all()[std::ranges::find(row_of_graph, -1) - row_of_graph.begin()],
        count_of(missing, "graph")));
  }
  return entry->second;
}

bool JoinedTables::has_ids_of_nodes(const IdColumn& ids) {
  if (!layout_.from_ids || ids.array->rows() != layout_.rows) return false;
  const IdColumn own(file_, node_ids_);
  const auto [entry, is_new] = are_node_tables_.try_emplace(ids.name, true);
  constexpr Index block = Index{1} << 14;
  for (Index first = 0; is_new && ids.array != own.array && entry->second && first < layout_.rows;
       first += block) {
    heartbeat();
    const RowRange rows{first, std::min(block, layout_.rows - first)};
    entry->second = ids.read(rows) == own.read(rows);
  }
  return entry->second;
}

/// Opening an array may load it, so outside tables only those with likely names are looked at.
std::vector<IdColumn> JoinedTables::columns_beside(const std::string& name) {
  const Array& array = file_[name];
  std::vector<IdColumn> columns;
  if (array.shape().size() == 2 && array.width() > 1)
    columns.emplace_back(file_, ArrayPart{name, {{0}}});
  const std::string table = table_of(file_, name);
  std::vector<std::string> members = file_.members(table);
  members.emplace_back("__index_level_0__");  // It holds an index of pandas that has no name.
  for (const std::string& member : members) {
    const std::string other = member_name(table, member);
    if (std::ranges::count(truth_, other) > 0 ||
        (!file_.holds_tables() &&
         !is_named_as_ids(column_name(member), column_name(node_ids_.dataset))))
      continue;
    if (auto column = open_if_plain(file_, source_, other, layout_.graphs()))
      columns.push_back(*column);
  }
  return columns;
}

void JoinedTables::check_order_without_ids(const std::string& name, bool goes_with_labels) {
  const Array& array = file_[name];
  const std::string word = column_name(node_ids_.dataset);
  const bool is_beside_labels =
      goes_with_labels && table_of(file_, name) == table_of(file_, source_.truth_ids.dataset);
  bool is_confirmed = goes_with_labels;
  for (const IdColumn& other : columns_beside(name)) {
    if (is_beside_labels && !column_name(other.name).ends_with(word)) continue;
    if (layout_.ids.equal(other)) {
      is_confirmed = true;
    } else if (layout_.ids.are_in(other)) {
      array.fail(fmt::format(
          "{} beside it has the graphs' ids in another order; to join by those, {}. If they are no "
          "ids, set data.row_by_row: true",
          other.as_key(),
          source_.truth_ids.given()
              ? fmt::format("put both in a table or a group in which they are called {}",
                            quote(word))
              : "set data.labels.graph_ids: " + other.as_key()));
    }
  }
  const std::vector<Index>& all = layout_.ids.all();
  const auto falls = std::ranges::is_sorted_until(all);
  if (is_confirmed || falls == all.end()) return;
  array.fail(fmt::format(
      "it has no column of ids, and graph id {} follows {}, so its order is in doubt; give its "
      "table a column {}, name its ids in data.labels.graph_ids or, if it is in the graphs' order, "
      "set data.row_by_row: true",
      *falls, falls[-1], quote(word)));
}

/// Where no key names any ids, a column that two tables share may still show that their rows do not
/// go together.
void JoinedTables::check_shared_columns(const std::string& table) {
  const std::set<std::string> tables = own_tables(file_, source_);
  if (tables.contains(table) || !compared_tables_.insert(table).second) return;
  for (const std::string& own_table : tables) {
    for (const std::string& member : file_.members(own_table)) {
      const std::string shared = find_namesake(file_, table, member);
      if (shared.empty()) continue;
      const auto other = open_if_plain(file_, source_, shared, layout_.graphs());
      const std::string name = member_name(own_table, member);
      auto own = other ? open_if_plain(file_, source_, name, layout_.graphs()) : std::nullopt;
      const bool is_by_node =
          other && !own && layout_.is_ragged() && is_named_as_ids(column_name(name), "id");
      if (is_by_node) own = open_if_plain(file_, source_, name, layout_.rows);
      if (!own) continue;
      std::vector<Index> values = (is_by_node ? other : own)->read({0, layout_.graphs()});
      if (is_by_node) take_first_rows(*own, layout_, values);
      const GraphIds ids(std::move(values));
      if (ids.equal(*other) || !ids.are_in(*other)) continue;
      other->array->fail(fmt::format(
          "it has the values of {} in another order; {}", quote(name),
          other->array->holds_text() ? "sort both tables by it"
          : is_by_node
              ? fmt::format("to join the tables by it, set data.graph_ids: {}, and no data.offsets",
                            name)
              : "to join the tables by it, set data.labels.graph_ids: " + shared));
    }
  }
}

const Array& JoinedTables::find_or_open(const std::string& name, bool as_pairs) {
  const Array& array = as_pairs ? file_.pairs(name) : file_[name];
  if (as_stored_.contains(name) || (as_pairs && array.piece_offsets() == nullptr)) return array;
  if (open_arrays().contains(name)) return ArraySource::find_or_open(name, as_pairs);
  const std::optional<IdColumn> ids = layout_.ids.size() > 0 ? find_ids(name) : std::nullopt;
  if (ids && !has_ids_of_nodes(*ids) && !join(*ids).row_of_graph.empty())
    return ArraySource::find_or_open(name, as_pairs);

  as_stored_.insert(name);
  if (rows_of_table(array) != layout_.graphs() || name == source_.edges.offsets ||
      source_.row_by_row)
    return array;
  if (!layout_.from_ids) {
    if (!ids) check_shared_columns(table_of(file_, name));
    return array;
  }
  // The labels' ids may serve an array of another table, and the top of an HDF5 or npz file may
  // hold the columns of several.
  const std::string& keyed = source_.truth_ids.dataset;
  const bool lies_loose = ids && ids->name == keyed &&
                          (table_of(file_, name) != table_of(file_, keyed) ||
                           (!file_.holds_tables() && table_of(file_, keyed).empty() &&
                            first_word(name) != first_word(keyed)));
  if (!layout_.fits(array) && (!ids || lies_loose)) check_order_without_ids(name, lies_loose);
  return array;
}

std::unique_ptr<Array> JoinedTables::open(const std::string& name, bool /*as_pairs*/) {
  const Array& array = file_[name];
  const IdColumn ids = find_ids(name).value();
  if (array.piece_offsets() != nullptr || (layout_.padded && layout_.fits(array))) {
    array.fail(
        fmt::format("it describes nodes or edges, which are read as they are stored, but {} lists "
                    "the graphs in "
                    "another order; sort the tables by id",
                    quote(ids.name)));
  }
  const Join& rows = join(ids);
  return choose_rows(array, {view_of(rows.row_of_graph), {}, view_of(rows.graphs_by_row)});
}

bool JoinedTables::repeats_by_node(const std::string& name) {
  if (!layout_.from_ids || (*this)[name].rows() != layout_.rows) return false;
  if (layout_.rows != layout_.graphs()) return true;
  const std::optional<IdColumn> ids = find_ids(name);
  return ids && has_ids_of_nodes(*ids);
}

bool JoinedTables::is_id_of_nodes(const std::string& name) const {
  return name == node_ids_.dataset && file_[name].width() == 1;
}

Index JoinedTables::resident_bytes() const {
  Index bytes = ArraySource::resident_bytes();
  for (const auto& [name, rows] : joins_) bytes += 2 * view_of(rows.row_of_graph).bytes();
  return bytes;
}

}  // namespace edgestep
