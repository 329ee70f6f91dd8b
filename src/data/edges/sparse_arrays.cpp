#include "data/edges/sparse_arrays.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "data/edges/adjacency.h"
#include "formats/input_file.h"

namespace edgestep {
namespace {

/// The first of these members of the group that exists; empty if none does.
std::string first_of(const ArraySource& file, const std::string& group,
                     std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (file.has(member_name(group, name))) return member_name(group, name);
  }
  return "";
}

std::string layout_name(const ArraySource& file, const std::string& group) {
  return first_of(file, group, {"encoding-type", "h5sparse_format", "format"});
}

bool has_all(const ArraySource& file, const std::string& group,
             std::initializer_list<const char*> names) {
  return std::ranges::all_of(names,
                             [&](const char* name) { return file.has(member_name(group, name)); });
}

/// MATLAB 7.3 stores compressed columns under names of its own, and the rows' count as an
/// attribute.
bool is_of_matlab(const ArraySource& file, const std::string& group) {
  return has_all(file, group, {"jc", "MATLAB_sparse"});
}

std::string only_text(const Array& array) {
  if (array.rows() != 1 || array.width() != 1)
    array.fail("expected one text, but its shape is " + array.shape_text());
  return array.read_text(0, 1).front();
}

/// AnnData names the rows in `obs` and the columns in `var`, where an attribute says which array
/// is the index. Before version 0.7 each was a compound array, whose first field is the index.
std::string anndata_index(ArraySource& file, const std::string& table) {
  const std::vector<std::string> members = file.members(table);
  if (members.empty()) return "";
  if (!file.is_group(table)) return member_name(table, members.front());
  const std::string column = only_text(*file.attribute(table, "_index"));
  return first_of(file, table, {column.c_str(), (column + "/values").c_str()});
}

/// Each entry's row, for CSR, or its column, for CSC.
std::vector<Index> expand_offsets(const Array& array, Index lines, Index entries) {
  const std::vector<Index> offsets = array.read_integers();
  if (std::ssize(offsets) != lines + 1 || offsets.front() != 0 || offsets.back() != entries ||
      !std::is_sorted(offsets.begin(), offsets.end())) {
    array.fail(fmt::format("damaged: expected {} that rise from 0 to {}",
                           count_of(lines + 1, "offset"), entries));
  }
  std::vector<Index> line_of;
  line_of.reserve(entries);
  for (Index line = 0; line < lines; ++line) line_of.resize(offsets[line + 1], line);
  return line_of;
}

std::vector<Index> matlab_shape(ArraySource& file, const std::string& group) {
  const std::vector<Index> rows = file[member_name(group, "MATLAB_sparse")].read_integers();
  return {rows.empty() ? -1 : rows.front(), file[member_name(group, "jc")].rows() - 1};
}

}  // namespace

bool is_sparse_matrix(const ArraySource& file, const std::string& group) {
  return !file.holds_tables() && file.has(member_name(group, "data")) &&
         (has_all(file, group, {"indices", "indptr"}) || is_of_matlab(file, group) ||
          (!layout_name(file, group).empty() &&
           !first_of(file, group, {"shape", "h5sparse_shape"}).empty()));
}

bool is_of_10x(const ArraySource& file, const std::string& group) {
  return layout_name(file, group).empty() && has_all(file, group, {"barcodes", "indptr"});
}

SparseEntries::SparseEntries(ArraySource& file, const std::string& group, bool may_be_oblong)
    : values(file[member_name(group, "data")]) {
  read_places(file, group, may_be_oblong);
  const Index count = std::ssize(rows);
  if (values.width() != 1 || values.rows() != count || std::ssize(columns) != count) {
    values.fail(fmt::format("damaged: its shape is {}, but there are {} indices",
                            values.shape_text(), count));
  }
}

void SparseEntries::read_places(ArraySource& file, const std::string& group, bool may_be_oblong) {
  const auto member = [&](const char* name) -> const Array& {
    return file[member_name(group, name)];
  };
  const bool of_matlab = is_of_matlab(file, group);
  if (const std::string sizes = first_of(file, group, {"shape", "h5sparse_shape"});
      !sizes.empty()) {
    shape = file[sizes].read_integers();
    if (shape.size() != 2) file[sizes].fail("expected the numbers of rows and of columns");
  } else if (of_matlab) {
    shape = matlab_shape(file, group);
  }
  if (const std::string name = layout_name(file, group); !name.empty()) {
    layout = only_text(file[name]).substr(0, 3);
    if (layout != "csr" && layout != "csc" && layout != "coo") {
      file[name].fail(fmt::format("expected csr, csc or coo, but found {}; convert it with tocsr",
                                  quote(layout)));
    }
  } else {
    const bool has_columns = of_matlab || is_of_10x(file, group) ||
                             (!shape.empty() && shape[0] != member("indptr").rows() - 1);
    layout = has_columns ? "csc" : "csr";
  }

  rows = member(of_matlab ? "ir" : layout == "coo" ? "row" : "indices").read_integers();
  if (layout == "coo") {
    columns = member("col").read_integers();
    if (shape.empty()) member("row").fail("the matrix has no shape; store that beside it");
    return;
  }
  const Array& offsets = member(of_matlab ? "jc" : "indptr");
  const Index lines = shape.empty() ? offsets.rows() - 1 : shape[layout == "csr" ? 0 : 1];
  columns = expand_offsets(offsets, lines, std::ssize(rows));
  if (shape.empty()) infer_shape(offsets, may_be_oblong);
  if (layout == "csr") std::swap(rows, columns);
}

/// The last columns may be empty, so it is square if its rows and its columns end together.
void SparseEntries::infer_shape(const Array& offsets, bool may_be_oblong) {
  const Index lines = offsets.rows() - 1;
  const Index others = rows.empty() ? 0 : std::ranges::max(rows) + 1;
  const bool is_square = others == lines || (!columns.empty() && others == columns.back() + 1);
  if (!may_be_oblong && !is_square) {
    throw AmbiguousInput(
        fmt::format("{}: the sparse matrix has no shape, and its entries fill {} × {}; set "
                    "data.bipartite to true, or store a square shape beside it",
                    offsets.place(), lines, others),
        "data.bipartite", "true");
  }
  shape = {lines, may_be_oblong ? others : lines};
  if (layout == "csc") std::swap(shape[0], shape[1]);
}

std::array<std::string, 2> find_matrix_names(ArraySource& file, const std::string& matrix) {
  if (is_of_10x(file, matrix))
    return {first_of(file, matrix, {"features/id", "genes"}), member_name(matrix, "barcodes")};
  const std::string within = matrix.starts_with('/') ? matrix.substr(1) : matrix;
  if (within.starts_with("obsp/") || within.starts_with("obsm/") ||
      within.starts_with("uns/neighbors/"))
    return {anndata_index(file, "obs"), ""};
  const bool is_raw = within == "raw/X" || within == "raw.X";
  if (within != "X" && !within.starts_with("layers/") && !is_raw) return {};
  return {anndata_index(file, "obs"),
          anndata_index(file, is_raw ? within.substr(0, 4) + "var" : "var")};
}

std::vector<std::string> read_matrix_names(const Array& array, Index count) {
  if (array.rows() != count || array.width() != 1) {
    array.fail(fmt::format("expected an id for each of {}, but its shape is {}",
                           count_of(count, "node"), array.shape_text()));
  }
  array.require_stored();
  std::vector<std::string> names = array.read_text(0, count);
  std::unordered_set<std::string_view> seen{""};
  for (const std::string& name : names) {
    if (!seen.insert(name).second)
      array.fail(
          fmt::format("the id {} is empty or comes twice; give each node its own", quote(name)));
  }
  return names;
}

std::string find_sparse_graph(ArraySource& file) {
  if (is_sparse_matrix(file, "uns/neighbors/connectivities")) return "uns/neighbors/connectivities";
  // The benchmarks in MATLAB's files have their labels in a second matrix, which is not square.
  std::vector<std::string> squares = file.members("");
  std::erase_if(squares, [&](const std::string& name) {
    if (!file.is_group(name) || !is_of_matlab(file, name)) return true;
    const std::vector<Index> shape = matlab_shape(file, name);
    return shape[0] != shape[1];
  });
  return squares.size() == 1 ? squares.front() : "";
}

EdgeListFormat read_sparse_matrix(ArraySource& file, const std::string& group,
                                  const std::string& ids, const EdgeSink& sink) {
  SparseEntries entries(file, group, sink.bipartite);
  const std::vector<Index>& shape = entries.shape;
  Adjacency matrix(file.path().string(), shape[0], shape[1], sink);
  for_each_row(entries.values, [&](Index i, const double* value) {
    if (const auto fault = matrix.add(entries.rows[i], entries.columns[i], *value))
      entries.values.fail(fmt::format("entry {}: {}", i, *fault));
  });
  entries.rows = std::vector<Index>();
  entries.columns = std::vector<Index>();

  const auto [usual_ids, column_ids] = find_matrix_names(file, group);
  const std::string row_ids = ids.empty() ? usual_ids : ids;
  std::vector<std::string> names[2];
  if (!row_ids.empty()) names[0] = read_matrix_names(file[row_ids], shape[0]);
  if (!column_ids.empty()) names[1] = read_matrix_names(file[column_ids], shape[1]);

  EdgeListFormat format = matrix.visit(
      [&](Index i, std::uint8_t side) {
        return names[side].empty() ? std::to_string(i) : names[side][i];
      },
      false);
  format.description =
      fmt::format("{}{}, {}; ids {}", group.empty() ? "" : quote(group) + " as ", entries.layout,
                  format.description, row_ids.empty() ? "count from 0" : "from " + quote(row_ids));
  return format;
}

}  // namespace edgestep
