// With g = gradient · activation′:
//
//   own[i] = g[i]      relative[j] = −g[j] + Σ g[i], over the centres i at which j won the channel
//
// A thread owns 16 bytes of one row. The sum runs over the reversed edges, in order and with no
// atomic, and reads g only where the node won.
#include "cuda_backend.cuh"
#include "reverse.cuh"
#include "winners.cuh"

namespace edgestep::cuda {
namespace {

__global__ void __launch_bounds__(block_size)
    pass_activation(Neighbours neighbours, Maxima maxima, Matrix<const float> gradient,
                    Matrix<float> passed) {
  for (Index item = thread_index(); item < passed.size() / wide; item += thread_count()) {
    const auto [node, column] = PackPlace(item, passed.columns);
    const bool alone = neighbours.of(node).empty();
    const auto out = Pack<wide>::load(&maxima.out(node, column));
    auto value = Pack<wide>::load(&gradient(node, column));
    for (int channel = 0; channel < wide; ++channel) {
      value[channel] *= alone ? 0 : maxima.activation.derivative(out[channel]);
    }
    value.store(&passed(node, column));
  }
}

__device__ void add_where_won(Pack<wide>& sum, Arc arc, WinnerPack winners, const float* passed) {
  bool won_any = false;
  for (const Winner position : winners.positions) won_any |= position == arc.position;
  if (!won_any) return;
  const auto value = Pack<wide>::load(passed);
  for (int channel = 0; channel < wide; ++channel) {
    if (winners.positions[channel] == arc.position) sum[channel] += value[channel];
  }
}

__global__ void __launch_bounds__(block_size)
    collect_wins(Neighbours neighbours, Reversed reversed, Matrix<const Winner> winners,
                 Matrix<const float> passed, Matrix<float> sums) {
  constexpr int batch = 4;
  for (Index item = thread_index(); item < sums.size() / wide; item += thread_count()) {
    const auto [place, column] = PackPlace(item, sums.columns);
    const Index node = neighbours.node_at(place);
    Pack<wide> sum{};
    sum.add(-1, Pack<wide>::load(&passed(node, column)));
    const Index end = reversed.offsets[node + 1];
    for (Index first = reversed.offsets[node]; first < end; first += batch) {
      Arc arcs[batch];
      WinnerPack positions[batch];
      for (int i = 0; i < batch; ++i) {
        arcs[i] = reversed.arcs[first + i < end ? first + i : first];
        positions[i] = WinnerPack::load(&winners(arcs[i].centre, column));
      }
      for (int i = 0; i < batch; ++i) {
        if (first + i < end)
          add_where_won(sum, arcs[i], positions[i], &passed(arcs[i].centre, column));
      }
    }
    sum.store(&sums(node, column));
  }
}

}  // namespace

void CudaBackend::scatter_max(const Neighbours& neighbours, View<std::byte> reversed,
                              const Maxima& maxima, Matrix<const float> gradient,
                              const MessageGradients& out, Scratch /*scratch*/) {
  const Index blocks = queue_.blocks_for(gradient.size() / wide);
  launch(queue_, "pass_activation", pass_activation, blocks, neighbours, maxima, gradient, out.own);
  launch(queue_, "collect_wins", collect_wins, blocks, neighbours,
         Reversed::in(reversed, neighbours), maxima.winners, out.own, out.relative);
}

}  // namespace edgestep::cuda
