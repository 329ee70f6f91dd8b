#pragma once

#include "data/graph_sets/stored/formula_column.h"
#include "ops/input/assembly.h"

namespace edgestep {

/// One entry of `data.features` or of a list like it, with the arrays that it names in each of a
/// set's files.
class Feature {
 public:
  /// The feature's arrays in one file.
  struct InFile {
    const Array* nodes;            ///< has each node's values or its row of the table, or is null
    RowRange table_rows;           ///< within table(), or within `table` if the tables are not held
    Index row_column = 0;          ///< of `nodes`, if it holds rows
    const Array* table = nullptr;  ///< if this file holds it
  };

  /// Loads the look-up table, if it has a file of its own.
  explicit Feature(FeatureSource source);

  /// Checks a file's arrays. Call for every file in turn, before the functions below.
  void add_file(ArraySource& file, const Layout& layout);
  const std::vector<InFile>& files() const { return files_; }

  /// The feature's keys, with the one-hot values filled in once they are found.
  const FeatureSource& source() const { return source_; }
  /// Whether the values are a table's own. A formula may read a table too, but does so itself.
  bool has_table() const { return source_.rows.given() && !formula_; }
  /// The arrays that the feature reads beside the nodes of a file.
  std::vector<const Array*> arrays(Index file) const;
  /// The chosen columns of the array of values, which may be the table.
  const std::vector<Index>& columns() const { return columns_; }
  /// An input column that has the scale, the shift and the bounds of the feature's column i.
  InputColumn scaling(Index i) const;
  /// What its columns are called in the predictions.
  std::vector<std::string> names() const;
  Index width() const { return std::ssize(source_.one_hot ? *source_.one_hot : scale_); }

  /// The chosen columns of every file's table, one after another. Files that follow one another
  /// share theirs if they are equal.
  const std::vector<double>& table() const { return table_; }
  /// False if there is no table, or if the files' tables differ and are too large to hold together.
  /// Then table() is empty, and look_up() reads them as they are needed.
  bool holds_tables() const { return has_table() && !has_dropped_tables_; }
  /// The whole look-up table, with all its columns, if it has a file of its own.
  const NumberTable& own_table() const { return own_table_; }

  /// Each node's row of table(). Throws InputError for a row that the file's table lacks.
  std::vector<Index> checked_rows(const GraphRange& range) const;
  /// Each node's values in columns(), before they are scaled.
  std::vector<double> values(const GraphRange& range) const;
  /// Writes some of columns() for each node, unless the tables are held.
  void read(const GraphRange& range, View<const Index> columns, double* out) const;
  /// The place of a value among those of one_hot. Throws InputError if it is none of them.
  Index place_of(const GraphRange& range, Index node, double value) const;

  /// Whether add_one_hot_value() must hear of all the values before width() is known.
  bool seeks_values() const { return seeking_; }
  static constexpr std::size_t most_one_hot_values = 4096;
  void add_one_hot_value(const GraphRange& range, Index node, double value);

  /// Throws InputError about one of the range's nodes, or about its row of the table.
  [[noreturn]] void fail(const GraphRange& range, Index node, std::string_view cause) const;
  /// Throws InputError because a node's value in column i does not make a finite float.
  [[noreturn]] void fail_for_size(const GraphRange& range, Index node, Index i, double value) const;

 private:
  void look_up(const GraphRange& range, View<const Index> columns, double* out) const;
  void add_to_formula(ArraySource& file, const Layout& layout);
  void choose(const Array& array, Index dimensions);
  /// Returns where table() has its rows.
  RowRange add_table(const Array& array, const NumberTable& whole);
  [[noreturn]] void fail_at_node(const GraphRange& range, Index node, std::string_view cause) const;

  FeatureSource source_;
  bool seeking_;
  std::optional<FormulaColumn> formula_;
  std::vector<std::unique_ptr<Array>> looked_up_;  ///< by file, if the formula reads a table
  std::vector<InFile> files_;
  NumberTable own_table_;
  std::vector<double> table_;
  RowRange last_table_;
  bool has_dropped_tables_ = false;
  Index stride_ = 0;  ///< of the array of values
  std::vector<Index> columns_;
  std::vector<double> scale_;
  std::vector<double> shift_;
};

}  // namespace edgestep
