// Attributes in a dense or a sparse matrix.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_map>

#include "base/text.h"
#include "data/edges/sparse_arrays.h"
#include "edgestep/error.h"
#include "embedding/attributes/attribute_file.h"

namespace edgestep {
namespace {

bool is_matrix(ArraySource& file, const std::string& name) {
  if (is_sparse_matrix(file, name)) return true;
  return file.has(name) && !file.is_group(name) && file.members(name).empty() &&
         file[name].shape().size() == 2 && !file[name].holds_text();
}

std::string choose_matrix(ArraySource& file) {
  if (is_sparse_matrix(file, "")) return "";
  const std::vector<std::string> all = file.members("");
  std::vector<std::string> matrices;
  std::ranges::copy_if(all, std::back_inserter(matrices), [&](const std::string& name) {
    return name != "ids" && (all.size() == 1 || is_matrix(file, name));
  });
  if (matrices.size() == 1) return matrices.front();
  if (std::ranges::count(matrices, "X") > 0) return "X";
  throw InputError(fmt::format("{} has {}; set data.attributes.dataset to the matrix of attributes",
                               file.path().string(), quote_all(all)));
}

void check_size(const Array& array, Index rows, Index columns) {
  if (std::min(rows, columns) > 0 && std::max(rows, columns) < std::numeric_limits<Node>::max())
    return;
  array.fail(
      fmt::format("expected from 1 to 2³¹ − 2 rows and columns, but found {} × {}", rows, columns));
}

float to_attribute(const Array& array, Index row, Index column, double value) {
  if (std::isnan(value) || std::abs(value) <= std::numeric_limits<float>::max())
    return static_cast<float>(value);
  array.fail(fmt::format(
      "row {}, column {}: {} is not a finite float; correct it, or write NaN if it is unknown", row,
      column, value));
}

SparseRows read_dense(const Array& array) {
  if (array.shape().size() > 2)
    array.fail("expected [nodes, attributes], but its shape is " + array.shape_text());
  check_size(array, array.rows(), array.width());
  SparseRows matrix{array.width()};
  for_each_row(array, [&](Index row, const double* values) {
    for (Index column = 0; column < matrix.columns; ++column) {
      if (values[column] != 0) matrix.add(column, to_attribute(array, row, column, values[column]));
    }
    matrix.end_row();
  });
  return matrix;
}

SparseRows read_sparse(ArraySource& file, const std::string& group) {
  SparseEntries entries(file, group, true);
  if (is_of_10x(file, group)) {
    std::swap(entries.rows, entries.columns);
    std::swap(entries.shape[0], entries.shape[1]);
  }
  const Array& data = entries.values;
  const Index rows = entries.shape[0];
  const Index columns = entries.shape[1];
  check_size(data, rows, columns);
  std::vector<float> values(data.rows());
  for_each_row(data, [&](Index i, const double* value) {
    const Index row = entries.rows[i];
    const Index column = entries.columns[i];
    if (std::min(row, column) < 0 || row >= rows || column >= columns) {
      data.fail(fmt::format("damaged: entry {} lies at ({}, {}), outside {} × {}", i, row, column,
                            rows, columns));
    }
    values[i] = to_attribute(data, row, column, *value);
  });
  // Each row becomes a node, so a wrong shape could otherwise take all the memory.
  if (rows > 64 * data.rows() + (1 << 20)) {
    data.fail(
        fmt::format("it claims {} but has only {}; keep the rows of the nodes, with their ids",
                    count_of(rows, "row"), count_of(data.rows(), "value")));
  }
  return SparseRows::of_entries(rows, columns, [&](const auto& emit) {
    for (std::size_t i = 0; i < values.size(); ++i)
      emit(static_cast<Node>(entries.rows[i]), static_cast<Node>(entries.columns[i]), values[i]);
  });
}

std::unordered_map<std::string_view, Node> places_of(const std::vector<std::string>& names) {
  std::unordered_map<std::string_view, Node> places;
  for (Node place = 0; const std::string& name : names) places.emplace(name, place++);
  return places;
}

/// Names that do not tell the columns apart, as genes' often fail to, count as none.
std::vector<std::string> read_column_names(const Array& array, Index columns) {
  if (array.rows() != columns || array.width() != 1) return {};
  array.require_stored();
  std::vector<std::string> names = array.read_text(0, columns);
  return places_of(names).size() == names.size() ? names : std::vector<std::string>();
}

/// Columns are matched by their names, where both matrices have any.
void follow_layout(const std::string& place, const AttributeField& earlier, AttributeFile& read) {
  const std::vector<std::string>& names = read.layout.fields.front().terms;
  if (names.empty() || earlier.terms.empty()) {
    if (read.values.columns == earlier.width) return;
    throw InputError(
        fmt::format("{} has {}, but the embeddings were trained with {}; give the same", place,
                    count_of(read.values.columns, "column"), earlier.width));
  }
  const auto places = places_of(names);
  std::vector<Node> column_of(names.size(), no_node);
  for (Node column = 0; const std::string& name : earlier.terms) {
    if (!places.contains(name)) {
      throw InputError(
          fmt::format("{} lacks the column {}, which the embeddings were trained with; add it",
                      place, quote(name)));
    }
    column_of[places.at(name)] = column++;
  }
  const SparseRows given = std::move(read.values);
  read.values = SparseRows::of_entries(given.rows(), earlier.width, [&](const auto& emit) {
    for (Node row = 0; row < given.rows(); ++row) {
      given.for_each_in(row, [&](Node column, float value) {
        if (column_of[column] != no_node) emit(row, column_of[column], value);
      });
    }
  });
}

}  // namespace

bool holds_matrix(ArraySource& file, const AttributeSource& source) {
  return !file.holds_tables() || (!source.dataset.empty() && file.has(source.dataset));
}

AttributeFile read_attribute_matrix(ArraySource& file, const AttributeSource& source,
                                    const AttributeLayout* earlier) {
  const std::string place = file.path().string();
  if (!source.columns.empty() || !source.categories.empty()) {
    throw InputError(fmt::format("{} is a matrix, and data.attributes.{} is for tables; remove it",
                                 place, source.columns.empty() ? "categories" : "columns"));
  }
  const std::string name = source.dataset.empty() ? choose_matrix(file) : source.dataset;
  const bool is_sparse = is_sparse_matrix(file, name);
  if (!is_sparse && file[name].piece_offsets() != nullptr)
    file[name].fail("its lists differ in length; give every node the same number of values");
  AttributeFile read{.values = is_sparse ? read_sparse(file, name) : read_dense(file[name])};

  auto [row_names, column_names] = find_matrix_names(file, name);
  if (is_of_10x(file, name)) std::swap(row_names, column_names);
  if (!source.id_name().empty()) row_names = source.id_name();
  for (const char* usual : {"ids", "node_ids", "id"}) {
    if (row_names.empty() && file.has(usual)) row_names = usual;
  }
  if (!row_names.empty()) read.ids = read_matrix_names(file[row_names], read.values.rows());
  AttributeField& field = read.layout.fields.emplace_back();
  field.width = read.values.columns;
  if (!column_names.empty()) field.terms = read_column_names(file[column_names], field.width);
  read.description = fmt::format("a {} matrix of {} × {}; ids {}", is_sparse ? "sparse" : "dense",
                                 read.values.rows(), field.width,
                                 row_names.empty() ? "count from 0" : "from " + quote(row_names));
  if (earlier != nullptr) follow_layout(place, earlier->fields.front(), read);
  return read;
}

}  // namespace edgestep
