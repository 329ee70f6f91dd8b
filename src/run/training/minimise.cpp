#include "run/training/minimise.h"

#include <lbfgs.h>

#include <algorithm>
#include <exception>
#include <new>

namespace edgestep {

void minimise(Differentiable objective, std::vector<double>& parameters, double tolerance) {
  lbfgs_parameter_t options;
  lbfgs_parameter_init(&options);
  options.max_iterations = 300;
  options.past = 5;
  options.delta = tolerance;
  // An exception must not pass through the library's frames, so it ends the search first.
  struct Search {
    Differentiable objective;
    std::exception_ptr failure;
  } search{std::move(objective)};
  const auto evaluate = [](void* instance, const double* at, double* gradient, int count, double) {
    auto& [function, failure] = *static_cast<Search*>(instance);
    try {
      if (!failure) return function(at, gradient);
    } catch (...) {
      failure = std::current_exception();
    }
    std::fill_n(gradient, count, 0.0);
    return 0.0;
  };
  // When the line search reaches the limit of float precision, it reports an error and leaves the
  // best point found, which is what we want.
  const int status = lbfgs(static_cast<int>(parameters.size()), parameters.data(), nullptr,
                           evaluate, nullptr, &search, &options);
  if (search.failure) std::rethrow_exception(search.failure);
  if (status == LBFGSERR_OUTOFMEMORY) throw std::bad_alloc();
}

}  // namespace edgestep
