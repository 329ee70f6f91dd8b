#include "edge_conv/tasks/output.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "data/graph_sets/stored/source.h"
#include "edge_conv/tasks/binary.h"
#include "edge_conv/tasks/classification.h"
#include "edge_conv/tasks/direction.h"
#include "edge_conv/tasks/regression.h"

namespace edgestep {
namespace {

template <RegressionLoss::Kind kind>
std::unique_ptr<Criterion> regression(const Output& output, const TaskSettings& settings) {
  return make_regression(kind, output, settings);
}

template <RegressionLoss::Kind kind>
std::unique_ptr<Criterion> direction(const Output& output, const TaskSettings& /*settings*/) {
  return make_direction(kind, output);
}

std::string describe_columns(const Output& output) {
  if (output.has_classes()) return fmt::format("{} classes", output.width());
  const std::string what =
      output.kind() == OutputKind::direction
          ? "a direction"
          : count_of(output.width(),
                     output.kind() == OutputKind::binary ? "yes-or-no target" : "target");
  return what + ": " + quote_all(output.columns);
}

}  // namespace

const std::vector<Loss>& all_losses() {
  using Kind = RegressionLoss::Kind;
  // The first loss of each kind is its default.
  static const std::vector<Loss> losses{
      {"cross_entropy", OutputKind::classes, make_cross_entropy},
      {"mse", OutputKind::numbers, regression<Kind::mse>},
      {"huber", OutputKind::numbers, regression<Kind::huber>},
      {"log_cosh", OutputKind::numbers, regression<Kind::log_cosh>},
      {"direction", OutputKind::direction, direction<Kind::direction>},
      {"von_mises_fisher", OutputKind::direction, direction<Kind::von_mises_fisher>, true},
      {"binary", OutputKind::binary, make_binary}};
  return losses;
}

const Loss* find_loss(std::string_view name) {
  const auto found = std::ranges::find(all_losses(), name, &Loss::name);
  return found == all_losses().end() ? nullptr : &*found;
}

const Loss* default_loss(OutputKind kind) {
  return &*std::ranges::find(all_losses(), kind, &Loss::kind);
}

const Loss& loss_of(const OutputSource& output) { return *find_loss(output.loss); }

std::vector<std::string> Outputs::head_names() const {
  std::vector<std::string> names;
  for (const Output& output : list) {
    // No output's name has a slash, though its columns' may.
    for (const std::string& column : output.columns)
      names.push_back(are_named() ? output.name + '/' + column : column);
  }
  return names;
}

std::vector<std::string> Outputs::prediction_names() const {
  std::vector<std::string> names;
  for (const Output& output : list) {
    for (const std::string& column : output.columns) names.push_back(output.prefixed(column));
    if (output.loss->has_kappa) names.push_back(output.prefixed("kappa"));
  }
  return names;
}

std::string Outputs::describe() const {
  std::vector<std::string> parts;
  for (const Output& output : list) {
    const std::string columns = describe_columns(output);
    parts.push_back(are_named() ? fmt::format("{} ({})", output.name, columns) : columns);
  }
  return fmt::format("{}{}", fmt::join(parts, ", "),
                     level() == Level::node ? ", for each node" : "");
}

}  // namespace edgestep
