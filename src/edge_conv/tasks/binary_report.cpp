#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "edge_conv/tasks/classification_metrics.h"
#include "edge_conv/tasks/output_report.h"

namespace edgestep {
namespace {

/// One target's known answers, measured as the classes no and yes. The accuracy counts by `weight`.
struct MeasuredAnswers {
  ClassificationMetrics metrics{.classes = std::vector<ClassificationMetrics::OfClass>(2)};
  double weight = 0;

  const ClassificationMetrics::OfClass& yes() const { return metrics.classes.back(); }
};

MeasuredAnswers measure_answers(const OutputTargets& targets, const TaskSettings& settings,
                                const PredictionTable& table, Index column) {
  MeasuredAnswers measured;
  std::vector<float> probabilities;
  std::vector<int> answers;
  std::vector<float> weights;
  targets.for_each_sample(table, [&](const Sample& sample) {
    if (std::isnan(sample.target[column])) return;
    probabilities.insert(probabilities.end(), {1 - sample.values[column], sample.values[column]});
    answers.push_back(static_cast<int>(sample.target[column]));
    measured.weight += weights.emplace_back(settings.test_weight(sample.weight));
  });
  if (measured.weight == 0) return measured;
  measured.metrics =
      measure_classification(as_matrix(view_of(probabilities), std::ssize(answers), 2),
                             view_of(answers), {}, view_of(weights));
  return measured;
}

}  // namespace

std::optional<OutputReport> report_answers(const OutputTargets& targets,
                                           const TaskSettings& settings,
                                           const PredictionTable& table) {
  const Output& output = targets.output;
  // The nodes of a test, or of new files, have not been looked at yet.
  targets.for_each_sample(table, [&](const Sample& sample) { targets.require_yes_or_no(sample); });
  const std::string rows_key = name_of(output.level) + std::string("s");
  const std::size_t name_width = widest_name(output, "target");
  OutputReport report;
  Weighted accuracy;
  Weighted auc;
  Weighted precision;
  Index known = 0;
  std::string lines;
  for (Index i = 0; i < output.width(); ++i) {
    const std::string& name = output.columns[i];
    const MeasuredAnswers measured = measure_answers(targets, settings, table, i);
    const ClassificationMetrics::OfClass& yes = measured.yes();
    const auto own_accuracy =
        measured.weight > 0 ? std::optional(measured.metrics.accuracy) : std::nullopt;
    known += measured.metrics.rows;
    accuracy.add(Weighted::of(measured.metrics.accuracy, 1), measured.weight);
    if (yes.auc && yes.average_precision) {
      auc.add({*yes.auc, 1}, 1);
      precision.add({*yes.average_precision, 1}, 1);
      if (i < ClassificationMetrics::most_curves)
        report.plots["roc"].push_back(curve_json(name, *yes.auc, yes.curve));
    }
    report.details["per_target"].push_back({{"target", name},
                                            {rows_key, measured.metrics.rows},
                                            {"positives", yes.rows},
                                            {"accuracy", or_null(own_accuracy)},
                                            {"precision", or_null(yes.precision)},
                                            {"recall", or_null(yes.recall)},
                                            {"auc", or_null(yes.auc)},
                                            {"average_precision", or_null(yes.average_precision)}});
    lines += fmt::format("{:<{}} {:>8} {:>8} {:>9} {:>7} {:>18}\n", quote(name), name_width,
                         measured.metrics.rows, yes.rows, or_dash(own_accuracy), or_dash(yes.auc),
                         or_dash(yes.average_precision));
  }
  if (accuracy.weight == 0) return std::nullopt;

  report.headlines["accuracy"] = accuracy.mean();
  report.text = fmt::format("accuracy {:.4f}", accuracy.mean());
  if (auc.weight > 0) {
    report.headlines["auc"] = auc.mean();
    report.headlines["average_precision"] = precision.mean();
    report.text +=
        fmt::format("   AUC {:.4f}   average precision {:.4f}", auc.mean(), precision.mean());
  }
  report.text +=
      fmt::format("   on {}\n{:<{}} {:>8}      yes  accuracy     AUC  average precision\n{}",
                  count_of(known, "known answer"), "target", name_width, rows_key, lines);
  return report;
}

}  // namespace edgestep
