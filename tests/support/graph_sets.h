#pragma once

#include <vector>

#include "data/device/device_input.h"
#include "edge_conv/tasks/task.h"

namespace edgestep::test {

/// Some graphs whose features and coordinates are written out.
struct PlainBatch {
  Index feature_count = 0;
  Index coordinate_count = 0;  ///< 0 if the graphs bring their own edges
  std::vector<Index> graphs;
  std::vector<Index> graph_offsets{0};
  std::vector<float> features;
  std::vector<float> coordinates;
  std::vector<Index> edge_offsets{0};
  std::vector<Node> sources;

  Index size() const { return std::ssize(graphs); }
  Index nodes() const { return graph_offsets.back(); }
  /// Adds the graph that is `place` in `other`.
  void append(const PlainBatch& other, Index place);
};

/// Some of a set's graphs, assembled on the host.
PlainBatch read_plain(const GraphSet& set, View<const Index> graphs);

/// Graphs of these sizes, with features and coordinates uniform in [-1, 1). Without coordinates
/// they get random edges instead, with repeats and self loops, and every third node has none.
PlainBatch random_graphs(const std::vector<Index>& sizes, Index features, Index coordinates,
                         unsigned seed = 1);

/// Each node's k nearest others, by unfused float distance and then by number.
std::vector<std::vector<Node>> nearest_by_brute_force(const PlainBatch& batch, Index k);
/// The batch's own edges, in the same form.
std::vector<std::vector<Node>> stored_neighbours(const PlainBatch& batch);

class GraphsInMemory final : public GraphSet {
 public:
  explicit GraphsInMemory(PlainBatch all, Storage storage = {});

  Index size() const override { return all_.size(); }
  Index nodes(Index graph) const override {
    return all_.graph_offsets[graph + 1] - all_.graph_offsets[graph];
  }
  Index edges(Index graph) const override;
  std::string describe(Index graph) const override { return "graph " + std::to_string(graph); }
  const InputMapping& mapping() const override { return mapping_; }
  Storage storage() const override { return storage_; }

  const PlainBatch& all() const { return all_; }

 private:
  void fill(GraphBatch& batch) const override;

  PlainBatch all_;
  Storage storage_;
  InputMapping mapping_;
};

/// A label for each graph of the set.
inline Targets labelled(const GraphSet& set, const std::vector<int>& labels) {
  return {&set, {}, labels, {labels.begin(), labels.end()}, {}, {{{0, 1}}}};
}

/// The task of predicting those labels, with the targets that it refers to.
class Classification : public Targets, public Task {
 public:
  Classification(Targets targets, const Classes& classes, const TaskSettings& settings = {})
      : Targets(with_output(std::move(targets), classes)), Task(*this, settings) {}

 private:
  static Targets with_output(Targets targets, const Classes& classes) {
    targets.outputs = {{{"", Level::graph, default_loss(OutputKind::classes), classes.names}}};
    return targets;
  }
};

/// Takes a plain batch to a device, as a training would.
class LoadedBatch {
 public:
  LoadedBatch(Backend& backend, const PlainBatch& plain, const Augmentation& augmentation = {});

  NetworkInput load(std::optional<RandomStream> random = std::nullopt,
                    const Standardisation& standardisation = {});

 private:
  GraphsInMemory set_;
  GraphBatch batch_;
  MemoryPlan plan_;
  DeviceInput input_;
};

}  // namespace edgestep::test
