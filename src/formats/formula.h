#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/arrays/binary_numbers.h"

namespace edgestep {

struct FormulaTree;

/// Arithmetic on named columns, such as "log(hypot(px, py))", in the types that NumPy would use. It
/// can do nothing but compute a number. Copies are cheap, and any thread may evaluate one.
class Formula {
 public:
  struct Variable {
    std::string dataset;
    std::optional<Index> column;  ///< the index in brackets, as in position[2]

    bool operator==(const Variable&) const = default;
  };

  /// One number about all the nodes of a graph, as graph_sum(charge) and node_count are.
  enum class Summary { sum, mean, min, max, count };

  /// What a formula needs a column of: a variable or a summary. A summary's `dataset` is its text.
  struct Operand : Variable {
    std::optional<Summary> summary;
    std::string argument;  ///< the text between a summary's brackets

    bool operator==(const Operand&) const = default;
  };

  /// One operation in float64, for a program that must compute what evaluate() does.
  struct Step {
    /// An operator or a function as formulas spell it, "float16", or "invert" for an integer's
    /// bits. If it is empty, the step gives one of operands(), or else its number.
    std::string_view operation;
    std::vector<Index> inputs;  ///< earlier steps
    std::optional<Index> operand;
    double number = 0;
  };

  /// An operand's values, and the type that they are stored in.
  struct Column {
    const double* values = nullptr;
    NumberFormat format;
  };

  /// Throws InputError, which shows the place of the mistake.
  explicit Formula(std::string text);

  /// A copy that takes every dataset and every result for float64.
  Formula in_float64() const;

  const std::string& text() const;
  /// All the variables that the formula reads, also within its summaries.
  const std::vector<Variable>& variables() const;
  /// The summaries, and the variables outside them. There is at least one.
  const std::vector<Operand>& operands() const;
  /// A part of this formula's text, such as a summary's argument, as a formula of its own.
  Formula part(std::string text) const;

  /// Takes a column for each operand, as long as `out`. Throws InputError if the types leave an
  /// operator's meaning in doubt, even with no rows, or if an integer outgrows 64 bits.
  void evaluate(const std::vector<Column>& columns, View<double> out) const;
  /// The type of the result. It looks only at the columns' types, and throws as evaluate() does.
  NumberFormat result_format(const std::vector<Column>& columns) const;
  /// The steps for columns of these types. The last gives the result.
  std::vector<Step> steps(const std::vector<Column>& columns) const;

 private:
  std::shared_ptr<const FormulaTree> tree_;
  bool is_in_float64_ = false;
};

/// The type that NumPy would give a summary of such values, but never float16.
NumberFormat summary_format(Formula::Summary summary, NumberFormat values);
/// It is 0 if there are no values, and NaN if any is.
double summarise(Formula::Summary summary, Formula::Column values, Index count);

}  // namespace edgestep
