// Each pair (u, v) gets a coefficient c, the derivative of its loss by its score. Then
//
//   left gradient[u] = Σ c · right[v]        right gradient[v] = Σ c · left[u]
//
// The pairs are written in the order of their sources for the first sum, and sorted by target for
// the second.
#include "cuda_backend.cuh"
#include "embedding/logistic.cuh"
#include "embedding/sum_segments.cuh"
#include "ops/embedding/graph_steps.h"

namespace edgestep::cuda {
namespace {

/// With a wide pack each, this many lanes cover row_alignment columns.
constexpr int lanes_per_pair = row_alignment / wide;

struct ScoredPairs {
  ScoredPairs(Scratch& scratch, const PairCounts& counts)
      : targets(scratch.take<std::uint32_t>(counts.pairs)),
        sources(scratch.take<WeightedRow>(counts.pairs)),
        losses(scratch.take<float>(counts.pairs)),
        target_offsets(scratch.take<Index>(counts.nodes + 1)),
        span_sums(take_span_sums(scratch, counts.pairs, counts.width)),
        sort_space(
            take_sort_space(scratch, counts.pairs, sizeof(std::uint32_t) + sizeof(WeightedRow))) {}

  View<std::uint32_t> targets;  ///< unsigned, so that no_node sorts last
  View<WeightedRow> sources;    ///< each pair's source, with its coefficient
  View<float> losses;           ///< hop by hop, then the negatives
  View<Index> target_offsets;   ///< the offsets of one block of targets at a time
  Matrix<float> span_sums;
  View<std::byte> sort_space;
};

struct Pair {
  Node source;  ///< a row of Tables::left
  Node target;
  float sign;        ///< −1 for a walk's pair, 1 for a negative
  float weight;      ///< the pair's weight in its term
  float share;       ///< that term's share of the loss
  Index position;    ///< the pair's position in the order of the sources
  Index loss_index;  ///< the pair's position in ScoredPairs::losses
};

/// `index` counts through the visited nodes, then through the negatives.
__device__ Pair find_pair(const Pairs& pairs, View<const float> attention, Index index) {
  if (index < pairs.visited.size()) {
    const Index walk = index / pairs.visited.columns;
    const Index hop = index % pairs.visited.columns;
    const Node source = pairs.starts[walk];
    const Index row = (source - pairs.sources.first) / pairs.sources.step;
    return {static_cast<Node>(row),
            pairs.visited.data[index],
            -1,
            pairs.walk_weights[source],
            attention[hop],
            index + row * pairs.negatives.columns,
            hop * pairs.visited.rows + walk};
  }
  const Index negative = index - pairs.visited.size();
  const Index row = negative / pairs.negatives.columns;
  return {static_cast<Node>(row),
          pairs.negatives.data[negative],
          1,
          pairs.negative_weights[pairs.sources[row]],
          1,
          negative + pairs.walk_offsets[row + 1] * pairs.visited.columns,
          index};
}

__global__ void __launch_bounds__(block_size)
    score_pairs(Pairs pairs, Tables tables, ScoredPairs scored) {
  // Whole warps run the loop, because all their lanes shuffle.
  const Index items = round_up(pairs.size() * lanes_per_pair, warp_size);
  for (Index item = thread_index(); item < items; item += thread_count()) {
    const Index index = item / lanes_per_pair;
    const Index lane = item % lanes_per_pair;
    const bool exists = index < pairs.size();
    const Pair pair = find_pair(pairs, tables.attention, exists ? index : 0);

    float score = 0;
    for (Index column = lane * wide; pair.target != no_node && column < tables.left.columns;
         column += row_alignment) {
      const Wide left = load(tables.left, pair.source, column);
      const Wide right = load(tables.right, pair.target, column);
      for (int i = 0; i < wide; ++i) score += left[i] * right[i];
    }
    const float z = pair.sign * reduce_lanes<lanes_per_pair>(score);
    if (!exists || lane != 0) continue;
    const float weight = pair.target != no_node ? pair.weight : 0;
    scored.targets[pair.position] = static_cast<std::uint32_t>(pair.target);
    scored.sources[pair.position] = {pair.source, pair.sign * pair.share * weight * sigmoid(z)};
    scored.losses[pair.loss_index] = weight * softplus(z);
  }
}

__global__ void __launch_bounds__(block_size)
    find_targets(View<const std::uint32_t> sorted, TargetBlock block, View<Index> offsets) {
  for (Index row = thread_index(); row < block.touched.size; row += thread_count()) {
    const auto key = static_cast<std::uint32_t>(block.first + row);
    const Index end = count_at_most(sorted.data, sorted.size, key);
    if (row == 0) offsets[0] = key == 0 ? 0 : count_at_most(sorted.data, sorted.size, key - 1);
    offsets[row + 1] = end;
    block.touched[row] = end > 0 && sorted[end - 1] == key ? 1 : 0;
  }
}

struct PairTerms {
  View<const float> losses;
  Index walks;
  Index hops;

  __device__ Index count(Index term) const {
    return term < hops ? walks : losses.size - hops * walks;
  }
  __device__ float operator()(Index term, Index i) const { return losses[term * walks + i]; }
};

struct BySource {
  static constexpr bool writes_empty = false;

  Pairs pairs;
  ScoredPairs scored;

  __device__ Index begin(Index row) const { return pairs.before(row); }
  __device__ bool same_segment(Index a, Index b) const {
    return scored.sources[a].row == scored.sources[b].row;
  }
  __device__ WeightedRow operator[](Index i) const {
    return {static_cast<Node>(scored.targets[i]), scored.sources[i].weight};
  }
};

struct ByTarget {
  static constexpr bool writes_empty = false;

  ScoredPairs scored;

  __device__ Index begin(Index row) const { return scored.target_offsets[row]; }
  __device__ bool same_segment(Index a, Index b) const {
    return scored.targets[a] == scored.targets[b] &&
           static_cast<Node>(scored.targets[a]) != no_node;
  }
  __device__ WeightedRow operator[](Index i) const { return scored.sources[i]; }
};

}  // namespace

Index CudaBackend::pair_gradients_scratch_bytes(const PairCounts& counts) {
  return Scratch::bytes_for<ScoredPairs>(counts);
}

void CudaBackend::source_gradients(const Pairs& pairs, const Tables& tables, Matrix<float> gradient,
                                   View<double> terms, Scratch scratch) {
  const ScoredPairs scored(scratch, pairs.counts(tables));
  launch(queue_, "score_pairs", score_pairs, queue_.blocks_for(pairs.size() * lanes_per_pair),
         pairs, tables, scored);
  summation_.add(terms, PairTerms{scored.losses, pairs.visited.rows, pairs.visited.columns},
                 std::max(pairs.visited.rows, pairs.negatives.size()));
  tables.right.visit([&](auto right) {
    sum_segments<wide>(queue_, BySource{pairs, scored}, right, scored.span_sums, gradient);
  });

  sort_by_key(queue_, scored.targets, scored.sources, scored.sort_space);
  tables.left.visit(
      [&](auto left) { launch_spans<wide>(queue_, ByTarget{scored}, left, scored.span_sums); });
}

void CudaBackend::target_gradients(const PairCounts& counts, ConstMixed left,
                                   const TargetBlock& block, Scratch scratch) {
  const ScoredPairs scored(scratch, counts);
  launch(queue_, "find_targets", find_targets, queue_.blocks_for(block.touched.size),
         scored.targets, block, scored.target_offsets);
  left.visit([&](auto rows) {
    launch_rows<wide>(queue_, ByTarget{scored}, rows, scored.span_sums, block.gradient);
  });
}

}  // namespace edgestep::cuda
