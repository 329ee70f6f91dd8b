#include "backend/cpu/cpu_backend.h"

#include <fmt/format.h>
#include <hwy/targets.h>
#include <sys/mman.h>
#include <tbb/task_arena.h>

#include <cstdlib>
#include <cstring>

#include "backend/cpu/bfloat16_gemm.h"
#include "backend/device.h"
#include "base/parallel.h"
#include "base/text.h"
#include "runtime/limits.h"

namespace edgestep {
namespace {

constexpr Index huge_page = Index{2} << 20;
constexpr Index bytes_per_task = Index{256} << 10;

}  // namespace

std::unique_ptr<Backend> make_cpu_backend() { return std::make_unique<CpuBackend>(); }

CpuBackend::CpuBackend() { prepare_blas(); }

std::string simd_target() {
  // The best target has the lowest bit.
  const std::string target = hwy::TargetName(hwy::SupportedAndGeneratedTargets().front());
  return target.starts_with("AVX3") ? "AVX-512" : target;
}

std::string CpuBackend::description() const {
  return fmt::format("{}, {}", simd_target(),
                     count_of(tbb::this_task_arena::max_concurrency(), "thread"));
}

Backend::Grain CpuBackend::grain() const {
  // Each core has a micro-batch to itself, small enough for a layer's rows to stay in its cache.
  return {.nodes = {2048}, .tile_rows = {512}, .workers = tbb::this_task_arena::max_concurrency()};
}

bool CpuBackend::has_hardware_for(Precision precision) const {
  if (precision != Precision::bfloat16) return precision == Precision::float32;
  // The environment variable lets any processor show, slowly, what bfloat16 does to a model.
  return has_bfloat16_products() || std::getenv("EDGESTEP_PORTABLE_BFLOAT16") != nullptr;
}

Index CpuBackend::thread_bytes() const {
  constexpr Index stack_and_heap = Index{256} << 10;
  return (tbb::this_task_arena::max_concurrency() - 1) * stack_and_heap;
}

Index CpuBackend::available_bytes() { return usable_memory_bytes(); }

Index CpuBackend::huge_page_bytes() const { return huge_page; }

std::byte* CpuBackend::allocate(Index bytes) {
  // Gathers from a large table miss the TLB on nearly every row unless its pages are huge.
  const Index alignment = bytes >= huge_page ? huge_page : Scratch::alignment;
  void* data = nullptr;
  if (posix_memalign(&data, alignment, bytes) != 0) {
    throw Error(fmt::format("out of memory when allocating {}", format_bytes(bytes)));
  }
  if (alignment == huge_page) madvise(data, bytes, MADV_HUGEPAGE);
  return static_cast<std::byte*>(data);
}

void CpuBackend::release(std::byte* data) noexcept { std::free(data); }

void CpuBackend::discard(View<std::byte> start) {
  if (start.size >= huge_page)
    madvise(start.data, start.size / huge_page * huge_page, MADV_DONTNEED);
}

void CpuBackend::zero_bytes(void* device, Index bytes) {
  parallel_blocks(bytes, bytes_per_task, [&](Index begin, Index end) {
    std::memset(static_cast<std::byte*>(device) + begin, 0, end - begin);
  });
}

void CpuBackend::upload_bytes(const void* host, void* device, Index bytes) {
  std::memcpy(device, host, bytes);
}

void CpuBackend::download_bytes(Matrix<const std::byte> device, Matrix<std::byte> host) {
  parallel_each(device.rows, divide_up(bytes_per_task, device.columns),
                [&](Index row) { std::memcpy(host.row(row), device.row(row), device.columns); });
}

}  // namespace edgestep
