#pragma once

#include <array>

#include "backend/cuda_module.h"
#include "check.cuh"

namespace edgestep::cuda {

/// Uploads while the device computes. Data goes through a ring of pinned slots and, on a stream of
/// its own, to their twins on the device; the work stream then moves it into place in its turn. The
/// host waits once in half a ring, for that half to be free.
class Uploader {
 public:
  explicit Uploader(cudaStream_t work);
  Uploader(const Uploader&) = delete;
  Uploader& operator=(const Uploader&) = delete;
  ~Uploader();

  void upload(View<const std::byte> host, std::byte* device, StageTimer& timer);

 private:
  struct Slot {
    Owner<cudaEvent_t, cudaEventDestroy> arrived;
    Owner<cudaEvent_t, cudaEventDestroy> emptied;
  };

  cudaStream_t work_;
  Owner<cudaStream_t, cudaStreamDestroy> copies_;
  Owner<std::byte*, cudaFreeHost> pinned_;
  Owner<std::byte*, cudaFree> staged_;
  std::array<Slot, upload_slots> slots_;
  Index blocks_sent_ = 0;
};

}  // namespace edgestep::cuda
