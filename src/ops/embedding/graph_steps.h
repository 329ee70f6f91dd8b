// The work of the graph operations on one node, which both back ends run unchanged. Nothing here
// multiplies and then adds floats, so no compiler can round it differently.
#pragma once

#include <cfloat>
#include <cstring>

#include "ops/embedding/graph_operations.h"

namespace edgestep {

/// How many of the sorted `values` are at most `limit`. The search does not branch on the data.
template <class T>
EDGESTEP_PORTABLE Index count_at_most(const T* values, Index size, T limit) {
  if (size == 0) return 0;
  Index first = 0;
  for (; size > 1; size -= size / 2) first += values[first + size / 2] <= limit ? size / 2 : 0;
  return first + (values[first] <= limit ? 1 : 0);
}

/// The arcs that average_neighbours() takes.
EDGESTEP_PORTABLE RowRange averaged_arcs(const Csr& graph, Index node) {
  constexpr Index most = 1024;
  const Index degree = graph.offsets[node + 1] - graph.offsets[node];
  if (degree <= most) return {graph.offsets[node], degree};
  return {graph.offsets[node], most, degree / most};
}

/// Until normalise_arcs, an arc's weight waits in the place of its probability or its threshold.
EDGESTEP_PORTABLE void park_weight(const Csr& graph, Index arc, float weight) {
  if (!graph.probabilities.empty()) {
    graph.probabilities[arc] = weight;
  } else if (!graph.thresholds.empty()) {
    memcpy(&graph.thresholds[arc], &weight, sizeof weight);
  }
}

EDGESTEP_PORTABLE float parked_weight(const Csr& graph, Index arc) {
  if (!graph.probabilities.empty()) return graph.probabilities[arc];
  float weight = 0;
  memcpy(&weight, &graph.thresholds[arc], sizeof weight);
  return weight;
}

/// Turns the parked weights of one node's arcs into probabilities and thresholds.
EDGESTEP_PORTABLE void normalise_arcs(const Csr& graph, Index node) {
  const Index begin = graph.offsets[node];
  const Index end = graph.offsets[node + 1];
  double total = 0;
  for (Index arc = begin; arc < end; ++arc) total += parked_weight(graph, arc);

  double so_far = 0;
  for (Index arc = begin; arc < end; ++arc) {
    const double weight = parked_weight(graph, arc);
    so_far += weight;
    if (!graph.probabilities.empty()) graph.probabilities[arc] = static_cast<float>(weight / total);
    if (!graph.thresholds.empty()) {
      graph.thresholds[arc] = static_cast<std::uint32_t>(so_far / total * UINT32_MAX);
    }
  }
}

/// The arc that a walk on `node` takes, or -1 if there is none.
EDGESTEP_PORTABLE Index choose_arc(const Csr& graph, Node node, std::uint32_t bits) {
  if (node == no_node) return -1;
  const Index first = graph.offsets[node];
  const Index degree = graph.offsets[node + 1] - first;
  if (degree == 0) return -1;
  if (graph.thresholds.empty()) return first + below(bits, degree);
  return first + count_at_most(graph.thresholds.data + first, degree - 1, bits);
}

/// A uniform node, of the other side than `source` if there are sides.
EDGESTEP_PORTABLE Node choose_candidate(const Csr& graph, const Sides& sides, Index source,
                                        std::uint32_t bits) {
  if (sides.nodes.empty()) return static_cast<Node>(below(bits, graph.nodes()));
  if (sides.of_node[source] == 1) return sides.nodes[below(bits, sides.first_size)];
  return sides.nodes[sides.first_size + below(bits, sides.nodes.size - sides.first_size)];
}

/// Returns no_node in place of an out-neighbour of `source`.
EDGESTEP_PORTABLE Node unless_neighbour(const Csr& graph, Index source, Node node) {
  const Node* neighbours = graph.targets.data + graph.offsets[source];
  const Index degree = graph.offsets[source + 1] - graph.offsets[source];
  const Index rank = count_at_most(neighbours, degree, node);
  return rank > 0 && neighbours[rank - 1] == node ? no_node : node;
}

/// An arc's probability times `scale`. It is never zero, however uneven the weights, since the
/// exact loss reads a zero as "no arc".
EDGESTEP_PORTABLE float scaled_probability(const Csr& graph, Index arc, float scale) {
  const float value = scale * graph.probabilities[arc];
  return value < FLT_MIN ? FLT_MIN : value;
}

}  // namespace edgestep
