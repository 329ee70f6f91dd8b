// Searching text eight bytes at a time. Lines and fields are too short to repay a call of memchr.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace edgestep {

// A marker takes eight bytes as a little-endian word, and sets the top bit of the first that it
// looks for. A borrow may also mark later bytes, which the search never reads.

constexpr std::uint64_t in_each_byte(unsigned char byte) { return 0x0101010101010101U * byte; }

constexpr std::uint64_t mark_equal(std::uint64_t word, char byte) {
  word ^= in_each_byte(byte);
  return (word - in_each_byte(1)) & ~word & in_each_byte(0x80);
}

/// Marks a byte that is at most `highest`, or is not ASCII.
constexpr std::uint64_t mark_low_or_beyond_ascii(std::uint64_t word, unsigned char highest) {
  return ((word - in_each_byte(highest) - in_each_byte(1)) | word) & in_each_byte(0x80);
}

/// The place of the first marked byte from `from` on, or else the text's size.
template <class Marker>
[[gnu::always_inline]] inline std::size_t find_marked(std::string_view text, std::size_t from,
                                                      const Marker& mark) {
  std::uint64_t word = 0;
  for (; from + sizeof(word) <= text.size(); from += sizeof(word)) {
    std::memcpy(&word, text.data() + from, sizeof(word));
    if (const std::uint64_t marks = mark(word)) return from + std::countr_zero(marks) / 8;
  }
  if (from >= text.size()) return text.size();
  if (text.size() < sizeof(word)) {
    for (std::size_t at = text.size(); at > from; --at)
      word = word << 8 | static_cast<unsigned char>(text[at - 1]);
  } else {
    std::memcpy(&word, text.data() + text.size() - sizeof(word), sizeof(word));
    word >>= 8 * (from + sizeof(word) - text.size());
  }
  return std::min(text.size(), from + std::countr_zero(mark(word)) / 8);
}

}  // namespace edgestep
