#pragma once

#include "ops/matrix_operations.h"

namespace edgestep {

/// Whether the processor has AVX-512's products of bfloat16.
bool has_bfloat16_products();

/// The product on the calling thread, with those instructions or else with a slower twin of them.
void multiply_bfloat16(const Product& product, Mixed out);

}  // namespace edgestep
