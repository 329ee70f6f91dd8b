#include "data/edges/point_table.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "base/text.h"
#include "data/graph_sets/stored/columns.h"
#include "formats/arrays/array_source.h"

namespace edgestep {
namespace {

void read_ids(const Array& array, Index rows, NodeIds& ids) {
  if (array.rows() != rows || array.width() != 1) {
    array.fail(fmt::format("expected an id for each of {}, but its shape is {}",
                           count_of(rows, "point"), array.shape_text()));
  }
  const auto add = [&](const std::string& id) {
    const Index row = ids.size();
    if (const Node first = ids.add(id); first < row) {
      array.fail(fmt::format("rows {} and {} both have the id {}; give each point its own", first,
                             row, quote(id)));
    }
  };
  if (array.float_bytes() == 0) {
    for (const std::string& id : array.read_text(0, rows)) add(id);
  } else {
    for (const Index id : array.read_integers()) add(std::to_string(id));
  }
}

}  // namespace

Points read_points(const PointSource& source) {
  const std::unique_ptr<ArraySource> opened = open_array_source(source.file);
  ArraySource& file = *opened;
  const Array& table = file[source.dataset];
  const Index rows = table.rows();
  if (table.shape().size() > 2 || rows < 2 || rows > std::numeric_limits<Node>::max()) {
    table.fail(
        fmt::format("expected [points, coordinates], with from 2 to 2³¹ − 1 points, but its "
                    "shape is {}",
                    table.shape_text()));
  }
  table.require_stored();
  const std::vector<Index> columns = choose_columns(table, source.coordinates);
  Points points{std::ssize(columns)};
  points.coordinates.reserve(rows * columns.size());
  for_each_row(table, [&](Index row, const double* values) {
    for (const Index column : columns) {
      if (!(std::abs(values[column]) <= std::numeric_limits<float>::max())) {
        table.fail(
            fmt::format("row {}, column {}: {} is not a finite float; correct it, or leave "
                        "the column out of graph.coordinates",
                        row, column, values[column]));
      }
      points.coordinates.push_back(static_cast<float>(values[column]));
    }
    if (source.ids.empty()) points.ids.add(std::to_string(row));
  });
  if (!source.ids.empty()) read_ids(file[source.ids], rows, points.ids);
  return points;
}

}  // namespace edgestep
