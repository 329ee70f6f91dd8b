#include "embedding/evaluation/minimise.h"

#include <lbfgs.h>

#include <new>

namespace edgestep {

void minimise(Differentiable objective, std::vector<double>& parameters, double tolerance) {
  lbfgs_parameter_t options;
  lbfgs_parameter_init(&options);
  options.max_iterations = 300;
  options.past = 5;
  options.delta = tolerance;
  const auto evaluate = [](void* function, const double* at, double* gradient, int, double) {
    return (*static_cast<Differentiable*>(function))(at, gradient);
  };
  // When the line search reaches the limit of float precision, it reports an error and leaves the
  // best point found, which is what we want.
  if (lbfgs(static_cast<int>(parameters.size()), parameters.data(), nullptr, evaluate, nullptr,
            &objective, &options) == LBFGSERR_OUTOFMEMORY) {
    throw std::bad_alloc();
  }
}

}  // namespace edgestep
