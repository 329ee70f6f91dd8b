#include "edge_conv/tasks/classification_report.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"

namespace edgestep {
namespace {

/// More would not fit a terminal.
constexpr Index most_confusion_columns = 10;

std::string or_dash(const std::optional<double>& value) {
  return value ? fmt::format("{:.4f}", *value) : "-";
}

}  // namespace

Json label_json(const Classes& classes, Index i) {
  return classes.are_numbers ? Json(std::stoll(classes.names[i])) : Json(classes.names[i]);
}

std::map<std::string, double> ClassificationReport::headlines() const {
  std::map<std::string, double> figures{{"accuracy", metrics_.accuracy}};
  if (metrics_.auc) figures["auc"] = *metrics_.auc;
  return figures;
}

std::string ClassificationReport::to_text() const {
  std::size_t width = 5;
  for (const std::string& name : classes_.names) width = std::max(width, quote(name).size());
  const bool with_confusion = classes_.size() <= most_confusion_columns;
  std::string text = fmt::format(
      "accuracy {:.4f}   AUC {}   on {}\n{:<{}}   graphs  precision  recall     AUC{}\n",
      metrics_.accuracy, or_dash(metrics_.auc), count_of(metrics_.graphs, "graph"), "class", width,
      with_confusion ? "   predicted as each class" : "");
  for (Index i = 0; i < classes_.size(); ++i) {
    const ClassificationMetrics::OfClass& of_class = metrics_.classes[i];
    text += fmt::format("{:<{}} {:>8} {:>10} {:>7} {:>7}",
                        classes_.are_numbers ? classes_.names[i] : quote(classes_.names[i]), width,
                        of_class.graphs, or_dash(of_class.precision), or_dash(of_class.recall),
                        or_dash(of_class.auc));
    if (with_confusion) text += fmt::format("  {:>6}", fmt::join(metrics_.confusion[i], " "));
    text += '\n';
  }
  return text;
}

void ClassificationReport::add_details(Json& record) const {
  for (Index i = 0; i < classes_.size(); ++i) {
    const ClassificationMetrics::OfClass& of_class = metrics_.classes[i];
    record["per_class"].push_back({{"class", label_json(classes_, i)},
                                   {"graphs", of_class.graphs},
                                   {"precision", or_null(of_class.precision)},
                                   {"recall", or_null(of_class.recall)},
                                   {"auc", or_null(of_class.auc)}});
  }
  record["confusion_matrix"] = metrics_.confusion;
}

void ClassificationReport::add_plots(Json& plots) const {
  for (Index i = 0; i < classes_.size(); ++i) {
    const ClassificationMetrics::OfClass& of_class = metrics_.classes[i];
    if (of_class.auc)
      plots["roc"].push_back(curve_json(classes_.names[i], *of_class.auc, of_class.curve));
  }
}

}  // namespace edgestep
