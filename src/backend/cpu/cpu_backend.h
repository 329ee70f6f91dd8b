#pragma once

#include "ops/backend.h"
#include "runtime/modules.h"

namespace edgestep {

/// The host's processor as a device. Each operation is defined in the file of its name.
class CpuBackend : public Backend {
 public:
  CpuBackend();

  std::string name() const override { return "cpu"; }
  std::string description() const override;
  Grain grain() const override;
  bool has_hardware_for(Precision precision) const override;
  /// The memory of the code, the libraries and their buffers, as measured.
  Index overhead_bytes() const override {
    return (Index{28} << 20) + loaded_module_bytes() + thread_bytes();
  }
  Index thread_bytes() const override;

  Index available_bytes() override;
  std::byte* allocate(Index bytes) override;
  void release(std::byte* data) noexcept override;
  Index huge_page_bytes() const override;
  void discard(View<std::byte> start) override;

#include "ops/overrides.inc"
  /// A row of a tile is four AVX-512 vectors, so that a sparse product keeps it in registers.
  Index tile_sources(Index /*nodes*/, Index /*hops*/) const override { return 64; }

 private:
  static void prepare_blas();

  void zero_bytes(void* device, Index bytes) override;
  void upload_bytes(const void* host, void* device, Index bytes) override;
  void download_bytes(Matrix<const std::byte> device, Matrix<std::byte> host) override;
};

}  // namespace edgestep
