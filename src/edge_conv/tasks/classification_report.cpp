#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"
#include "data/graph_sets/stored/labels.h"
#include "edge_conv/tasks/classification.h"
#include "edge_conv/tasks/classification_metrics.h"
#include "edge_conv/tasks/output_report.h"

namespace edgestep {
namespace {

/// More would not fit a terminal.
constexpr Index most_confusion_columns = 10;

/// Gives no_class for each ignored label, by its place among the labels. Only the places of these
/// graphs, or of nodes, have a meaning.
std::vector<int> find_ignored(const OutputTargets& targets, View<const Index> graphs) {
  if (targets.labels == nullptr) return {};
  const GraphLabels& labels = *targets.labels;
  const bool of_nodes = targets.output.level == Level::node;
  // If every label is a class, only an ignored one has none.
  std::set<std::string> names;
  for (Index i = 0; i < (of_nodes ? labels.size() : graphs.size); ++i)
    names.insert(labels[of_nodes ? i : graphs[i]]);
  return labels.classify({{names.begin(), names.end()}});
}

std::string class_name(const Output& output, Index i) {
  return output.are_numbers ? output.columns[i] : quote(output.columns[i]);
}

std::string describe_rejections(const Output& output, const ClassificationMetrics& metrics) {
  std::string text;
  for (std::size_t j = 0; j < metrics.efficiencies.size(); ++j) {
    std::vector<std::string> parts;
    for (Index i = 0; i < output.width(); ++i) {
      const ClassificationMetrics::OfClass& of_class = metrics.classes[i];
      if (of_class.rejections.empty()) continue;
      const double rejection = of_class.rejections[j];
      parts.push_back(
          std::isinf(rejection)
              ? fmt::format("{}: over {}", class_name(output, i), metrics.rows - of_class.rows)
              : fmt::format("{}: {:.1f}", class_name(output, i), rejection));
    }
    if (parts.empty()) break;
    text += fmt::format("background rejection at {:g}% efficiency   {}\n",
                        100 * metrics.efficiencies[j], fmt::join(parts, "   "));
  }
  return text;
}

std::string describe_classes(const Output& output, const ClassificationMetrics& metrics) {
  const bool shows_iou = output.level == Level::node;
  const std::size_t name_width = widest_name(output, "class");
  const bool with_confusion = output.width() <= most_confusion_columns;
  std::string text = fmt::format(
      "accuracy {:.4f}   AUC {}{}   on {}\n{:<{}} {:>8}  precision  recall     AUC{}{}\n",
      metrics.accuracy, or_dash(metrics.auc),
      shows_iou ? "   mean IoU " + or_dash(metrics.mean_iou) : "",
      count_of(metrics.rows, name_of(output.level)), "class", name_width,
      name_of(output.level) + std::string("s"), shows_iou ? "     IoU" : "",
      with_confusion ? "   predicted as each class" : "");
  for (Index i = 0; i < output.width(); ++i) {
    const ClassificationMetrics::OfClass& of_class = metrics.classes[i];
    text += fmt::format("{:<{}} {:>8} {:>10} {:>7} {:>7}", class_name(output, i), name_width,
                        of_class.rows, or_dash(of_class.precision), or_dash(of_class.recall),
                        or_dash(of_class.auc));
    if (shows_iou) text += fmt::format(" {:>7}", or_dash(of_class.iou));
    if (with_confusion) text += fmt::format("  {:>6}", fmt::join(metrics.confusion[i], " "));
    text += '\n';
  }
  if (metrics.unknown_rows > 0) {
    text += fmt::format(
        "counted as wrong: {} whose label is none of the classes; {}.ignore leaves such labels "
        "out\n",
        count_of(metrics.unknown_rows, name_of(output.level)),
        OutputSource{output.name}.key("labels"));
  }
  return text + describe_rejections(output, metrics);
}

Json class_details(const Output& output, const ClassificationMetrics& metrics) {
  Json record;
  for (Index i = 0; i < output.width(); ++i) {
    const ClassificationMetrics::OfClass& of_class = metrics.classes[i];
    Json entry{{"class", column_json(output, i)},
               {name_of(output.level) + std::string("s"), of_class.rows},
               {"precision", or_null(of_class.precision)},
               {"recall", or_null(of_class.recall)},
               {"auc", or_null(of_class.auc)}};
    if (output.level == Level::node) entry["iou"] = or_null(of_class.iou);
    // JSON has null in place of infinity.
    std::vector<double> rejections = of_class.rejections;
    rejections.resize(metrics.efficiencies.size(), NAN);
    entry["rejection"] = rejections;
    record["per_class"].push_back(entry);
  }
  record["efficiencies"] = metrics.efficiencies;
  if (!metrics.confusion.empty()) record["confusion_matrix"] = metrics.confusion;
  return record;
}

}  // namespace

std::optional<OutputReport> report_classes(const OutputTargets& targets,
                                           const TaskSettings& settings,
                                           const PredictionTable& table) {
  const Output& output = targets.output;
  const std::vector<int> ignored = find_ignored(targets, table.graphs);
  std::vector<int> labels;
  std::vector<float> weights;
  labels.reserve(table.rows.rows);
  weights.reserve(table.rows.rows);
  bool has_weight = false;
  targets.for_each_sample(table, [&](const Sample& sample) {
    const bool is_unknown =
        class_of(sample) < 0 && ignored[place_of_label(sample, output.level)] != no_class;
    labels.push_back(is_unknown ? static_cast<int>(output.width()) : class_of(sample));
    weights.push_back(settings.test_weight(sample.weight));
    has_weight = has_weight || (labels.back() >= 0 && weights.back() > 0);
  });
  if (!has_weight) return std::nullopt;

  const ClassificationMetrics metrics = measure_classification(
      table.rows.with_columns(targets.prediction_columns.first, output.width()), view_of(labels),
      settings.efficiencies, view_of(weights));
  OutputReport report{{{"accuracy", metrics.accuracy}},
                      describe_classes(output, metrics),
                      class_details(output, metrics)};
  if (metrics.auc) report.headlines["auc"] = *metrics.auc;
  if (output.level == Level::node) report.headlines["mean_iou"] = metrics.mean_iou;
  for (Index i = 0; i < output.width(); ++i) {
    const ClassificationMetrics::OfClass& of_class = metrics.classes[i];
    if (of_class.auc && !of_class.curve.empty())
      report.plots["roc"].push_back(curve_json(output.columns[i], *of_class.auc, of_class.curve));
  }
  return report;
}

}  // namespace edgestep
