#pragma once

#include <tbb/task_arena.h>

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "base/view.h"

namespace edgestep {

/// Groups entries by row, keeping their order within a row, and fills `offsets` [rows + 1].
///
/// `for_each_entry(emit)` calls emit(row, payload...) for every entry, the same way each time;
/// `place(position, row, payload...)` stores one. Each task reads all the entries and keeps those
/// of its own rows: reading is cheap beside the scattered writes, and no counter is shared.
template <class ForEachEntry, class Place>
void counting_sort(View<Index> offsets, const ForEachEntry& for_each_entry, const Place& place) {
  constexpr int most_tasks = 8;
  const Index rows = offsets.size - 1;
  const Index block =
      divide_up(rows, std::min(most_tasks, tbb::this_task_arena::max_concurrency()));
  const auto visit_in_parallel = [&](const auto& visit) {
    parallel_blocks(rows, block, [&](Index begin, Index end) {
      for_each_entry([&](Node row, auto... payload) {
        if (row >= begin && row < end) visit(row, payload...);
      });
    });
  };

  // next[row] is first the row's size, then its start, and finally its end: offsets[row + 1].
  const View<Index> next = offsets.part(1, rows);
  std::fill(offsets.begin(), offsets.end(), 0);
  visit_in_parallel([&](Node row, auto...) { ++next[row]; });
  Index start = 0;
  for (Index& entry : next) start += std::exchange(entry, start);
  visit_in_parallel([&](Node row, auto... payload) { place(next[row]++, row, payload...); });
}

}  // namespace edgestep
