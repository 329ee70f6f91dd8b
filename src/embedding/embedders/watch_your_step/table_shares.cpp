#include "embedding/embedders/watch_your_step/table_shares.h"

#include <algorithm>

namespace edgestep {

TableShares::TableShares(Backend& backend, MemoryPlan& plan, Slicing slicing, Index width,
                         Precision precision, bool may_split)
    : backend_(backend),
      slicing_(slicing),
      ranks_(may_split ? backend.ranks().size() : 1),
      rank_(may_split ? backend.ranks().place().rank : 0),
      sources_each_(divide_up(slicing[0].count, ranks_)),
      strip_width_(width) {
  if (ranks_ == 1) return;
  // A strip of all the rows takes about the room of a slice's whole rows.
  strip_width_ = std::max<Index>(1, width / slicing.slices / row_alignment) * row_alignment;
  gathered_ = plan.reserve("exchange", padded_sources(),
                           std::max(width, slicing.slices * strip_width_), precision);
}

void TableShares::start() { backend_.zero(gathered_.bytes.view()); }

RowShare TableShares::left() const {
  const Index first = std::min(slicing_.nodes, rank_ * most_rows());
  return {{first, std::min(most_rows(), slicing_.nodes - first)}, slicing_.nodes, ranks_ > 1};
}

RowShare TableShares::right() const {
  return {
      {rank_, (slicing_.nodes + ranks_ - 1 - rank_) / ranks_, ranks_}, slicing_.nodes, ranks_ > 1};
}

RowRange TableShares::own_sources(Index slice) const {
  const Index count =
      std::clamp<Index>(slicing_[slice].count - rank_ * sources_each_, 0, sources_each_);
  return {slice, count, slicing_.slices};
}

ConstMixed TableShares::gather(ConstMixed own, Index each) {
  if (ranks_ == 1) return own;
  const Mixed all = gathered_.matrix().reshaped(ranks_ * each, own.columns);
  backend_.copy(own, all.with_rows({rank_ * each, own.rows}));
  backend_.all_gather({all.data, all.size() * bytes_of(all.precision)});
  return all;
}

ConstMixed TableShares::gather_sources(ConstMixed own_left, Index slice) {
  return gather(own_left.with_rows(own_sources(slice)), sources_each_).top(slicing_[slice].count);
}

void TableShares::for_each_strip(ConstMixed own_left,
                                 const std::function<void(ConstMixed, Index)>& visit) {
  for (Index first = 0; first < own_left.columns; first += strip_width_) {
    const Index columns = std::min(strip_width_, own_left.columns - first);
    visit(gather(own_left.with_columns(first, columns), most_rows()).top(slicing_.nodes), first);
  }
}

Matrix<float> TableShares::sum(Matrix<float> gradient, View<double> terms, Index slice) {
  if (ranks_ > 1) {
    backend_.all_reduce(terms);
    backend_.reduce_scatter({gradient.data, gradient.size()});
  }
  return gradient.with_rows({rank_ * sources_each_, own_sources(slice).count});
}

}  // namespace edgestep
