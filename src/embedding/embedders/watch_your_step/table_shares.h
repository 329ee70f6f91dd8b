// How the ranks share out the rows of the two tables.
//
// A rank scores the pairs whose targets it holds, so the right table never moves. A step gathers
// the left rows of its sources on every rank, and sums their gradients on the ranks that hold them.
// The steps are thus the same on any number of ranks, and only the order of some sums differs.
#pragma once

#include <functional>

#include "ops/backend.h"
#include "runtime/row_share.h"

namespace edgestep {

/// A step takes one slice of the sources. Slices interleave, because neighbours in a file's order
/// tend to be neighbours in the graph.
struct Slicing {
  Index nodes = 0;
  Index slices = 1;

  RowRange operator[](Index slice) const {
    return {slice, divide_up(nodes - slice, slices), slices};
  }
};

class TableShares {
 public:
  /// Unless `may_split`, every rank holds both tables whole.
  TableShares(Backend& backend, MemoryPlan& plan, Slicing slicing, Index width, Precision precision,
              bool may_split);
  void start();

  /// Consecutive rows, which are thus an equal part of every slice.
  RowShare left() const;
  /// Interleaved rows, because popular targets tend to come together in a file.
  RowShare right() const;
  /// The most rows that a rank holds of either table.
  Index most_rows() const { return std::min(slicing_.nodes, sources_each_ * slicing_.slices); }
  /// The most sources in a step, with the padding that makes the ranks' parts equal.
  Index padded_sources() const { return sources_each_ * ranks_; }
  /// Where the sources of a slice lie among this rank's left rows.
  RowRange own_sources(Index slice) const;

  /// Returns the left rows of all the slice's sources, given this rank's left table.
  ConstMixed gather_sources(ConstMixed own_left, Index slice);
  /// Calls visit(strip, its first column) for strips of the whole left table.
  void for_each_strip(ConstMixed own_left, const std::function<void(ConstMixed, Index)>& visit);

  /// Sums the ranks' loss terms, and their `gradient` [padded_sources, width]. Returns the
  /// gradient of own_sources().
  Matrix<float> sum(Matrix<float> gradient, View<double> terms, Index slice);

 private:
  /// Returns the rows of all the ranks, each of which has room for `each`.
  ConstMixed gather(ConstMixed own, Index each);

  Backend& backend_;
  Slicing slicing_;
  Index ranks_;
  Index rank_;
  Index sources_each_;
  Index strip_width_;
  MixedBuffer gathered_;
};

}  // namespace edgestep
