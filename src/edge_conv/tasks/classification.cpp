#include "edge_conv/tasks/classification.h"

#include <fmt/ranges.h>

#include "base/fingerprint.h"
#include "edge_conv/tasks/classification_metrics.h"
#include "edge_conv/tasks/classification_report.h"
#include "edge_conv/tasks/cross_entropy_loss.h"
#include "edge_conv/tasks/label_column.h"
#include "formats/text/csv.h"

namespace edgestep {

std::string Classification::describe() const { return fmt::format("{} classes", classes_.size()); }

void Classification::add_description(Json& record) const {
  for (Index i = 0; i < classes_.size(); ++i) record["classes"].push_back(label_json(classes_, i));
}

Index Classification::fingerprint() const { return Fingerprint().add(class_of_).value(); }

std::unique_ptr<Loss> Classification::make_loss(Backend& backend, MemoryPlan& plan,
                                                Index most_graphs) const {
  return std::make_unique<CrossEntropyLoss>(backend, plan, most_graphs, classes_.size(), class_of_,
                                            settings_);
}

void Classification::predict(View<const float> outputs, float* prediction) const {
  softmax(outputs, prediction);
}

double Classification::score(Index graph, View<const float> prediction) const {
  return likeliest(prediction) == class_of_[graph] ? 1 : 0;
}

ScoreKind Classification::score_kind() const {
  return {"accuracy", [](double share) { return fmt::format("{:.1f}%", 100 * share); }};
}

std::unique_ptr<Metrics> Classification::measure(const PredictionTable& table) const {
  std::vector<int> labels;
  std::vector<float> rows;
  for (Index i = 0; i < table.graphs.size; ++i) {
    if (class_of_[table.graphs[i]] == no_class) continue;
    labels.push_back(class_of_[table.graphs[i]]);
    rows.insert(rows.end(), table[i].begin(), table[i].end());
  }
  if (labels.empty()) return nullptr;
  return std::make_unique<ClassificationReport>(
      classes_, measure_classification(as_matrix(view_of(rows), std::ssize(labels), outputs()),
                                       view_of(labels)));
}

void Classification::write_columns(Hdf5Writer& writer, const PredictionTable& table) const {
  const Index rows = table.graphs.size;
  write_classes(writer, classes_);
  writer.create<float>("probabilities", {rows, outputs()}).append(table.rows.data, rows);
  write_label_column(writer, "predictions", rows, classes_.are_numbers,
                     [&](Index row) { return classes_.names[likeliest(table[row])].c_str(); });
  if (labels_ == nullptr) return;
  write_label_column(writer, "labels", rows,
                     classes_.are_numbers && labels_->are_numbers(table.graphs),
                     [&](Index row) { return (*labels_)[table.graphs[row]].c_str(); });
}

std::string Classification::csv_header() const {
  std::string header = labels_ != nullptr ? "prediction,label" : "prediction";
  for (const std::string& name : classes_.names) header += ',' + csv_field("probability_" + name);
  return header;
}

std::string Classification::csv_row(Index graph, View<const float> prediction) const {
  return fmt::format("{},{}{}", csv_field(classes_.names[likeliest(prediction)]),
                     labels_ != nullptr ? csv_field((*labels_)[graph]) + ',' : "",
                     fmt::join(prediction, ","));
}

}  // namespace edgestep
