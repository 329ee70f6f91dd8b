#include "data/graph_sets/stored/looked_up_array.h"

#include <algorithm>

namespace edgestep {

LookedUpArray::LookedUpArray(Matrix<const double> table, const Array& rows, Index dimensions,
                             Index column)
    : Array(rows.place() + ": its look-up table", {}),
      table_(table),
      rows_(rows),
      stride_(rows.width(dimensions)),
      column_(column) {
  std::vector<Index> shape(rows.shape().begin(), rows.shape().begin() + dimensions);
  shape.push_back(table.columns);
  set_shape(std::move(shape));
}

void LookedUpArray::read_into(Index first, Index count, Numbers values, int /*axis*/) const {
  std::vector<Index> rows;
  rows_.read(first, count, rows);
  std::vector<double> found(count * width(), NAN);
  for (Index node = 0; node < std::ssize(rows) / stride_; ++node) {
    if (const Index row = rows[node * stride_ + column_]; row >= 0 && row < table_.rows)
      std::copy_n(table_.row(row), table_.columns, &found[node * table_.columns]);
  }
  format().decode(bytes_of(view_of(found)), values);
}

}  // namespace edgestep
