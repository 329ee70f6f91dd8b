// A formula between its parser, formula.cpp, and its arithmetic, formula_arithmetic.cpp.
#pragma once

#include "formats/formula.h"

namespace edgestep {

struct FormulaOperation;

/// The operator or function of this name and number of operands; null if there is none.
const FormulaOperation* find_operation(std::string_view name, Index operands);
/// How many arguments the function of this name takes; 0 if there is none.
Index count_arguments(std::string_view function);
std::vector<std::string_view> function_names();

struct FormulaTree {
  /// An operation on earlier nodes, one of the formula's operands, or else a number.
  struct Node {
    Index place = 0;  ///< the node's position in the text
    const FormulaOperation* operation = nullptr;
    std::vector<Index> operands;
    std::optional<Index> variable;
    long double number = 0;
    bool is_integer = false;  ///< whether the number was written as an integer
  };

  /// Throws InputError, which points at `place` in the text.
  [[noreturn]] void fail(Index place, std::string_view cause) const;

  std::string text;
  std::vector<Formula::Variable> variables;
  std::vector<Formula::Operand> operands;
  std::vector<Node> nodes;  ///< the last node gives the result
};

}  // namespace edgestep
