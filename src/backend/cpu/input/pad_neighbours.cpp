#include "backend/cpu/cpu_backend.h"
#include "base/parallel.h"

namespace edgestep {

void CpuBackend::pad_neighbours(View<const Node> unpadded, const Neighbours& neighbours) {
  parallel_each(neighbours.nodes(), rows_per_task(neighbours.largest_degree), [&](Index centre) {
    const View<Node> list = neighbours.of(centre);
    for (Index place = 0; place < list.size; ++place)
      list[place] = neighbours.padded(unpadded, centre, place);
  });
}

}  // namespace edgestep
