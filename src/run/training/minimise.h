#pragma once

#include <functional>
#include <vector>

namespace edgestep {

/// Returns its value at a point, and writes its gradient there.
using Differentiable = std::function<double(const double* at, double* gradient)>;

/// Minimises by L-BFGS, from the given parameters, until five iterations gain less than `tolerance`
/// of the value.
void minimise(Differentiable objective, std::vector<double>& parameters, double tolerance);

/// L-BFGS keeps six pairs of vectors, and five more.
inline constexpr int minimiser_bytes_per_parameter = 17 * sizeof(double);

}  // namespace edgestep
