#include "edge_conv/tasks/regression_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/text.h"

namespace edgestep {
namespace {

constexpr Index most_plotted_rows = 1000;
constexpr std::size_t most_plotted_targets = 12;

/// As NumPy's, between two of the sorted values.
double quantile(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   place - std::floor(place));
}

}  // namespace

double degrees_between(View<const float> first, View<const float> second) {
  double product = 0;
  double first_squares = 0;
  double second_squares = 0;
  for (Index i = 0; i < first.size; ++i) {
    product += double{first[i]} * second[i];
    first_squares += double{first[i]} * first[i];
    second_squares += double{second[i]} * second[i];
  }
  const double lengths = std::sqrt(first_squares * second_squares);
  return std::acos(lengths > 0 ? std::clamp(product / lengths, -1.0, 1.0) : 0) * 180 /
         std::numbers::pi;
}

RegressionReport::RegressionReport(const StoredTask& task, bool per_node,
                                   Matrix<const float> predicted, Matrix<const float> known)
    : rows_(count_of(known.rows, per_node ? "node" : "graph")) {
  for (Index i = 0; i < known.columns; ++i) {
    targets_.push_back(
        measure(task.target_names[i], predicted.with_columns(i, 1), known.with_columns(i, 1)));
    headlines_["mae"] += targets_[i].mae / static_cast<double>(known.columns);
    headlines_["rmse"] += targets_[i].rmse / static_cast<double>(known.columns);
  }
  if (task.is_direction) measure_angles(predicted, known);
}

RegressionReport::OfTarget RegressionReport::measure(std::string name,
                                                     Matrix<const float> predicted,
                                                     Matrix<const float> known) {
  OfTarget target{std::move(name)};
  const auto count = static_cast<double>(known.rows);
  std::vector<double> errors(known.rows);
  for (Index row = 0; row < known.rows; ++row) {
    const double error = errors[row] = double{predicted(row, 0)} - known(row, 0);
    target.mae += std::abs(error) / count;
    target.rmse += error * error / count;
    target.bias += error / count;
  }
  target.rmse = std::sqrt(target.rmse);
  std::ranges::sort(errors);
  target.resolution = (quantile(errors, 0.84) - quantile(errors, 0.16)) / 2;
  for (Index row = 0; row < known.rows; row += divide_up(known.rows, most_plotted_rows))
    target.points.insert(target.points.end(), {known(row, 0), predicted(row, 0)});
  return target;
}

void RegressionReport::measure_angles(Matrix<const float> predicted, Matrix<const float> known) {
  std::vector<double> angles(known.rows);
  for (Index row = 0; row < known.rows; ++row)
    angles[row] =
        degrees_between({predicted.row(row), known.columns}, {known.row(row), known.columns});
  std::ranges::sort(angles);
  headlines_["angle"] =
      std::accumulate(angles.begin(), angles.end(), 0.0) / static_cast<double>(known.rows);
  headlines_["median_angle"] = quantile(angles, 0.5);
  headlines_["angle_resolution"] = quantile(angles, 0.68);
}

std::string RegressionReport::to_text() const {
  std::string text =
      headlines_.contains("angle")
          ? fmt::format("mean angle {:.4g}°   median {:.4g}°   68% within {:.4g}°",
                        headlines_.at("angle"), headlines_.at("median_angle"),
                        headlines_.at("angle_resolution"))
          : fmt::format("MAE {:.5g}   RMSE {:.5g}", headlines_.at("mae"), headlines_.at("rmse"));
  std::size_t width = 6;
  for (const OfTarget& target : targets_) width = std::max(width, quote(target.name).size());
  text += fmt::format("   on {}\n{:<{}}         MAE        RMSE        bias  68% resolution\n",
                      rows_, "target", width);
  for (const OfTarget& target : targets_) {
    text += fmt::format("{:<{}} {:>11.5g} {:>11.5g} {:>11.5g} {:>15.5g}\n", quote(target.name),
                        width, target.mae, target.rmse, target.bias, target.resolution);
  }
  return text;
}

void RegressionReport::add_details(Json& record) const {
  for (const OfTarget& target : targets_) {
    record["per_target"].push_back({{"target", target.name},
                                    {"mae", target.mae},
                                    {"rmse", target.rmse},
                                    {"bias", target.bias},
                                    {"resolution", target.resolution}});
  }
}

void RegressionReport::add_plots(Json& plots) const {
  for (std::size_t i = 0; i < std::min(targets_.size(), most_plotted_targets); ++i)
    plots["predictions"].push_back({{"name", targets_[i].name}, {"points", targets_[i].points}});
}

}  // namespace edgestep
