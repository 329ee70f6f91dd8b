#pragma once

#include "data/graph_sets/stored/labels.h"
#include "edge_conv/tasks/task.h"
#include "edge_conv/tasks/task_settings.h"

namespace edgestep {

/// One class for each graph. The outputs are logits, and the predictions are probabilities.
class Classification final : public Task {
 public:
  /// `class_of` has a class or no_class for each graph of the set. The predictions get a column of
  /// `labels`, unless those are null.
  Classification(Classes classes, std::vector<int> class_of, TaskSettings settings = {},
                 const GraphLabels* labels = nullptr)
      : classes_(std::move(classes)),
        class_of_(std::move(class_of)),
        settings_(std::move(settings)),
        labels_(labels) {}

  Index outputs() const override { return classes_.size(); }
  std::string describe() const override;
  void add_description(nlohmann::ordered_json& record) const override;
  StoredTask to_store() const override { return {classes_}; }
  void resolve(GraphSetSource& data) const override { data.labels.classes = classes_.names; }

  View<const int> strata() const override { return view_of(class_of_); }
  Index fingerprint() const override;

  std::unique_ptr<Loss> make_loss(Backend& backend, MemoryPlan& plan,
                                  Index most_graphs) const override;

  void predict(View<const float> outputs, float* prediction) const override;
  double score(Index graph, View<const float> prediction) const override;
  ScoreKind score_kind() const override;
  std::unique_ptr<Metrics> measure(const PredictionTable& table) const override;

  void write_columns(Hdf5Writer& writer, const PredictionTable& table) const override;
  std::string csv_header() const override;
  std::string csv_row(Index graph, View<const float> prediction) const override;

 private:
  Classes classes_;
  std::vector<int> class_of_;
  TaskSettings settings_;
  const GraphLabels* labels_;
};

}  // namespace edgestep
