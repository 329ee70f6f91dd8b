#pragma once

#include "data/device/device_input.h"
#include "data/device/wiring.h"

namespace edgestep {

/// A batch's edges on the device.
class DeviceEdges {
 public:
  DeviceEdges(Backend& backend, MemoryPlan& plan, const Wiring& wiring, const BatchShape& capacity);

  /// Uploads the batch's own edges, or finds its nearest neighbours.
  Neighbours load(const NetworkInput& input);
  /// The nearest neighbours of some points, each within its graph.
  Neighbours find(const Groups& nodes, Matrix<const float> points);
  /// The edges that came last, by centre.
  const Groups& by_centre() const { return by_centre_; }

 private:
  /// Where each node's list starts, when all the lists of a graph have one length.
  struct Lists {
    Lists() = default;
    Lists(MemoryPlan& plan, const BatchShape& capacity);

    Groups lay_out(Backend& backend, const Groups& nodes, const Wiring& wiring);

    std::vector<Index> host_first_edges;  ///< of each graph
    Buffer<Index> first_edges;
    Buffer<Index> offsets;
  };

  Backend& backend_;
  Wiring wiring_;
  Buffer<Index> stored_offsets_;
  Buffer<Node> sources_;
  Groups by_centre_;

  // For nearest neighbours only.
  Lists unpadded_;
  Lists padded_;
  Buffer<Node> order_;
  SharedScratch scratch_;
};

/// A later layer's own nearest neighbours, in some channels of its input.
class DynamicEdges {
 public:
  DynamicEdges(Backend& backend, MemoryPlan& plan, const BatchShape& capacity,
               std::vector<Index> channels, Precision precision, bool pads);

  /// Each node gets as many neighbours as it has in `first`.
  Neighbours find(Neighbours first, ConstMixed input) const;

 private:
  bool are_consecutive() const;
  Matrix<const float> points_of(ConstMixed input) const;

  Backend& backend_;
  std::vector<Index> channels_;
  Buffer<Node> sources_;
  Buffer<Node> order_;
  Buffer<float> points_;  ///< unless the channels are consecutive floats
  SharedScratch scratch_;
};

}  // namespace edgestep
