#include "edge_conv/tasks/label_column.h"

#include <algorithm>

#include "base/text.h"

namespace edgestep {
namespace {

template <class ValueOf>
void write_in_blocks(Hdf5Writer& writer, const std::string& name, Index rows,
                     const ValueOf& value_of) {
  constexpr Index block_rows = Index{1} << 14;
  using T = decltype(value_of(0));
  Hdf5Writer::Appender& column = writer.create<T>(name, {rows});
  for (Index first = 0; first < rows; first += block_rows) {
    std::vector<T> block(std::min(block_rows, rows - first));
    for (Index i = 0; i < std::ssize(block); ++i) block[i] = value_of(first + i);
    column.append(block.data(), std::ssize(block));
  }
}

}  // namespace

void write_label_column(Hdf5Writer& writer, const std::string& name, Index rows, bool as_numbers,
                        const std::function<const char*(Index)>& text) {
  if (!as_numbers) return write_in_blocks(writer, name, rows, text);
  write_in_blocks(writer, name, rows,
                  [&](Index row) { return parse_number<Index>(text(row)).value(); });
}

void write_classes(Hdf5Writer& writer, const Classes& classes) {
  write_label_column(writer, "classes", classes.size(), classes.are_numbers,
                     [&](Index i) { return classes.names[i].c_str(); });
}

}  // namespace edgestep
