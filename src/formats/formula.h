#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/view.h"

namespace edgestep {

/// Arithmetic on named columns, such as "log(hypot(px, py))". It can do nothing but compute a
/// number. Copies are cheap, and any thread may evaluate one.
class Formula {
 public:
  struct Variable {
    std::string dataset;
    std::optional<Index> column;  ///< as in position[2]

    bool operator==(const Variable&) const = default;
  };

  /// Throws InputError, which shows the place of the mistake.
  explicit Formula(std::string text);

  const std::string& text() const;
  /// There is at least one.
  const std::vector<Variable>& variables() const;

  /// Takes a column for each variable, as long as `out`.
  void evaluate(const std::vector<const double*>& columns, View<double> out) const;

 private:
  struct Compiled;
  std::shared_ptr<Compiled> compiled_;
};

}  // namespace edgestep
