// Sparse matrices as SciPy saves them in npz, and AnnData, MATLAB and others in a group of HDF5.
#pragma once

#include <array>

#include "data/edges/edge_list.h"
#include "formats/arrays/array_source.h"

namespace edgestep {

bool is_sparse_matrix(const ArraySource& file, const std::string& group);

/// 10x Genomics stores genes by cells in compressed columns, and does not say so.
bool is_of_10x(const ArraySource& file, const std::string& group);

/// The places of a matrix's entries, as the file lists them. They may lie outside its shape.
struct SparseEntries {
  /// A matrix without a shape must be square, unless it `may_be_oblong`.
  SparseEntries(ArraySource& file, const std::string& group, bool may_be_oblong);

  std::string layout;
  std::vector<Index> shape;
  std::vector<Index> rows;
  std::vector<Index> columns;
  const Array& values;  ///< one for each entry

 private:
  void read_places(ArraySource& file, const std::string& group, bool may_be_oblong);
  void infer_shape(const Array& offsets, bool may_be_oblong);
};

/// The arrays in which AnnData or 10x Genomics name the rows and the columns of a matrix, dense or
/// sparse. Each is empty if there is none.
std::array<std::string, 2> find_matrix_names(ArraySource& file, const std::string& matrix);
/// Fails unless there are `count` names, and each is distinct.
std::vector<std::string> read_matrix_names(const Array& array, Index count);

/// The group in which AnnData or MATLAB has put the file's graph; empty if there is none.
std::string find_sparse_graph(ArraySource& file);

/// `ids` is an array of the rows' names. Without it, the names are AnnData's, or the numbers from
/// 0.
EdgeListFormat read_sparse_matrix(ArraySource& file, const std::string& group,
                                  const std::string& ids, const EdgeSink& sink);

}  // namespace edgestep
