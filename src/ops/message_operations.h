// What batch norm and deep edge networks need of every edge's message, without a row for each edge
// of the batch.
#pragma once

#include "ops/extent.h"
#include "ops/neighbour_operations.h"
#include "ops/norm_operations.h"

namespace edgestep {

/// Consecutive edges, with a row each in some matrix. The first and last centres may be cut.
struct EdgeTile {
  Index first_edge = 0;
  RowRange centres;
  RowRange sources;  ///< the nodes of the centres' graphs
};

class MessageOperations {
 public:
  virtual ~MessageOperations() = default;

  /// sums[0] += Σ z and sums[1] += Σ z², over the messages z of all edges, without their biases. It
  /// takes the scratch memory of add_products.
  virtual void add_message_moments(const Neighbours& neighbours, const Messages& messages,
                                   Matrix<double> sums, Scratch scratch) = 0;

  /// As batch_norm_backward, for those z, after the gradient of y has been summed by node. Since z
  /// is linear, the terms that every edge gets from the batch statistics can be added afterwards.
  virtual void message_norm_backward(const Neighbours& neighbours, View<std::byte> reversed,
                                     const Messages& messages, const Coefficients& coefficients,
                                     const MessageGradients& gradients) = 0;

  /// out = activation(message), for each edge of the tile.
  virtual void expand(const Neighbours& neighbours, const EdgeTile& tile, const Messages& messages,
                      Activation activation, Matrix<float> out) = 0;

  /// Adds the gradient of the tile's messages to those of their parts.
  virtual void collect(const Neighbours& neighbours, View<std::byte> reversed, const EdgeTile& tile,
                       Matrix<const float> gradient, const MessageGradients& out) = 0;
};

}  // namespace edgestep
