#pragma once

#include <functional>
#include <vector>

namespace edgestep {

/// Returns its value at a point, and writes its gradient there.
using Differentiable = std::function<double(const double* at, double* gradient)>;

/// By L-BFGS, from the given parameters, until five iterations gain less than `tolerance` of the
/// value.
void minimise(Differentiable objective, std::vector<double>& parameters, double tolerance);

}  // namespace edgestep
