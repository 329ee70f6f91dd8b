#pragma once

#include "check.cuh"
#include "runtime/ranks.h"

struct ncclComm;

namespace edgestep::cuda {

/// NCCL among the ranks' GPUs. The library is loaded here, as a single GPU has no need of it.
class Communicator {
 public:
  /// All ranks must call this together.
  explicit Communicator(Ranks& ranks);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  void sum(View<float> values, cudaStream_t stream);
  void sum(View<double> values, cudaStream_t stream);
  // In these two, `own` is this rank's part of `all`.
  void gather(View<const std::byte> own, std::byte* all, cudaStream_t stream);
  void sum_parts(const float* all, View<float> own, cudaStream_t stream);

 private:
  ncclComm* handle_ = nullptr;
};

}  // namespace edgestep::cuda
