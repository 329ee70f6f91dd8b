// A worker adds a query's arcs into a sum for every node, and lists the nodes that it reaches, so
// that selecting from the sums and clearing them cost no more than the arcs did.
#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <bit>

#include "backend/cpu/cpu_backend.h"
#include "base/parallel.h"

namespace edgestep {
namespace {

/// The sums and the lists of reached nodes, with a row for each worker. The lists have a place to
/// spare, for writes that are not counted.
struct WorkerSums {
  WorkerSums(Scratch& scratch, Index nodes, Index queries)
      : sums(scratch.take<float>(workers_for(queries), round_up(nodes, row_alignment))),
        reached(scratch.take<Node>(sums.rows, sums.columns + row_alignment)),
        keys(scratch.take<RankKey>(sums.rows, sums.columns + row_alignment)) {}

  Matrix<float> sums;
  Matrix<Node> reached;
  Matrix<RankKey> keys;
};

/// Adds a query's arcs into the sums, and returns how many nodes it has listed in `reached`. The
/// step is a copy, so that the compiler knows that no sum can change it.
Index add_arcs(const WalkStep step, const SparseLists& from, Index query, float* sums,
               Node* reached) {
  const SparseLists& arcs = step.arcs;
  const Index last = from.offsets[query + 1] - 1;
  Index count = 0;
  for (Index at = from.offsets[query]; at <= last; ++at) {
    __builtin_prefetch(&arcs.offsets[from.columns[std::min(at + 4, last)]]);
    // Most lists end before the processor's own prefetching has caught up with them.
    const Node soon = from.columns[std::min(at + 2, last)];
    const Index soon_end = std::min(arcs.offsets[soon + 1], arcs.offsets[soon] + 128);
    for (Index arc = arcs.offsets[soon]; arc < soon_end; arc += row_alignment) {
      __builtin_prefetch(&arcs.columns[arc]);
      __builtin_prefetch(&arcs.values[arc]);
    }

    const Node node = from.columns[at];
    const float amount = from.values[at];
    for (Index arc = arcs.offsets[node], end = step.end_of(node); arc < end; ++arc) {
      const Node target = arcs.columns[arc];
      const float sum = sums[target];
      reached[count] = target;
      count += std::bit_cast<std::uint32_t>(sum) == 0 ? 1 : 0;  // A branch would often be missed.
      sums[target] = sum + step.carried(amount, arc);
    }
  }
  return count;
}

/// Leaves at least the `wanted` best keys at the front, and returns how many. A histogram of the
/// exponents and two more bits rules out most keys, for less than it takes to sort them.
Index keep_promising(View<RankKey> keys, Index wanted) {
  if (keys.size <= wanted) return keys.size;
  constexpr int shift = 53;
  std::array<std::int32_t, std::size_t{1} << (63 - shift)> counts{};
  for (const RankKey key : keys) ++counts[key >> shift];
  RankKey bins = 0;
  for (Index enough = 0; enough < wanted; ++bins) enough += counts[bins];
  Index kept = 0;
  for (const RankKey key : keys) {
    keys[kept] = key;
    kept += key >> shift < bins ? 1 : 0;
  }
  return kept;
}

}  // namespace

Index CpuBackend::propagate_scratch_bytes(Index nodes, Index queries, Index /*total_reach*/) {
  return Scratch::bytes_for<WorkerSums>(nodes, queries);
}

void CpuBackend::propagate(const WalkStep& step, const StepLists& lists, Scratch scratch) {
  const WorkerSums memory(scratch, lists.nodes, lists.queries());
  // By rows, so that a single query wakes no other thread.
  parallel_each(memory.sums.rows, 1, [&](Index worker) {
    std::fill_n(memory.sums.row(worker), memory.sums.columns, 0.0F);
  });
  parallel_workers(lists.queries(), [&](Index worker, Index query) {
    thread_local const hwy::Sorter sort;
    float* const sums = memory.sums.row(worker);
    Node* const reached = memory.reached.row(worker);
    RankKey* const keys = memory.keys.row(worker);
    Index count = 0;
    for (const Node node : View<Node>{reached, add_arcs(step, lists.from, query, sums, reached)}) {
      keys[count++] = step.key_of(node, sums[node]);
      sums[node] = 0;
    }
    const Rankings to = lists.to(query);
    count = keep_promising({keys, count}, to.nodes.columns);
    sort(keys, count, hwy::SortAscending());
    for (Index rank = 0; rank < to.nodes.columns; ++rank)
      write_rank(to, 0, rank, rank < count ? keys[rank] : no_rank);
  });
}

}  // namespace edgestep
