#include "communicator.cuh"

#if EDGESTEP_WITH_NCCL

#include <dlfcn.h>
#include <nccl.h>

#include <exception>

#ifdef EDGESTEP_EMULATED
#define NCCL(function) (&(function))
#else
#define NCCL(function) reinterpret_cast<decltype(&(function))>(find_in_nccl(#function))
#endif

namespace edgestep::cuda {
namespace {

[[maybe_unused]] void* find_in_nccl(const char* function) {
  static void* const library = dlopen("libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
  void* const address = library != nullptr ? dlsym(library, function) : nullptr;
  if (address == nullptr)
    throw Error("several GPUs need NCCL, but libnccl.so.2 cannot be loaded; install it");
  return address;
}

void check_nccl(ncclResult_t status, const char* action) {
  if (status == ncclSuccess) return;
  throw Error(std::string("NCCL failed to ") + action + ": " + NCCL(ncclGetErrorString)(status) +
              "; give each rank a GPU of its own, and set NCCL_DEBUG=WARN for the details");
}

template <class T>
void all_reduce(ncclComm_t handle, View<T> values, ncclDataType_t type, cudaStream_t stream) {
  check_nccl(
      NCCL(ncclAllReduce)(values.data, values.data, values.size, type, ncclSum, handle, stream),
      "sum");
}

}  // namespace

Communicator::Communicator(Ranks& ranks) {
  ncclUniqueId id{};
  if (ranks.is_root()) check_nccl(NCCL(ncclGetUniqueId)(&id), "start");
  const auto ids = ranks.concatenate(std::vector<char>(id.internal, id.internal + sizeof(id)));
  std::copy_n(ids.begin(), sizeof(id), id.internal);  // Every rank takes the root's id.
  check_nccl(NCCL(ncclCommInitRank)(&handle_, ranks.size(), id, ranks.place().rank),
             "join the ranks");
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor found the library.
Communicator::~Communicator() {
  // Destroying the communicator waits for the other ranks, which a rank that is failing must not
  // do.
  if (std::uncaught_exceptions() == 0) NCCL(ncclCommDestroy)(handle_);
}

void Communicator::sum(View<float> values, cudaStream_t stream) {
  all_reduce(handle_, values, ncclFloat32, stream);
}

void Communicator::sum(View<double> values, cudaStream_t stream) {
  all_reduce(handle_, values, ncclFloat64, stream);
}

void Communicator::gather(View<const std::byte> own, std::byte* all, cudaStream_t stream) {
  check_nccl(NCCL(ncclAllGather)(own.data, all, own.size, ncclUint8, handle_, stream), "gather");
}

void Communicator::sum_parts(const float* all, View<float> own, cudaStream_t stream) {
  check_nccl(
      NCCL(ncclReduceScatter)(all, own.data, own.size, ncclFloat32, ncclSum, handle_, stream),
      "sum");
}

}  // namespace edgestep::cuda

#else

namespace edgestep::cuda {

Communicator::Communicator(Ranks& /*ranks*/) {
  throw Error(
      "several GPUs need NCCL, but this edgestep was built without nccl.h; install it, and build "
      "again");
}

Communicator::~Communicator() = default;
void Communicator::sum(View<float> /*values*/, cudaStream_t /*stream*/) {}
void Communicator::sum(View<double> /*values*/, cudaStream_t /*stream*/) {}
void Communicator::gather(View<const std::byte> /*own*/, std::byte* /*all*/,
                          cudaStream_t /*stream*/) {}
void Communicator::sum_parts(const float* /*all*/, View<float> /*own*/, cudaStream_t /*stream*/) {}

}  // namespace edgestep::cuda

#endif
