#include "io/array.h"

#include <fmt/format.h>

#include <numeric>

#include "edgestep/error.h"

namespace edgestep {

Array::Array(std::string place, std::vector<Index> shape)
    : place_(std::move(place)), shape_(std::move(shape)) {
  if (shape_.empty()) fail("expected an array, but found a single value");
}

Index Array::width(Index dimensions) const {
  return std::accumulate(shape_.begin() + dimensions, shape_.end(), Index{1}, std::multiplies<>());
}

std::string Array::shape_text() const { return fmt::format("[{}]", fmt::join(shape_, ", ")); }

void Array::fail(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", place_, cause));
}

NumberTable Array::read_all() const {
  NumberTable table{shape_};
  read(0, rows(), table.values);
  return table;
}

std::vector<Index> Array::read_integers() const {
  if (width() != 1) fail("expected a list of whole numbers, but its shape is " + shape_text());
  std::vector<Index> integers;
  integers.reserve(rows() + 1);  // Offsets may gain a closing entry.
  for_each_row(*this, [&](Index row, const double* value) {
    if (!is_exact_integer(*value)) {
      fail(fmt::format("expected whole numbers, but entry {} is {}", row, *value));
    }
    integers.push_back(static_cast<Index>(*value));
  });
  return integers;
}

void MemoryArray::read(Index first, Index count, std::vector<double>& values, int axis) const {
  const Index unit = width(axis + 1);
  values.clear();
  for (Index row = 0; row < (axis == 0 ? 1 : rows()); ++row) {
    const auto start = values_.begin() + row * width() + first * unit;
    values.insert(values.end(), start, start + count * unit);
  }
}

}  // namespace edgestep
