#pragma once

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "base/parallel.h"
#include "base/view.h"

namespace edgestep {
namespace detail {

/// Names the type of an entry: a row and its payload.
template <class Place, class... Payload>
std::tuple<Node, Payload...> entry_of(void (Place::*)(Index, Node, Payload...) const);

}  // namespace detail

inline constexpr Index entries_per_visit = 256;

/// Lets several threads update `by_row`. Each row's entries come in order, and to one thread.
///
/// `for_each_entry(emit)` calls emit(row, payload...) for every entry, the same way each time, and
/// `visit` takes a view of some, as tuples. Each task reads all the entries and keeps those of its
/// own rows: reading is cheap beside the scattered writes, and no row is shared.
template <class Entry, class T, class ForEachEntry, class Visit>
void visit_by_row(View<T> by_row, const ForEachEntry& for_each_entry, const Visit& visit) {
  parallel_blocks(by_row.size, divide_up(by_row.size, workers_for(8)), [&](Index begin, Index end) {
    std::array<Entry, entries_per_visit> kept;
    const auto visit_kept = [&](Index count) {
      for (Index i = 0; i < count; ++i) __builtin_prefetch(&by_row[std::get<0>(kept[i])], 1);
      visit(View<const Entry>{kept.data(), count});
    };
    Index count = 0;
    // No branch could predict which entries are kept. Each is written, and the next may replace it.
    for_each_entry([&](Node row, auto... payload) {
      kept[count] = {row, payload...};
      count += static_cast<std::size_t>(row - begin) < static_cast<std::size_t>(end - begin);
      if (count == entries_per_visit) visit_kept(std::exchange(count, 0));
    });
    visit_kept(count);
  });
}

/// Groups entries by row, keeping their order within a row, and fills `offsets` [rows + 1].
///
/// `for_each_entry` is as for visit_by_row(). `place(position, row, payload...)` stores an entry,
/// and must name its arguments' types.
template <class ForEachEntry, class Place>
void counting_sort(View<Index> offsets, const ForEachEntry& for_each_entry, const Place& place) {
  using Entry = decltype(detail::entry_of(&Place::operator()));
  // next[row] is first the row's size, then its start, and finally its end: offsets[row + 1].
  const View<Index> next = offsets.part(1, offsets.size - 1);
  std::fill(offsets.begin(), offsets.end(), 0);
  visit_by_row<Entry>(next, for_each_entry, [&](View<const Entry> entries) {
    for (const Entry& entry : entries) ++next[std::get<0>(entry)];
  });
  Index start = 0;
  for (Index& entry : next) start += std::exchange(entry, start);
  visit_by_row<Entry>(next, for_each_entry, [&](View<const Entry> entries) {
    std::array<Index, entries_per_visit> positions{};
    for (Index i = 0; i < entries.size; ++i) positions[i] = next[std::get<0>(entries[i])]++;
    for (Index i = 0; i < entries.size; ++i)
      std::apply([&](auto... entry) { place(positions[i], entry...); }, entries[i]);
  });
}

}  // namespace edgestep
