#include <cstdio>
#include <cstdlib>

#include "cuda_backend.cuh"

namespace edgestep::cuda {
namespace {

constexpr const char* stalled_start =
    "NCCL has not finished its start and first sum within run.rank_timeout; NCCL_DEBUG=INFO shows "
    "where it waits. Try NCCL_P2P_DISABLE=1 on one machine, or NCCL_SOCKET_IFNAME on several";
constexpr const char* stalled_gpu =
    "its GPU has not answered within run.rank_timeout; look at the GPUs and their links, or raise "
    "it. --resume goes on from the last checkpoint";

/// A wait inside CUDA or NCCL cannot be interrupted, so the alarm ends the process. The launcher
/// then ends the other ranks.
void watch(std::optional<Watchdog>& watchdog, const Ranks& ranks, const char* message) {
  // The margin lets ranks that wait on the host name one that has stalled first.
  watchdog.emplace(ranks.timeout_seconds + 5, [rank = ranks.place().rank, message] {
    std::fprintf(stderr, "error: rank %d: %s\n", rank, message);
    std::_Exit(1);
  });
}

}  // namespace

template <class Enqueue>
void CudaBackend::communicate(Index bytes, const Enqueue& enqueue) {
  if (ranks().size() == 1 || bytes == 0) return;
  // NCCL would wait for ever for a rank that never comes. A sum on the host has a time limit.
  ranks().sum(0.0);
  if (traffic_clock_.is_full()) timed(*this, Stage::wait, [&] { collect_times(); });

  const bool first = !communicator_;
  if (first) watch(watchdog_, ranks(), stalled_start);
  watchdog_->set_armed(true);  // NCCL may connect the GPUs within any call, on the host.
  if (first) communicator_.emplace(ranks());
  traffic_clock_.begin(Stage::wait);
  enqueue(*communicator_);
  traffic_clock_.end();
  if (first) {
    // A link that carries nothing shows only when the sum runs.
    check(cudaStreamSynchronize(queue_.stream), "finish the first sum");
    watch(watchdog_, ranks(), stalled_gpu);
  }
  watchdog_->set_armed(false);
  ranks().traffic.bytes += bytes;
}

void CudaBackend::all_reduce(View<float> values) {
  communicate(values.bytes(), [&](Communicator& nccl) { nccl.sum(values, queue_.stream); });
}

void CudaBackend::all_reduce(View<double> values) {
  communicate(values.bytes(), [&](Communicator& nccl) { nccl.sum(values, queue_.stream); });
}

void CudaBackend::all_gather(View<std::byte> parts) {
  const RowRange own = ranks().share_of(parts.size);
  communicate(parts.bytes(), [&](Communicator& nccl) {
    nccl.gather(parts.part(own.first, own.count), parts.data, queue_.stream);
  });
}

void CudaBackend::reduce_scatter(View<float> parts) {
  const RowRange own = ranks().share_of(parts.size);
  communicate(parts.bytes(), [&](Communicator& nccl) {
    nccl.sum_parts(parts.data, parts.part(own.first, own.count), queue_.stream);
  });
}

}  // namespace edgestep::cuda
