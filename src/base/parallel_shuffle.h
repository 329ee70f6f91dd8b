#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "base/parallel.h"
#include "base/random.h"
#include "base/workers.h"

namespace edgestep {

/// Shuffles as a RandomSequence would that has drawn `drawn` numbers, and returns that count
/// afterwards. Only the exchanges have to be made in order, so the other threads draw their places.
template <class T>
Index shuffle_in_parallel(View<T> items, RandomStream stream, Index drawn = 0) {
  constexpr Index run = 1 << 14;
  constexpr Index ahead = 48;
  const Index draws = std::max<Index>(0, items.size - 1);
  std::vector<RowRange> runs(2 * workers_for(4));
  std::vector<std::vector<Index>> places(runs.size());
  Index first = 0;
  const auto load = [&](Index worker) {
    runs[worker] = {first, std::min(run, draws - first)};
    first += runs[worker].count;
    return runs[worker].count > 0;
  };
  const auto draw = [&](Index worker) {
    heartbeat();
    const RowRange own = runs[worker];
    places[worker].resize(own.count);
    RandomBlock block{};
    for (Index i = 0; i < own.count; ++i) {
      const Index number = drawn + own[i];
      if (i == 0 || number % 2 == 0) block = stream.block(number / 2, 0);
      places[worker][i] =
          static_cast<Index>(unit(block, number % 2) * static_cast<double>(items.size - own[i]));
    }
  };
  const auto exchange = [&](Index worker) {
    const RowRange own = runs[worker];
    const Index* const place = places[worker].data();
    for (Index i = 0; i < own.count; ++i) {
      if (i + ahead < own.count) __builtin_prefetch(&items[place[i + ahead]], 1);
      std::swap(items[draws - own[i]], items[place[i]]);
    }
  };
  run_on_workers(std::ssize(runs), {load, draw, exchange});
  return drawn + draws;
}

}  // namespace edgestep
