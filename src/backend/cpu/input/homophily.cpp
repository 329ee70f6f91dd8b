#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/edge_conv/parallel_graphs.h"

namespace edgestep {

void CpuBackend::homophily(const Neighbours& neighbours, const Homophily& homophily) {
  const View<const Index> offsets = neighbours.graph_offsets;
  parallel_each(neighbours.graphs(), graphs_per_task(offsets), [&](Index graph) {
    for (Index i = 0; i < homophily.columns.size; ++i) {
      Index matches = 0;
      for (Index node = offsets[graph]; node < offsets[graph + 1]; ++node)
        matches += homophily.matches(neighbours, node, i);
      const float share = Homophily::share(neighbours, graph, matches);
      for (Index node = offsets[graph]; node < offsets[graph + 1]; ++node)
        homophily.out(node, i) = share;
    }
  });
}

}  // namespace edgestep
