#pragma once

#include <algorithm>

#include "ops/embedding/loss_operations.h"

namespace edgestep {

/// A pair, with the derivative of the loss by its score.
struct ScoredPair {
  Node source;  ///< a row of Tables::left
  Node target;
  float coefficient;
};

/// Carries scored pairs from the tasks that own their sources (chunks) to the tasks that own their
/// targets (bins). Each chunk groups its own pairs by bin. A bin then reads the chunks in order, so
/// every target gets its pairs in their original order, with no global sort and no atomic.
struct PairBins {
  static constexpr Index most_chunks = 256;

  PairBins(Scratch& scratch, const PairCounts& counts)
      : pairs_per_chunk(std::max<Index>(4096, divide_up(counts.pairs, most_chunks))),
        chunks(divide_up(counts.pairs, pairs_per_chunk)) {
    // There are at most 128 bins, unless their gradient rows would then overflow a second-level
    // cache.
    constexpr Index floats_per_bin = Index{64} << 10;
    static_assert(floats_per_bin / row_alignment <= TargetBlock::alignment,
                  "a block has whole bins");
    while (counts.nodes >> shift >= 128 && (2 * counts.width) << shift <= floats_per_bin) ++shift;
    bins = divide_up(counts.nodes, Index{1} << shift);
    // There is room for the most chunks, so that fewer pairs never need more memory.
    offsets = scratch.take<Index>(most_chunks, round_up(bins + 1, 8));
    pairs = scratch.take<ScoredPair>(counts.pairs);
  }

  View<const ScoredPair> pairs_of(Index chunk, Index bin) const {
    return pairs.part(offsets(chunk, bin), offsets(chunk, bin + 1) - offsets(chunk, bin));
  }

  Index pairs_per_chunk;
  Index chunks;
  int shift = 7;  ///< a target's bin is target >> shift
  Index bins = 0;
  Matrix<Index> offsets;  ///< [chunks, bins + 1], into `pairs`
  View<ScoredPair> pairs;
};

}  // namespace edgestep
