// Vectors of many megabytes, whose page faults cost more than most passes over them.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

#include "base/parallel.h"
#include "base/view.h"

namespace edgestep {
namespace detail {

/// The whole pages of `page` bytes between a vector's end and what would be its end at `size`.
template <class Vector>
View<char> spare_pages(Vector& values, std::size_t size, Index page = getpagesize()) {
  char* const start = reinterpret_cast<char*>(values.data() + values.size());
  const auto bytes =
      static_cast<Index>((std::max(size, values.size()) - values.size()) * sizeof(values[0]));
  const auto address = static_cast<Index>(reinterpret_cast<std::uintptr_t>(start));
  const Index skipped = std::min(bytes, round_up(address, page) - address);
  return {start + skipped, (bytes - skipped) / page * page};
}

/// The vector works whether or not the system takes the advice.
inline void advise(View<char> pages, int advice) {
  if (!pages.empty()) madvise(pages.data, pages.size, advice);
}

}  // namespace detail

/// Resizes the vector. All the threads first ask for the new pages, many in one call.
template <class Vector>
void resize_in_parallel(Vector& values, Index size) {
  constexpr int populate_for_writing = 23;  // Headers name MADV_POPULATE_WRITE only since 2021.
  values.reserve(size);
  const View<char> pages = detail::spare_pages(values, size);
  parallel_blocks(pages.size, 1 << 18, [&](Index begin, Index end) {
    detail::advise(pages.part(begin, end - begin), populate_for_writing);
  });
  values.resize(size);
}

/// Gives back the memory beyond the vector's end, without the copy that shrink_to_fit() makes.
template <class Vector>
void release_spare(Vector& values) {
  detail::advise(detail::spare_pages(values, values.capacity()), MADV_DONTNEED);
}

// The functions below are for vectors that are used at scattered places, where ordinary pages would
// miss the TLB every time. Other vectors do without huge pages, which a virtual machine's host may
// be slow to supply.

/// Makes room for `count` more values in huge pages, and grows by doubling as push_back() would.
template <class Vector>
void make_room_scattered(Vector& values, Index count) {
  constexpr Index huge_page = Index{2} << 20;
  const Index size = std::ssize(values);
  if (size + count <= static_cast<Index>(values.capacity())) return;
  Vector larger;
  larger.reserve(size + std::max(size, count));
  detail::advise(detail::spare_pages(larger, larger.capacity(), huge_page), MADV_HUGEPAGE);
  larger.insert(larger.end(), values.begin(), values.end());
  values.swap(larger);
}

template <class Vector>
void resize_scattered(Vector& values, Index size) {
  make_room_scattered(values, size - std::ssize(values));
  resize_in_parallel(values, size);
}

}  // namespace edgestep
