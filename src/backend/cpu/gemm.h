#pragma once

#include "ops/matrix_operations.h"

namespace edgestep {

/// One BLAS call, on the calling thread.
void multiply_tile(const Product& product, Matrix<float> out);

}  // namespace edgestep
