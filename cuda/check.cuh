#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <string>
#include <type_traits>

#include "edgestep/error.h"

namespace edgestep::cuda {

inline const char* remedy_for(cudaError_t status) {
  switch (status) {
    case cudaErrorMemoryAllocation:
      return "another program may have taken it, so check nvidia-smi, or lower run.memory_limit";
    case cudaErrorSystemNotReady:
      return "a machine with NVSwitch needs the service nvidia-fabricmanager, of the driver's "
             "version, so start it or wait until it is ready";
    case cudaErrorSystemDriverMismatch:
      return "libcuda.so.1 does not match the driver's kernel module, so reboot if the driver was "
             "updated, or take CUDA's compat folder off the library path";
    case cudaErrorCompatNotSupportedOnDevice:
      return "this GPU cannot use the libcuda.so.1 in CUDA's compat folder, so take that folder "
             "off the library path, or update the driver";
    default:
      return "edgestep doctor tests the GPU";
  }
}

/// `action` completes "CUDA failed to ...".
inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Otherwise the next launch would be blamed for this failure too.
  throw Error(std::string("CUDA failed to ") + action + ": " + cudaGetErrorString(status) + "; " +
              remedy_for(status));
}

template <auto destroy>
struct Destroyer {
  template <class Handle>
  void operator()(Handle handle) const {
    destroy(handle);
  }
};

/// Owns a handle of CUDA or of one of its libraries.
template <class Handle, auto destroy>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<destroy>>;

inline Owner<cudaStream_t, cudaStreamDestroy> create_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return Owner<cudaStream_t, cudaStreamDestroy>(stream);
}

inline Owner<cudaEvent_t, cudaEventDestroy> create_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "create an event");
  return Owner<cudaEvent_t, cudaEventDestroy>(event);
}

}  // namespace edgestep::cuda
