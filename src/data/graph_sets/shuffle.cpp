#include "data/graph_sets/shuffle.h"

#include <algorithm>
#include <numeric>

namespace edgestep {
namespace {

constexpr Index usual_cache_bytes = Index{32} << 20;
constexpr Index least_streams = 32;
constexpr Index most_streams = 1024;
// Slabs so large that the least number of streams would pass this get fewer still.
constexpr Index most_cache_bytes = Index{512} << 20;
constexpr Index least_streams_of_huge_slabs = 4;

}  // namespace

Shuffle::Shuffle(const GraphSet& set) : set_(set) {
  const GraphSet::Storage storage = set.storage();
  const Index graph_bytes = storage.all_bytes / set.size();
  // Only the slabs at a graph's two ends are shared, so small ones add little.
  if (4 * storage.slab_bytes <= graph_bytes) return;

  const Index step_bytes = std::max({storage.slab_bytes / 4, graph_bytes, Index{1}});
  const Index stream_bytes = storage.slab_bytes + 2 * step_bytes;
  const Index streams =
      std::min(std::clamp(usual_cache_bytes / stream_bytes, least_streams, most_streams),
               std::max(least_streams_of_huge_slabs, most_cache_bytes / stream_bytes));
  cache_bytes_ = streams * stream_bytes;
  // The slab in which one stream ends and the next starts is decoded twice, so few slabs are
  // better kept whole.
  if (storage.all_bytes <= 2 * cache_bytes_) {
    cache_bytes_ = storage.all_bytes;
    return;
  }
  streams_ = streams;
  windows_ = divide_up(storage.all_bytes, streams * step_bytes);
}

/// The graphs lie on a circle, each taking room for its nodes, and the streams are arcs of it. Arcs
/// of unequal lengths give a graph other batch mates in every epoch.
std::vector<Index> Shuffle::assign_windows(View<const Index> graphs, RandomSequence& random) const {
  std::vector<double> starts(streams_ + 1, static_cast<double>(streams_));
  starts[0] = 0;
  for (Index i = 1; i < streams_; ++i)
    starts[i] = static_cast<double>(i) + (random.unit() - 0.5) / 2;

  Index circle = 0;
  for (Index i = 0; i < graphs.size; ++i) circle += set_.nodes(graphs[i]) + 1;
  std::vector<Index> windows(graphs.size);
  Index before = random.below(circle);
  for (Index i = 0; i < graphs.size; ++i) {
    const double place =
        static_cast<double>(before % circle * streams_) / static_cast<double>(circle);
    const auto end = std::upper_bound(starts.begin(), starts.end() - 1, place);
    const double share = (place - end[-1]) / (end[0] - end[-1]);
    windows[i] = std::min(windows_ - 1, static_cast<Index>(share * static_cast<double>(windows_)));
    before += set_.nodes(graphs[i]) + 1;
  }
  return windows;
}

std::vector<Index> Shuffle::order(View<const Index> graphs, RandomStream stream) const {
  RandomSequence random(stream);
  std::vector<Index> order(graphs.begin(), graphs.end());
  if (streams_ == 0 || graphs.empty()) {
    random.shuffle(view_of(order));
    return order;
  }
  const std::vector<Index> windows = assign_windows(graphs, random);
  std::vector<Index> next(windows_ + 1);
  for (const Index window : windows) ++next[window + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  const std::vector<Index> starts = next;
  for (Index i = 0; i < graphs.size; ++i) order[next[windows[i]]++] = graphs[i];
  for (Index window = 0; window < windows_; ++window)
    random.shuffle(view_of(order).part(starts[window], starts[window + 1] - starts[window]));
  return order;
}

}  // namespace edgestep
