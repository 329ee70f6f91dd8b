#include <numeric>

#include "backend/cpu/cpu_backend.h"
#include "base/parallel.h"

namespace edgestep {

void CpuBackend::cross_entropy(const CrossEntropy& loss, Matrix<float> gradient,
                               View<float> losses) {
  parallel_each(losses.size, 256, [&](Index graph) {
    losses[graph] = loss.differentiate(graph, gradient.row(graph));
  });
}

void CpuBackend::add_losses(View<const float> losses, double factor, View<double> total) {
  total[0] += factor * std::accumulate(losses.begin(), losses.end(), 0.0);
}

}  // namespace edgestep
