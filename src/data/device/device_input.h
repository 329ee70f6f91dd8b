#pragma once

#include "data/device/groups.h"
#include "data/graph_sets/augmentation.h"
#include "data/graph_sets/batch.h"
#include "data/graph_sets/standardisation.h"
#include "ops/backend.h"

namespace edgestep {

/// What a network takes. It lasts until the next batch is loaded, and no longer than its batch.
struct NetworkInput {
  const GraphBatch& batch;  ///< for the graphs' numbers, and for their own edges
  Groups nodes;             ///< the nodes that augmentation has kept, by graph
  Matrix<const float> features;
  Matrix<const float> coordinates;
  Matrix<const float> node_targets;
  Matrix<const float> graph_features;
};

/// Uploads a batch's stored values, and makes features, coordinates and targets of them on the
/// device.
class DeviceInput {
 public:
  /// Only reserves memory. A batch may store more nodes than the capacity, if subsets are taken.
  DeviceInput(Backend& backend, MemoryPlan& plan, const InputMapping& mapping,
              const BatchShape& capacity, Index stored_nodes = 0, Augmentation augmentation = {});
  /// Call once the plan is allocated.
  void start(Standardisation standardisation = {});

  /// The batch is augmented if there is a stream for that.
  NetworkInput load(const GraphBatch& batch, std::optional<RandomStream> random = std::nullopt);

 private:
  /// Values on the host that the device must read. The CPU reads them where they are.
  template <class T>
  class Shared {
   public:
    Shared(Backend& backend, MemoryPlan& plan, Index most)
        : memory_(backend.is_host() ? nullptr : &backend),
          buffer_(plan.reserve<T>("input", backend.is_host() ? 0 : most)) {}

    View<const T> set(View<const T> values) {
      return view_ = memory_ == nullptr ? values : upload(*memory_, values, buffer_);
    }
    View<const T> get() const { return view_; }

   private:
    Memory* memory_;
    Buffer<T> buffer_;
    View<const T> view_;
  };

  /// Returns the kept nodes by graph, and lists them in chosen_.
  Groups choose_subsets(const GraphBatch& batch, RandomStream random);
  Moves moves(Groups nodes, RandomStream random) const;

  Backend& backend_;
  const InputMapping& mapping_;
  Augmentation augmentation_;
  Standardisation standardisation_;

  // These are the same for every batch.
  Shared<InputColumn> columns_;
  Shared<double> tables_;
  Shared<double> feature_means_;
  Shared<double> feature_deviations_;
  Shared<double> centring_;
  Shared<Index> feature_columns_;

  Shared<std::byte> planes_;
  Shared<double> graph_means_;
  Shared<Index> stored_offsets_;
  Buffer<float> features_;
  Buffer<float> coordinates_;
  Buffer<float> targets_;
  Buffer<float> graph_features_;

  // For augmentation only.
  Shared<Index> graphs_;
  std::vector<Index> host_kept_offsets_;
  Shared<Index> kept_offsets_;
  Buffer<Node> chosen_;
  Buffer<Index> draws_;
};

}  // namespace edgestep
