#include "data/graph_sets/stored/columns.h"

#include <fmt/format.h>

#include <algorithm>

namespace edgestep {

std::vector<Index> resolve(const ColumnChoice& choice, Index width) {
  const auto from_start = [&](Index column) { return column < 0 ? column + width : column; };
  std::vector<Index> columns = choice.listed;
  std::transform(columns.begin(), columns.end(), columns.begin(), from_start);
  if (columns.empty()) {
    const Index end = from_start(choice.end.value_or(width));
    const Index first = from_start(choice.first.value_or(0));
    if (first < 0 || end > width) return {};
    for (Index column = first; column < end; ++column) columns.push_back(column);
  }
  const auto outside = [&](Index column) { return column < 0 || column >= width; };
  return std::any_of(columns.begin(), columns.end(), outside) ? std::vector<Index>() : columns;
}

std::vector<Index> choose_columns(const Array& array, const ColumnChoice& choice,
                                  Index dimensions) {
  constexpr Index widest = Index{1} << 20;
  const Index width = array.width(dimensions);
  if (width > widest) {
    array.fail(fmt::format("its shape {} gives over {} columns", array.shape_text(), widest));
  }
  std::vector<Index> columns = resolve(choice, width);
  if (columns.empty()) {
    array.fail(fmt::format("its shape is {}, so `columns` must choose among {}, numbered from 0",
                           array.shape_text(), width));
  }
  return columns;
}

Index choose_column(const Array& array, const ColumnChoice& choice, Index dimensions) {
  const std::vector<Index> columns = choose_columns(array, choice, dimensions);
  if (columns.size() > 1) {
    array.fail(fmt::format(
        "expected one column, but there are {}; choose one, as in {{dataset: NAME, columns: 0}}",
        columns.size()));
  }
  return columns.front();
}

}  // namespace edgestep
