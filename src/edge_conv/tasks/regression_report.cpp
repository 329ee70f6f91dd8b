#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/text.h"
#include "edge_conv/tasks/direction.h"
#include "edge_conv/tasks/output_report.h"
#include "edge_conv/tasks/regression.h"

namespace edgestep {
namespace {

constexpr Index most_plotted_rows = 1000;
constexpr Index most_plotted_targets = 12;

/// A number for each row that has a weight.
class Distribution {
 public:
  template <class Value>
  Distribution(View<const float> weights, const Value& value_of) {
    sorted_.reserve(weights.size);
    for (Index row = 0; row < weights.size; ++row) {
      if (weights[row] > 0) sorted_.emplace_back(value_of(row), weights[row]);
      total_ += weights[row];
    }
    std::ranges::sort(sorted_);
  }

  template <class Function = std::identity>
  double mean(const Function& function = {}) const {
    double sum = 0;
    for (const auto& [value, weight] : sorted_) sum += weight * function(value);
    return sum / total_;
  }

  /// Each value lies at the middle of its weight, so that equal weights give NumPy's quantile.
  double quantile(double share) const {
    double rest = share * (total_ - (sorted_.front().second + sorted_.back().second) / 2);
    for (auto below = sorted_.begin(); below + 1 != sorted_.end(); ++below) {
      const double gap = (below[0].second + below[1].second) / 2;
      if (rest < gap) return std::lerp(below[0].first, below[1].first, rest / gap);
      rest -= gap;
    }
    return sorted_.back().first;
  }

 private:
  std::vector<std::pair<double, double>> sorted_;  ///< a value and its weight
  double total_ = 0;
};

/// The predictions that have a target.
struct MeasuredRows {
  Matrix<const float> predicted;
  Matrix<const float> known;
  View<const float> weights;  ///< not all 0
};

/// Adds a target's figures to the report, and returns its line of the table. An error is the
/// prediction less the true value, and the resolution is half the width of their central 68%.
std::string add_target(const std::string& name, const MeasuredRows& rows, Index column,
                       bool is_averaged, OutputReport& report) {
  const Distribution errors(rows.weights, [&](Index row) {
    return double{rows.predicted(row, column)} - rows.known(row, column);
  });
  const double mae = errors.mean([](double error) { return std::abs(error); });
  const double rmse = std::sqrt(errors.mean([](double error) { return error * error; }));
  const double bias = errors.mean();
  const double resolution = (errors.quantile(0.84) - errors.quantile(0.16)) / 2;
  const std::string suffix = is_averaged ? "" : '_' + name;
  const auto averaged = static_cast<double>(is_averaged ? rows.known.columns : 1);
  report.headlines["mae" + suffix] += mae / averaged;
  report.headlines["rmse" + suffix] += rmse / averaged;
  report.details["per_target"].push_back(
      {{"target", name}, {"mae", mae}, {"rmse", rmse}, {"bias", bias}, {"resolution", resolution}});

  std::vector<float> points;
  for (Index row = 0; row < rows.known.rows; row += divide_up(rows.known.rows, most_plotted_rows))
    points.insert(points.end(), {rows.known(row, column), rows.predicted(row, column)});
  if (column < most_plotted_targets)
    report.plots["predictions"].push_back({{"name", name}, {"points", points}});
  return fmt::format("{:>11.5g} {:>11.5g} {:>11.5g} {:>15.5g}", mae, rmse, bias, resolution);
}

/// Adds the angles to the headlines, and returns a line about them.
std::string add_angles(const MeasuredRows& rows, std::map<std::string, double>& headlines) {
  const Index axes = rows.known.columns;
  const Distribution angles(rows.weights, [&](Index row) {
    return degrees_between({rows.predicted.row(row), axes}, {rows.known.row(row), axes});
  });
  const double mean = headlines["angle"] = angles.mean();
  const double median = headlines["median_angle"] = angles.quantile(0.5);
  const double resolution = headlines["angle_resolution"] = angles.quantile(0.68);
  return fmt::format("mean angle {:.4g}°   median {:.4g}°   68% within {:.4g}°", mean, median,
                     resolution);
}

}  // namespace

std::optional<OutputReport> report_numbers(const OutputTargets& targets,
                                           const TaskSettings& settings,
                                           const PredictionTable& table) {
  const Output& output = targets.output;
  const bool is_direction = output.kind() == OutputKind::direction;
  std::vector<float> predicted;
  std::vector<float> known;
  std::vector<float> weights;
  targets.for_each_sample(table, [&](const Sample& sample) {
    if (!has_known_target(sample, output.kind())) return;
    weights.push_back(settings.test_weight(sample.weight));
    const double length = is_direction ? length_of(sample.target) : 1;
    predicted.insert(predicted.end(), sample.values.begin(),
                     sample.values.begin() + output.width());
    for (const float value : sample.target) known.push_back(static_cast<float>(value / length));
  });
  if (length_of(view_of(weights)) == 0) return std::nullopt;
  const Index count = std::ssize(weights);
  const MeasuredRows rows{as_matrix(view_of(predicted), count, output.width()),
                          as_matrix(view_of(known), count, output.width()), view_of(weights)};

  OutputReport report;
  const bool is_averaged = settings.averages_errors(output);
  const std::size_t name_width = widest_name(output, "target");
  std::string lines;
  for (Index i = 0; const std::string& name : output.columns)
    lines += fmt::format("{:<{}} {}\n", quote(name), name_width,
                         add_target(name, rows, i++, is_averaged, report));
  const std::string summary = is_direction ? add_angles(rows, report.headlines)
                              : is_averaged
                                  ? fmt::format("MAE {:.5g}   RMSE {:.5g}", report.headlines["mae"],
                                                report.headlines["rmse"])
                                  : "errors of each target";
  report.text =
      fmt::format("{}   on {}\n{:<{}}         MAE        RMSE        bias  68% resolution\n{}",
                  summary, count_of(count, name_of(output.level)), "target", name_width, lines);
  return report;
}

}  // namespace edgestep
