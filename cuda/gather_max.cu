// A thread owns 16 bytes of one centre's row, so a centre's threads read each neighbour's row
// coalesced. Centres are taken in the neighbours' order, so a block's rows are mostly in its cache.
#include "cuda_backend.cuh"
#include "mixed.cuh"
#include "winners.cuh"

namespace edgestep::cuda {
namespace {

/// Takes the neighbours four at a time, so that their loads are in flight together. Reading the
/// last one again cannot change the maximum.
__device__ Pack<wide> find_maximum(View<const Node> sources, Matrix<const float> rows, Index column,
                                   WinnerPack& winners) {
  constexpr int batch = 4;
  const int last = static_cast<int>(sources.size) - 1;
  auto best = Pack<wide>::load(&rows(sources[0], column));
  for (int first = 1; first <= last; first += batch) {
    Pack<wide> offered[batch];
    for (int i = 0; i < batch; ++i) {
      offered[i] = Pack<wide>::load(&rows(sources[min(first + i, last)], column));
    }
    for (int i = 0; i < batch; ++i) {
      for (int channel = 0; channel < wide; ++channel) {
        if (offered[i][channel] > best[channel]) {
          best[channel] = offered[i][channel];
          winners.positions[channel] = static_cast<Winner>(first + i);
        }
      }
    }
  }
  return best;
}

__global__ void __launch_bounds__(block_size, 4)
    gather(Neighbours neighbours, Messages messages, Maxima maxima) {
  for (Index item = thread_index(); item < maxima.out.size() / wide; item += thread_count()) {
    const auto [place, column] = PackPlace(item, maxima.out.columns);
    const Index centre = neighbours.node_at(place);
    const View<const Node> sources = neighbours.of(centre);
    Pack<wide> out{};
    WinnerPack winners{};
    if (!sources.empty()) {
      out = find_maximum(sources, messages.relative, column, winners);
      out.add(-1, Pack<wide>::load(&messages.relative(centre, column)));
      out.add(1, Pack<wide>::load(&messages.own(centre, column)));
      for (Index bias = 0; bias < messages.biases.rows; ++bias) {
        out.add(1, Pack<wide>::load(&messages.biases(bias, column)));
      }
      for (int channel = 0; channel < wide; ++channel)
        out[channel] = maxima.activation(out[channel]);
    }
    store(out, maxima.out, centre, column);
    if (maxima.winners.rows > 0) winners.store(&maxima.winners(centre, column));
  }
}

}  // namespace

void CudaBackend::gather_max(const Neighbours& neighbours, const Messages& messages,
                             const Maxima& maxima, Scratch /*scratch*/) {
  launch(queue_, "gather", gather, queue_.blocks_for(maxima.out.size() / wide), neighbours,
         messages, maxima);
}

}  // namespace edgestep::cuda
