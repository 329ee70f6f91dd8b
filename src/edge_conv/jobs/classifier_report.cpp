#include "edge_conv/jobs/classifier_report.h"

#include <fmt/ranges.h>

#include <cmath>

#include "base/text.h"
#include "run/report/metrics_json.h"

namespace edgestep {
namespace {

/// More would not fit a terminal.
constexpr Index most_confusion_columns = 10;

std::string or_dash(const std::optional<double>& value) {
  return value ? fmt::format("{:.4f}", *value) : "-";
}

Json label_json(const Classes& classes, Index i) {
  return classes.are_numbers ? Json(std::stoll(classes.names[i])) : Json(classes.names[i]);
}

void add_record(Json& json, const TrainingRecord& record) {
  if (record.test_accuracy) json.emplace("test_accuracy", *record.test_accuracy);
  json["graphs"] = record.set_sizes;
  json["best_epoch"] = record.kept_epoch;
  json["history"] = history_json(record.history);
}

}  // namespace

void TrainingRecord::transfer(Archive& archive, const std::string& group) {
  edgestep::transfer(archive, group + "/history", history);
  archive.transfer_number(group + "/best_epoch", kept_epoch);
  archive.transfer_number(group + "/test_accuracy",
                          test_accuracy.emplace(test_accuracy.value_or(0)));
}

std::map<std::string, double> ClassifierReport::metrics() const {
  std::map<std::string, double> figures;
  if (test) figures["test_accuracy"] = test->accuracy;
  if (test && test->auc) figures["test_auc"] = *test->auc;
  if (folds.empty() || !test) return figures;
  const auto count = static_cast<double>(folds.size());
  double mean = 0;
  double variance = 0;
  for (const TrainingRecord& fold : folds) mean += fold.test_accuracy.value() / count;
  for (const TrainingRecord& fold : folds)
    variance += std::pow(fold.test_accuracy.value() - mean, 2) / count;
  figures["fold_accuracy"] = mean;
  figures["fold_deviation"] = std::sqrt(variance);
  return figures;
}

std::string ClassifierReport::to_json(const RunTimes& times) const {
  Json json = start_metrics_json(device, metrics());
  for (Index i = 0; i < classes.size(); ++i) json["classes"].push_back(label_json(classes, i));
  for (Index i = 0; test && i < classes.size(); ++i) {
    const ClassificationMetrics::OfClass& of_class = test->classes[i];
    json["per_class"].push_back({{"class", label_json(classes, i)},
                                 {"graphs", of_class.graphs},
                                 {"precision", or_null(of_class.precision)},
                                 {"recall", or_null(of_class.recall)},
                                 {"auc", or_null(of_class.auc)}});
  }
  if (test) json["confusion_matrix"] = test->confusion;
  add_record(json, saved);
  for (const TrainingRecord& fold : folds)
    add_record(json["folds"].emplace_back(Json::object()), fold);
  json["time"] = times_json(times);
  return format_json(json);
}

std::string ClassifierReport::to_text() const {
  if (!test) return "there is no test set, so no accuracy was measured\n";
  if (folds.empty()) return "test " + describe(*test, classes);
  return fmt::format("accuracy {:.4f} ± {:.4f} over {}\ntheir test sets together: {}",
                     metrics().at("fold_accuracy"), metrics().at("fold_deviation"),
                     count_of(std::ssize(folds), "fold"), describe(*test, classes));
}

std::string ClassifierReport::figures() const {
  Json json = Json::object();
  for (Index i = 0; test && i < classes.size(); ++i) {
    const ClassificationMetrics::OfClass& of_class = test->classes[i];
    if (of_class.auc)
      json["roc"].push_back(curve_json(classes.names[i], *of_class.auc, of_class.curve));
  }
  return format_json(json, -1);
}

std::string describe(const ClassificationMetrics& metrics, const Classes& classes) {
  std::size_t width = 5;
  for (const std::string& name : classes.names) width = std::max(width, quote(name).size());
  const bool with_confusion = classes.size() <= most_confusion_columns;
  std::string text = fmt::format(
      "accuracy {:.4f}   AUC {}   on {}\n{:<{}}   graphs  precision  recall     AUC{}\n",
      metrics.accuracy, or_dash(metrics.auc), count_of(metrics.graphs, "graph"), "class", width,
      with_confusion ? "   predicted as each class" : "");
  for (Index i = 0; i < classes.size(); ++i) {
    const ClassificationMetrics::OfClass& of_class = metrics.classes[i];
    text += fmt::format("{:<{}} {:>8} {:>10} {:>7} {:>7}",
                        classes.are_numbers ? classes.names[i] : quote(classes.names[i]), width,
                        of_class.graphs, or_dash(of_class.precision), or_dash(of_class.recall),
                        or_dash(of_class.auc));
    if (with_confusion) text += fmt::format("  {:>6}", fmt::join(metrics.confusion[i], " "));
    text += '\n';
  }
  return text;
}

}  // namespace edgestep
