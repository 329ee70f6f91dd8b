#pragma once

#include <cublas_v2.h>
#include <cusparse.h>

#include <optional>

#include "backend/cuda_module.h"
#include "communicator.cuh"
#include "launch.cuh"
#include "reduce.cuh"
#include "runtime/watchdog.h"
#include "stage_clock.cuh"
#include "uploader.cuh"

namespace edgestep::cuda {

/// One GPU, with all its work on one stream. Each operation is defined in the file of its name.
class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int device);

  std::string name() const override { return "cuda:" + std::to_string(device_); }
  std::string description() const override { return properties_.name; }
  Grain grain() const override { return gpu_grain(static_cast<Index>(properties_.totalGlobalMem)); }
  bool has_hardware_for(Precision precision) const override;
  bool computes() const override { return kernels_execute(); }
  std::string pci_address() const override;
  Index overhead_bytes() const override;
  double begin_stage(Stage stage) override;
  void end_stage(Stage stage, double start) noexcept override;
  void all_reduce(View<float> values) override;
  void all_reduce(View<double> values) override;
  void all_gather(View<std::byte> parts) override;
  void reduce_scatter(View<float> parts) override;

  Index available_bytes() override;
  std::byte* allocate(Index bytes) override;
  void release(std::byte* data) noexcept override;

#include "ops/overrides.inc"
  Index tile_sources(Index nodes, Index hops) const override;
  void spmm_of_any_size(const SparseMatrix& sparse, Matrix<const float> dense, Matrix<float> out,
                        Scratch scratch) override;

 private:
  void zero_bytes(void* device, Index bytes) override;
  void upload_bytes(const void* host, void* device, Index bytes) override;
  void download_bytes(Matrix<const std::byte> device, Matrix<std::byte> host) override;

  /// Calls enqueue(communicator), and keeps watch over the collective that it starts.
  template <class Enqueue>
  void communicate(Index bytes, const Enqueue& enqueue);
  /// Waits for the device, and logs the times of the stages that have ended.
  void collect_times();

  // Each library starts on first use, because that is slow and many jobs do not need it.
  cublasHandle_t cublas();
  cusparseHandle_t cusparse();

  int device_;
  cudaDeviceProp properties_;
  Owner<cudaStream_t, cudaStreamDestroy> stream_;
  Queue queue_;
  Summation summation_;
  StageClock clock_;
  StageClock traffic_clock_;  ///< times the collectives, which lie within stages
  std::optional<Communicator> communicator_;
  std::optional<Watchdog> watchdog_;  ///< limits waits for a device that depends on other ranks
  Owner<std::byte*, cudaFreeHost> landing_;  ///< pinned memory for small downloads
  std::optional<Uploader> uploader_;         ///< made for the first upload
  Owner<cublasHandle_t, cublasDestroy> cublas_;
  Owner<cusparseHandle_t, cusparseDestroy> cusparse_;
};

/// The free memory of the calling thread's device.
Index free_bytes();
cudaDeviceProp properties_of(int device);
std::string pci_address_of(const cudaDeviceProp& properties);

}  // namespace edgestep::cuda
