#include "data/edges/point_table.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "base/text.h"
#include "data/edges/sparse_arrays.h"
#include "data/graph_sets/stored/columns.h"
#include "edgestep/error.h"
#include "formats/arrays/array_source.h"

namespace edgestep {
namespace {

/// The squares of thousands of such values still add up to a finite float.
constexpr double largest_coordinate = 1e17;

/// Finds the arrays of a file that could be its table of vectors.
class TableFinder {
 public:
  explicit TableFinder(ArraySource& file) : file_(file) { visit("", 0); }

  std::string only_table() const {
    const std::string place = file_.path().string();
    const bool saw_all = visited_ <= most_names;
    if (saw_all && tables_.size() == 1 && sparse_.empty()) return tables_.front();
    if (tables_.empty() && !sparse_.empty()) {
      throw InputError(fmt::format(
          "{} holds only a sparse matrix, and data.points must be dense; save it as a dense table, "
          "or give it as data.edges if it is a graph",
          place));
    }
    if (tables_.empty()) {
      throw InputError(fmt::format(
          "{} has {}, but no table of numbers with the shape [points, coordinates]; join the "
          "columns into one, or name a single coordinate in data.points.dataset",
          place, quote_all(file_.members(""))));
    }
    throw InputError(
        fmt::format("{} has more than one table; set data.points.dataset to the one you mean. Its "
                    "dense tables include {}",
                    place, quote_all(tables_)));
  }

 private:
  // Links can make a file's tree endless.
  static constexpr int deepest = 8;
  static constexpr Index most_names = 500;

  void visit(const std::string& name, int depth) {
    if (depth > deepest || ++visited_ > most_names) return;
    if (is_sparse_matrix(file_, name)) return sparse_.push_back(name);
    const std::vector<std::string> members = file_.members(name);
    for (const std::string& member : members) visit(member_name(name, member), depth + 1);
    if (!members.empty() || name.empty() || file_.is_group(name)) return;
    try {
      const Array& array = file_[name];
      if (array.shape().size() == 2 && array.width() > 1 && !array.holds_text())
        tables_.push_back(name);
    } catch (const InputError&) {
      // What cannot be opened may still be a table, so it must not leave another as the only one.
      tables_.push_back(name);
    }
  }

  ArraySource& file_;
  std::vector<std::string> tables_;
  std::vector<std::string> sparse_;
  Index visited_ = 0;
};

std::string choose_table(ArraySource& file) {
  const std::vector<std::string> names = file.members("");
  if (names.size() == 1 && file.members(names.front()).empty()) return names.front();
  return TableFinder(file).only_table();
}

/// The length of a row's chosen columns, by which the cosine divides them.
double length_of(const Array& table, Index row, const double* values,
                 const std::vector<Index>& columns) {
  double square = 0;
  for (const Index column : columns) square += values[column] * values[column];
  if (square > 0) return std::sqrt(square);
  table.fail(fmt::format(
      "row {} is all zeros, so it has no cosine with any other; remove it, or set graph.metric to "
      "euclidean",
      row));
}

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

Points read_points(const PointSource& source, const Context& context) {
  const std::unique_ptr<ArraySource> opened = open_array_source(source.file, context);
  ArraySource& file = *opened;
  const Array& table = file[source.dataset.empty() ? choose_table(file) : source.dataset];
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
      if (source.metric == Metric::euclidean && std::abs(values[column]) > largest_coordinate) {
        table.fail(
            fmt::format("row {}, column {}: {:g} is too large for its distances to fit a float; "
                        "correct it if it marks a missing value, or scale the table down",
                        row, column, values[column]));
      }
    }
    const double unit =
        source.metric == Metric::cosine ? length_of(table, row, values, columns) : 1;
    for (const Index column : columns)
      points.coordinates.push_back(static_cast<float>(values[column] / unit));
    if (source.ids.empty()) points.ids.add(std::to_string(row));
  });
  if (!source.ids.empty()) read_ids(file[source.ids], rows, points.ids);
  return points;
}

}  // namespace edgestep
