// A sparse matrix is built by packing each entry's row and column into one key, sorting the keys,
// and finding where each row starts.
#include "cuda_backend.cuh"
#include "ops/graph_steps.h"
#include "sort.cuh"
#include "thrust.cuh"

namespace edgestep::cuda {
namespace {

using Key = std::uint64_t;

/// Sorts after every real entry, to where nothing reads it.
constexpr Key unused_key = ~Key{0};

__device__ Key key_of(Index row, Index column) {
  return static_cast<Key>(row) << 32 | static_cast<Key>(column);
}
__device__ Node row_of(Key key) { return static_cast<Node>(key >> 32); }
__device__ Node column_of(Key key) { return static_cast<Node>(key & 0xFFFFFFFFU); }

struct Entries {
  Entries(Scratch& scratch, Index count)
      : keys(scratch.take<Key>(count)),
        values(scratch.take<float>(count)),
        space(take_sort_space(scratch, count, sizeof(Key) + sizeof(float))) {}

  View<Key> keys;
  View<float> values;
  View<std::byte> space;
};

void list_arcs(const Queue& queue, EdgesView edges, Entries arcs) {
  const Index count = edges.edges.size;
  for_each_index(queue, count, [=] __device__(Index i) {
    const Edge edge = edges.edges[i];
    const float weight = edges.weights.empty() ? 1.0F : edges.weights[i];
    arcs.keys[i] = key_of(edge.source, edge.target);
    arcs.values[i] = weight;
    if (edges.directed) return;
    const bool loop = edge.source == edge.target;
    arcs.keys[count + i] = loop ? unused_key : key_of(edge.target, edge.source);
    arcs.values[count + i] = weight;
  });
}

void list_reversed_arcs(const Queue& queue, Csr graph, Entries arcs) {
  for_each_index(queue, graph.targets.size, [=] __device__(Index arc) {
    const Index source = count_at_most(graph.offsets.data, graph.offsets.size, arc) - 1;
    arcs.keys[arc] = key_of(graph.targets[arc], source);
    arcs.values[arc] = graph.probabilities[arc];
  });
}

/// Fills those arrays of `matrix` that are not empty.
void compress(const Queue& queue, Entries entries, SparseMatrix matrix) {
  sort_by_key(queue, entries.keys, entries.values, entries.space);
  const View<const Key> keys = entries.keys;
  for_each_index(queue, matrix.offsets.size, [=] __device__(Index row) {
    matrix.offsets[row] = row == 0 ? 0 : count_at_most(keys.data, keys.size, key_of(row, 0) - 1);
  });
  for_each_index(queue, matrix.columns.size, [=] __device__(Index i) {
    matrix.columns[i] = column_of(keys[i]);
    if (!matrix.rows.empty()) matrix.rows[i] = row_of(keys[i]);
    if (!matrix.values.empty()) matrix.values[i] = entries.values[i];
  });
}

__global__ void __launch_bounds__(block_size, 1) weigh_arcs(Csr graph, View<const float> weights) {
  for (Index node = thread_index(); node < graph.nodes(); node += thread_count()) {
    normalise_arcs(graph, weights, node);
  }
}

}  // namespace

Index CudaBackend::build_csr_scratch_bytes(Index edges, bool directed) {
  return Scratch::bytes_for<Entries>((directed ? 1 : 2) * edges);
}

void CudaBackend::build_csr(const EdgesView& edges, const Csr& graph, Scratch scratch) {
  const Entries arcs(scratch, (edges.directed ? 1 : 2) * edges.edges.size);
  list_arcs(queue_, edges, arcs);
  compress(queue_, arcs, {.offsets = graph.offsets, .columns = graph.targets});
  if (!graph.probabilities.empty() || !graph.thresholds.empty()) {
    launch(queue_, "weigh_arcs", weigh_arcs, queue_.blocks_for(graph.nodes()), graph, arcs.values);
  }
}

Index CudaBackend::transpose_scratch_bytes(Index arcs) { return Scratch::bytes_for<Entries>(arcs); }

void CudaBackend::transpose(const Csr& graph, const SparseMatrix& transposed, Scratch scratch) {
  const Entries arcs(scratch, graph.targets.size);
  list_reversed_arcs(queue_, graph, arcs);
  compress(queue_, arcs, transposed);
}

}  // namespace edgestep::cuda
