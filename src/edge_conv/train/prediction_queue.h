#pragma once

#include <functional>

#include "edge_conv/network/edge_conv.h"
#include "edgestep/train.h"

namespace edgestep {

/// What some graphs gave, on the host.
struct Predictions {
  View<const Index> graphs;
  Matrix<const float> outputs;
  Matrix<const float> graph_embeddings;  ///< no rows unless asked for
  Matrix<const float> node_embeddings;   ///< likewise

  View<const float> outputs_of(Index i) const { return {outputs.row(i), outputs.columns}; }
};

using PredictionReceiver = std::function<void(const Predictions&)>;

/// Gathers the outputs of many micro-batches on a GPU, since each download waits for it. The CPU's
/// outputs pass straight through, and so do nodes' embeddings, which would need too much room.
class PredictionQueue {
 public:
  /// Only reserves memory.
  PredictionQueue(Backend& backend, MemoryPlan& plan, Index micro_batch_graphs, Index output_count,
                  Channels pooled, WantedEmbeddings wanted);

  /// May hand `receive` the predictions so far.
  void add(const std::vector<Index>& graphs, const NetworkOutputs& outputs,
           const PredictionReceiver& receive);
  void flush(const PredictionReceiver& receive);
  /// Forgets what a pass that was stopped has left.
  void clear();

 private:
  void deliver(View<const Index> graphs, const NetworkOutputs& outputs,
               const PredictionReceiver& receive);

  Backend& backend_;
  Channels pooled_;
  WantedEmbeddings wanted_;
  Index depth_;  ///< in micro-batches; 0 if outputs pass straight through
  Buffer<float> outputs_;
  Buffer<float> embeddings_;
  Index micro_batches_ = 0;
  std::vector<Index> graphs_;
  std::array<std::vector<float>, 3> on_host_;
};

}  // namespace edgestep
