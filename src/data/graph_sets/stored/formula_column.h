#pragma once

#include <map>
#include <memory>

#include "data/graph_sets/stored/graph_range.h"

namespace edgestep {

/// A formula, with the arrays that it names in each of a set's files. In a formula of the nodes, an
/// array of the graphs or a summary gives every node its graph's value. A formula of the graphs
/// finds its summaries among the arrays, where add_summaries() has put them.
class FormulaColumn {
 public:
  /// An array that a formula reads under this name, in place of the file's.
  struct StandIn {
    std::string name;
    const Array* array = nullptr;
  };

  explicit FormulaColumn(Formula formula) : formula_(std::move(formula)) {}

  /// Throws InputError, which names the formula, if the file lacks the variable.
  static const Array& find(ArraySource& file, const Formula& formula,
                           const Formula::Variable& variable);
  /// Whether a formula of the nodes takes this variable's array to have a row for each graph.
  static bool is_of_graphs(const Array& array, const Formula::Variable& variable,
                           const Layout& layout);
  /// Whether the operand must be computed. A file's own node_count is read, as any dataset is.
  static bool is_summary(const Formula::Operand& operand, const ArraySource& file);

  const Formula& formula() const { return formula_; }

  /// Checks a file's arrays. Call for every file in turn, before the functions below.
  void add_file(ArraySource& file, const Layout& layout) { add_file(file, layout, StandIn()); }
  void add_file(ArraySource& file, const Layout& layout, const StandIn& stand_in);
  std::vector<const Array*> arrays(Index file) const;
  /// The type of the results.
  NumberFormat format(Index file) const { return files_[file].format; }

  /// A value for each of the range's nodes.
  void evaluate(const GraphRange& range, double* out) const;
  /// Returns a value for each of the range's nodes, and throws InputError for a NaN.
  std::vector<double> numbers(const GraphRange& range) const;

  /// Throws InputError about one of the range's nodes, with the values that it has.
  [[noreturn]] void fail(const GraphRange& range, Index node, std::string_view cause) const;

 private:
  struct Input {
    NumberFormat format;
    const Array* array = nullptr;  ///< null for a summary that is computed here
    Index column = 0;
    bool is_spread = false;  ///< from each graph to its nodes
  };
  struct InFile {
    std::string path;
    std::vector<Input> inputs;  ///< by operand
    NumberFormat format;
  };

  Input add_array(const Array& array, const Formula::Variable& variable,
                  const Layout& layout) const;
  static const std::vector<double>& read(const GraphRange& range, const Input& input);
  /// An operand's value for each node. A summary's are put in `room`.
  const double* values_of(const GraphRange& range, Index operand, std::vector<double>& room) const;

  Formula formula_;
  std::vector<InFile> files_;
  /// By operand, what a summary is taken of, if it is computed here.
  std::map<Index, std::unique_ptr<FormulaColumn>> arguments_;
};

}  // namespace edgestep
