#pragma once

#include <nlohmann/json_fwd.hpp>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "data/graph_sets/stored/source.h"
#include "edge_conv/tasks/stored_task.h"
#include "ops/backend.h"
#include "run/training/epoch.h"

namespace edgestep {

/// A task's loss, with the device memory for one micro-batch at a time. Graphs are named by their
/// numbers in the set, and `outputs` are the rows that the network's head gives for them.
class Loss {
 public:
  virtual ~Loss() = default;

  /// Call once the plan is allocated, and before each training.
  virtual void start(View<const Index> training_graphs) = 0;

  /// The loss of several graphs is the mean of theirs, with these weights.
  virtual double weight(Index graph) const = 0;
  /// On the host, without its weight or any regularisation.
  virtual double value(Index graph, View<const float> outputs) const = 0;

  /// On the device: writes the gradient of scale · Σ weight · loss, and returns each graph's term
  /// of that sum.
  virtual View<const float> differentiate(const std::vector<Index>& graphs,
                                          Matrix<const float> outputs, float scale,
                                          Matrix<float> gradient) = 0;
};

/// How good some predictions are.
class Metrics {
 public:
  virtual ~Metrics() = default;

  /// The few figures that sum it up, by name.
  virtual std::map<std::string, double> headlines() const = 0;
  virtual std::string to_text() const = 0;
  /// Adds the other figures to metrics.json.
  virtual void add_details(nlohmann::ordered_json& record) const = 0;
  /// Adds what only report.html shows.
  virtual void add_plots(nlohmann::ordered_json& plots) const = 0;
};

/// A row of Task::outputs() numbers for each of some graphs.
struct PredictionTable {
  View<const Index> graphs;
  Matrix<const float> rows;

  View<const float> operator[](Index i) const { return {rows.row(i), rows.columns}; }
};

/// What EdgeConv is trained to say about the graphs of one set. It owns their targets, the loss,
/// the metrics and the columns of the predictions, so that the layers and the trainer need not.
class Task {
 public:
  virtual ~Task() = default;

  /// The numbers that the network gives for each graph.
  virtual Index outputs() const = 0;
  /// "3 classes"
  virtual std::string describe() const = 0;
  /// Adds what it is to metrics.json.
  virtual void add_description(nlohmann::ordered_json& record) const = 0;
  virtual StoredTask to_store() const = 0;
  /// Fills in the settings that the data has decided.
  virtual void resolve(GraphSetSource& data) const = 0;

  /// For each graph, the group of which every set and fold gets its share. It is negative for a
  /// graph without a target, which takes no part.
  virtual View<const int> strata() const = 0;
  /// Of the targets.
  virtual Index fingerprint() const = 0;

  /// Only reserves memory. The task must outlive the loss.
  virtual std::unique_ptr<Loss> make_loss(Backend& backend, MemoryPlan& plan,
                                          Index most_graphs) const = 0;

  /// Turns a graph's outputs into as many numbers for the user, such as probabilities.
  virtual void predict(View<const float> outputs, float* prediction) const = 0;
  /// A graph's part in the one figure that validation and each fold report, which is their mean.
  virtual double score(Index graph, View<const float> prediction) const = 0;
  virtual ScoreKind score_kind() const = 0;
  /// Over the graphs that have a target; null if none has.
  virtual std::unique_ptr<Metrics> measure(const PredictionTable& table) const = 0;

  // The columns of a file of predictions, beside those that say where each graph came from.
  virtual void write_columns(Hdf5Writer& writer, const PredictionTable& table) const = 0;
  virtual std::string csv_header() const = 0;
  virtual std::string csv_row(Index graph, View<const float> prediction) const = 0;
};

}  // namespace edgestep
