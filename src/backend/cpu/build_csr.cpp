#include "backend/cpu/cpu_backend.h"
#include "base/counting_sort.h"
#include "ops/graph_steps.h"

namespace edgestep {

Index CpuBackend::build_csr_scratch_bytes(Index edges, bool directed) {
  return round_up((directed ? 1 : 2) * edges * Index{sizeof(float)}, Scratch::alignment);
}

void CpuBackend::build_csr(const EdgesView& edges, const Csr& graph, Scratch scratch) {
  const auto weights = scratch.take<float>(edges.weights.empty() ? 0 : graph.targets.size);
  // Because the edges are sorted, each node meets its neighbours in increasing order.
  counting_sort(
      graph.offsets,
      [&](const auto& emit) {
        for (Index i = 0; i < edges.edges.size; ++i) {
          const Edge edge = edges.edges[i];
          emit(edge.source, edge.target, i);
          if (!edges.directed && edge.source != edge.target) emit(edge.target, edge.source, i);
        }
      },
      [&](Index arc, Node /*source*/, Node target, Index edge) {
        graph.targets[arc] = target;
        if (!weights.empty()) weights[arc] = edges.weights[edge];
      });
  if (graph.probabilities.empty() && graph.thresholds.empty()) return;
  parallel_each(graph.nodes(), 1024, [&](Index node) { normalise_arcs(graph, weights, node); });
}

void CpuBackend::transpose(const Csr& graph, const SparseMatrix& transposed, Scratch /*scratch*/) {
  counting_sort(
      transposed.offsets,
      [&](const auto& emit) {
        for (Node source = 0; source < graph.nodes(); ++source) {
          for (Index arc = graph.offsets[source]; arc < graph.offsets[source + 1]; ++arc) {
            emit(graph.targets[arc], source, arc);
          }
        }
      },
      [&](Index entry, Node row, Node column, Index arc) {
        transposed.rows[entry] = row;
        transposed.columns[entry] = column;
        transposed.values[entry] = graph.probabilities[arc];
      });
}

}  // namespace edgestep
