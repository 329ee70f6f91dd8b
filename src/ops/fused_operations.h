// Operations on every edge's message that need no row for each edge, if a back end fuses them.
//
// Each has a default, composed of simpler operations, which does keep such rows. A new fused
// operation therefore works on every device at once, and its default is the oracle against which
// the tests hold a back end's faster version.
#pragma once

#include "ops/matrix_operations.h"
#include "ops/message_operations.h"
#include "ops/norm_operations.h"
#include "ops/readout_operations.h"
#include "runtime/memory.h"

namespace edgestep {

/// The position, in its centre's list, of the neighbour that gave a maximum.
using Winner = std::uint16_t;

/// out[i] = activation(max over j of message(j → i)), or 0 for a node without neighbours.
struct Maxima {
  Activation activation;
  Matrix<float> out;
  /// [nodes, winner_columns(channels)]: the first neighbour that gave each maximum. It has no rows
  /// if no backward pass will follow.
  Matrix<Winner> winners;
};

class FusedOperations : public Memory,
                        public MatrixOperations,
                        public MessageOperations,
                        public NormOperations,
                        public ReadoutOperations {
 public:
  virtual void gather_max(const Neighbours& neighbours, const Messages& messages,
                          const Maxima& maxima, Scratch scratch) {
    const Matrix<float> edges = take_edges(scratch, neighbours, maxima.out.columns);
    const Matrix<Node> winners = maxima.winners.rows > 0
                                     ? wide_winners(maxima)
                                     : scratch.take<Node>(maxima.out.rows, maxima.out.columns);
    expand(neighbours, all_edges(neighbours), messages, {}, edges);
    pool({Pooling::max, neighbours.offsets, winners}, edges, maxima.out);
    activate(maxima.activation, maxima.out);
  }

  /// The backward pass of gather_max, given the gradient of its output.
  virtual void scatter_max(const Neighbours& neighbours, View<std::byte> reversed,
                           const Maxima& maxima, Matrix<const float> gradient,
                           const MessageGradients& out, Scratch scratch) {
    const Matrix<float> edges = take_edges(scratch, neighbours, gradient.columns);
    const Matrix<float> passed = scratch.take<float>(gradient.rows, gradient.columns);
    copy(gradient, passed);
    activation_backward(maxima.activation, maxima.out, passed);
    pool_backward({Pooling::max, neighbours.offsets, wide_winners(maxima)}, passed, edges, false);
    zero(View<float>{passed.data, passed.size()});
    copy(passed, out.own);
    copy(passed, out.relative);
    collect(neighbours, reversed, all_edges(neighbours), edges, out);
  }

  // A back end overrides these with the two above.
  virtual Index gather_max_scratch_bytes(const BatchShape& shape, Index channels) {
    return float_bytes(shape.edges, channels) + float_bytes(shape.nodes, channels);
  }
  virtual Index winner_columns(Index channels) {
    return channels * Index{sizeof(Node) / sizeof(Winner)};
  }

  /// sums[0] += Σ z and sums[1] += Σ z², over the messages z of all edges, without their biases.
  virtual void add_message_moments(const Neighbours& neighbours, const Messages& messages,
                                   Matrix<double> sums, Scratch scratch) {
    const Matrix<float> z = take_edges(scratch, neighbours, sums.columns);
    expand(neighbours, all_edges(neighbours), {messages.own, messages.relative}, {}, z);
    add_products(z, z, sums, scratch);
  }

  /// As batch_norm_backward, for those z, after the gradient of y has been summed by node. Since z
  /// is linear, the terms that every edge gets from the batch statistics can be added afterwards.
  virtual void message_norm_backward(const Neighbours& neighbours, View<std::byte> reversed,
                                     const Messages& messages, const Coefficients& coefficients,
                                     const MessageGradients& gradients, Scratch scratch) {
    const Index channels = messages.own.columns;
    const Matrix<float> z = take_edges(scratch, neighbours, channels);
    const Matrix<float> terms = take_edges(scratch, neighbours, channels);
    const View<float> zeros = scratch.take<float>(channels);
    zero(zeros);
    Coefficients scaling = coefficients;
    scaling.mean = scaling.shift = zeros.data;
    for (const Matrix<float> part : {gradients.own, gradients.relative})
      normalise(part, scaling, {}, part);

    expand(neighbours, all_edges(neighbours), {messages.own, messages.relative}, {}, z);
    zero(View<float>{terms.data, terms.size()});
    batch_norm_backward(z, coefficients, terms);
    collect(neighbours, reversed, all_edges(neighbours), terms, gradients);
  }

  /// A back end overrides this with the two above.
  virtual Index message_norm_scratch_bytes(const BatchShape& shape, Index channels) {
    return 2 * float_bytes(shape.edges, channels) + sums_scratch_bytes(channels);
  }

 private:
  static EdgeTile all_edges(const Neighbours& neighbours) {
    return {0, {0, neighbours.nodes()}, {0, neighbours.nodes()}};
  }
  static Matrix<float> take_edges(Scratch& scratch, const Neighbours& neighbours, Index channels) {
    return scratch.take<float>(neighbours.sources.size, channels);
  }
  static Index float_bytes(Index rows, Index columns) {
    return round_up(rows * columns * Index{sizeof(float)}, Scratch::alignment);
  }
  /// The same memory, as pool() takes it.
  static Matrix<Node> wide_winners(const Maxima& maxima) {
    return {reinterpret_cast<Node*>(maxima.winners.data), maxima.out.rows, maxima.out.columns};
  }
};

}  // namespace edgestep
