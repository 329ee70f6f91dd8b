#pragma once

#include "edge_conv/tasks/classification_metrics.h"
#include "edge_conv/tasks/task.h"
#include "run/report/metrics_json.h"

namespace edgestep {

/// The accuracy and the AUC, a table with a row for each class, and their ROC curves.
class ClassificationReport final : public Metrics {
 public:
  ClassificationReport(Classes classes, bool per_node, ClassificationMetrics metrics)
      : classes_(std::move(classes)), per_node_(per_node), metrics_(std::move(metrics)) {}

  std::map<std::string, double> headlines() const override;
  std::string to_text() const override;
  void add_details(Json& record) const override;
  void add_plots(Json& plots) const override;

 private:
  std::string name_of(Index i) const;
  std::string describe_rejections() const;

  Classes classes_;
  bool per_node_;
  ClassificationMetrics metrics_;
};

/// A number if the labels were numbers, and otherwise text.
Json label_json(const Classes& classes, Index i);

}  // namespace edgestep
