// NCCL, over MPI. A collective waits for its stream and runs at once: deferred, it could wait for a
// rank whose host is itself waiting for this one's.
#include <mpi.h>
#include <nccl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "../engine/memory.h"
#include "../engine/settings.h"
#include "../engine/stream.h"
#include "handles.h"

using namespace edgestep::emulator;

namespace {

struct Communicator {
  static constexpr const char* kind = "NCCL communicator";
  MPI_Comm ranks;
};

constexpr char id_byte = 'N';

[[noreturn]] void hang() {
  for (;;) pause();
}

int size_of(MPI_Comm ranks) {
  int size = 0;
  MPI_Comm_size(ranks, &size);
  return size;
}

/// Calls exchange(sent, received) on copies of the device's memory.
template <class Exchange>
ncclResult_t through_host(MPI_Comm ranks, const void* from, std::size_t bytes_sent, void* to,
                          std::size_t bytes_received, cudaStream_t stream,
                          const Exchange& exchange) {
  if (settings().nccl_stall == Stall::sum) {
    stream_of(stream).enqueue(hang);
    return ncclSuccess;
  }
  long extremes[] = {static_cast<long>(bytes_sent), -static_cast<long>(bytes_sent)};
  MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_LONG, MPI_MAX, ranks);
  if (extremes[0] != -extremes[1])
    fail("the ranks bring from {} to {} bytes", -extremes[1], extremes[0]);

  std::vector<std::byte> sent(bytes_sent);
  std::vector<std::byte> received(bytes_received);
  if (cudaMemcpyAsync(sent.data(), from, bytes_sent, cudaMemcpyDeviceToHost, stream) != cudaSuccess)
    return ncclInvalidArgument;
  exchange(sent.data(), received.data());
  const cudaError_t status =
      cudaMemcpyAsync(to, received.data(), bytes_received, cudaMemcpyHostToDevice, stream);
  return status == cudaSuccess ? ncclSuccess : ncclInvalidArgument;
}

}  // namespace

extern "C" {

const char* ncclGetErrorString(ncclResult_t result) {
  return result == ncclSuccess ? "no error" : "invalid argument";
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  std::memset(id, id_byte, sizeof(*id));
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* handle, int count, ncclUniqueId id, int rank) {
  if (settings().nccl_stall == Stall::start) hang();
  int true_count = 0;
  int true_rank = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &true_count);
  MPI_Comm_rank(MPI_COMM_WORLD, &true_rank);
  const bool is_issued =
      std::ranges::all_of(id.internal, [](char byte) { return byte == id_byte; });
  if (count != true_count || rank != true_rank || !is_issued) return ncclInvalidArgument;
  MPI_Comm ranks = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &ranks);
  Handles<Communicator>::create(handle, {ranks});
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t handle) {
  Handles<Communicator>::destroy(handle);
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* from, void* to, std::size_t count, ncclDataType_t type,
                           ncclRedOp_t operation, ncclComm_t handle, cudaStream_t stream) {
  if (operation != ncclSum || (type != ncclFloat32 && type != ncclFloat64))
    fail("only sums of floats and doubles are emulated");
  MPI_Comm ranks = Handles<Communicator>::find(handle).ranks;
  const std::size_t bytes = count * (type == ncclFloat32 ? sizeof(float) : sizeof(double));
  return through_host(ranks, from, bytes, to, bytes, stream, [&](void* values, void* sums) {
    MPI_Allreduce(values, sums, static_cast<int>(count),
                  type == ncclFloat32 ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM, ranks);
  });
}

ncclResult_t ncclAllGather(const void* from, void* to, std::size_t count, ncclDataType_t type,
                           ncclComm_t handle, cudaStream_t stream) {
  if (type != ncclUint8) fail("only gathers of bytes are emulated");
  MPI_Comm ranks = Handles<Communicator>::find(handle).ranks;
  return through_host(ranks, from, count, to, count * size_of(ranks), stream,
                      [&](void* own, void* all) {
                        MPI_Allgather(own, static_cast<int>(count), MPI_BYTE, all,
                                      static_cast<int>(count), MPI_BYTE, ranks);
                      });
}

ncclResult_t ncclReduceScatter(const void* from, void* to, std::size_t count, ncclDataType_t type,
                               ncclRedOp_t operation, ncclComm_t handle, cudaStream_t stream) {
  if (operation != ncclSum || type != ncclFloat32) fail("only sums of floats are scattered");
  MPI_Comm ranks = Handles<Communicator>::find(handle).ranks;
  const std::size_t bytes = count * sizeof(float);
  return through_host(
      ranks, from, bytes * size_of(ranks), to, bytes, stream, [&](void* all, void* own) {
        MPI_Reduce_scatter_block(all, own, static_cast<int>(count), MPI_FLOAT, MPI_SUM, ranks);
      });
}

}  // extern "C"
