#include "edge_conv/train/feed.h"

#include <utility>

#include "edge_conv/train/shares.h"

namespace edgestep {
namespace {

View<const Index> take_first(View<const Index>& graphs, Index count) {
  return std::exchange(graphs, graphs.part(count, graphs.size - count)).part(0, count);
}

}  // namespace

Feed::Feed(Backend& backend, const GraphSet& set, const MicroBatching& batching,
           View<const Index> graphs, Rounds rounds, Checksums* checksums)
    : backend_(backend),
      set_(set),
      batching_(batching),
      rounds_(std::move(rounds)),
      checksums_(checksums),
      later_rounds_(graphs),
      slots_(ReadAhead::slots_for(batching.readers)),
      ahead_(batching.readers, {[this](Index slot) { return choose(slots_[slot]); },
                                [this](Index slot) { prepare(slots_[slot]); }}) {}

bool Feed::choose(Slot& slot) {
  if (own_share_.empty()) {
    if (later_rounds_.empty()) return false;
    round_ = take_first(later_rounds_, MicroBatching{rounds_.most}.next_size(set_, later_rounds_));
    const RowRange own = balanced_share(backend_.ranks(), round_, [&](Index graph) {
      return rounds_.augmentation.kept_nodes(set_.nodes(graph));
    });
    own_share_ = round_.part(own.first, own.count);
  }
  slot.round = round_;
  slot.graphs = take_first(own_share_,
                           rounds_.whole ? own_share_.size : batching_.next_size(set_, own_share_));
  slot.ends_round = own_share_.empty();
  return true;
}

void Feed::prepare(Slot& slot) const {
  const StageRange range(backend_, Stage::read);
  set_.read(slot.graphs, slot.batch);
  if (checksums_ != nullptr) checksums_->compute(slot.batch, slot.checksums);
}

Feed::Slot* Feed::await() {
  // A CPU that reads for itself is not waiting. Any other device's first wait is always timed, so
  // that the summary has a figure.
  std::optional<StageRange> starved;
  if ((!std::exchange(has_waited_, true) || !ahead_.is_ready()) &&
      (batching_.readers > 0 || !backend_.is_host())) {
    starved.emplace(backend_, Stage::starved);
  }
  const std::optional<Index> slot = ahead_.next();
  return slot ? &slots_[*slot] : nullptr;
}

View<const Index> Feed::next_round() {
  const Slot* first = await();
  is_in_round_ = first != nullptr;
  return is_in_round_ ? first->round : View<const Index>();
}

bool Feed::take(GraphBatch& batch) {
  if (!is_in_round_) return false;
  Slot& slot = *await();
  if (checksums_ != nullptr) checksums_->confirm(slot.batch.graphs, slot.checksums);
  std::swap(batch, slot.batch);
  is_in_round_ = !slot.ends_round;
  ahead_.release();
  // A whole batch runs even if this rank has none of it, for its batch norms join the others'.
  return batch.size() > 0 || rounds_.whole;
}

}  // namespace edgestep
