// A dense float32 operand of a library product, and the checks that all products share.
#pragma once

#include <cstddef>
#include <cstdint>

namespace edgestep::emulator {

struct Matrix {
  const char* name;
  float* values;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t leading_dimension;
  bool row_major;

  /// A line is a row or a column, whichever is contiguous.
  std::int64_t line_count() const { return row_major ? rows : columns; }
  std::int64_t line_length() const { return row_major ? columns : rows; }
  float* line(std::int64_t index) const { return values + index * leading_dimension; }
  bool empty() const { return rows == 0 || columns == 0; }

  float& operator()(std::int64_t row, std::int64_t column) const {
    return row_major ? line(row)[column] : line(column)[row];
  }
};

/// These abort, because the libraries check none of this and a GPU may not notice.
void require_on_device(const char* name, const void* address, std::size_t bytes);
void require_on_device(const Matrix& matrix);
void require_apart(const Matrix& output, const Matrix& input);
void require_written(const Matrix& matrix);

/// Reads alpha or beta in the default pointer mode, in which they lie on the host.
float host_scalar(const char* name, const void* address);

/// Multiplies by beta. If that is zero, the matrix need not hold anything.
void scale_output(const Matrix& matrix, float beta);

}  // namespace edgestep::emulator
