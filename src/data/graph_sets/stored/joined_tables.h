#pragma once

#include <set>

#include "data/graph_sets/stored/layout.h"

namespace edgestep {

/// A file's arrays, in which row i of every table of graphs is graph i's. A table is a table of
/// SQLite or Parquet, an HDF5 group or compound, or one array of several columns. It is joined by
/// its column of ids. Only a table with no such column is taken row by row, and only if its order
/// is not in doubt. The arrays of nodes come as they are stored.
class JoinedTables final : public ArraySource {
 public:
  /// `known_output` is the first output whose truth the file has in datasets. The constructor gives
  /// `layout` the graphs that have no nodes, and their final order. Every array must be opened
  /// while the layout still has its ids.
  JoinedTables(ArraySource& file, Layout& layout, const GraphSetSource& source,
               std::optional<Index> known_output);

  /// The graphs' own ids, to match with data.labels.graph_ids where the nodes have none. They lie
  /// beside the nodes, under the same name.
  static IdColumn find_own_ids(ArraySource& file, const GraphSetSource& source);

  bool has(const std::string& name) const override { return file_.has(name); }
  std::vector<std::string> members(const std::string& name) const override {
    return file_.members(name);
  }
  Index resident_bytes() const override;

  /// Whether an array that describes the graphs must be a column of their nodes' flat table.
  bool repeats_by_node(const std::string& name);
  /// Whether the array is data.graph_ids, and has no other column.
  bool is_id_of_nodes(const std::string& name) const;

 private:
  /// Both lists are empty if the table's row i is graph i's.
  struct Join {
    std::vector<Index> row_of_graph;
    std::vector<Index> graphs_by_row;
  };

  const Array& find_or_open(const std::string& name, bool as_pairs) override;
  std::unique_ptr<Array> open(const std::string& name, bool as_pairs) override;

  std::optional<IdColumn> find_ids(const std::string& name);
  const Join& join(const IdColumn& ids);
  bool has_ids_of_nodes(const IdColumn& ids);
  /// The table's other columns that could be the graphs' ids.
  std::vector<IdColumn> columns_beside(const std::string& name);
  /// Fails if an array that is taken row by row could be in another order than the graphs.
  void check_order_without_ids(const std::string& name, bool goes_with_labels);
  void check_shared_columns(const std::string& table);

  ArraySource& file_;
  const Layout& layout_;
  const GraphSetSource& source_;
  ArrayPart node_ids_;               ///< data.graph_ids
  std::vector<std::string> truth_;   ///< the datasets of all the labels and targets
  std::set<std::string> as_stored_;  ///< the arrays that need no join
  std::set<std::string> compared_tables_;
  std::map<std::string, Join> joins_;            ///< by their column of ids
  std::map<std::string, bool> are_node_tables_;  ///< by their column of ids
};

}  // namespace edgestep
