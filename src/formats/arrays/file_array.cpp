#include "formats/arrays/file_array.h"

#include <algorithm>
#include <iterator>

namespace edgestep {

template <class Visit>
void FileArray::visit_bytes(Index first, Index count, int axis, const Visit& visit) const {
  constexpr Index piece_bytes = 1 << 18;  // A piece is decoded while it is in the cache.
  const Index unit = width(axis + 1) * format_.bytes;
  std::string piece;
  for (Index row = 0; row < (axis == 0 ? 1 : rows()); ++row) {
    const Index start = address_ + row * width() * format_.bytes + first * unit;
    for (Index done = 0; done < count * unit; done += piece_bytes) {
      piece.resize(std::min(piece_bytes, count * unit - done));
      file_.read(start + done, view_of(piece));
      visit(piece);
    }
  }
  file_.require_unchanged();
}

void FileArray::read_into(Index first, Index count, Numbers values, int axis) const {
  visit_bytes(first, count, axis, [&](std::string_view bytes) {
    format_.decode(bytes, values);
    values = values + std::ssize(bytes) / format_.bytes;
  });
}

std::vector<std::string> FileArray::read_text(Index first, Index count, int axis) const {
  if (!format_.is_integer()) return Array::read_text(first, count, axis);
  std::vector<std::string> texts;
  visit_bytes(first, count, axis, [&](std::string_view bytes) {
    std::ranges::move(format_.spell(bytes), std::back_inserter(texts));
  });
  return texts;
}

}  // namespace edgestep
