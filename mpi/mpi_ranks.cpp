// Every collective is a non-blocking one, so that a rank can tell when it has waited too long.
#include <fmt/ranges.h>
#include <mpi.h>
#include <sched.h>

#include <chrono>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <set>
#include <thread>

#include "backend/world.h"
#include "base/stopwatch.h"
#include "edgestep/error.h"
#include "mpi_lifetime.h"

namespace edgestep {
namespace {

/// Counts the ranks of `local` whose affinity overlaps this rank's.
int count_sharers(MPI_Comm local, int size) {
  cpu_set_t mine{};
  sched_getaffinity(0, sizeof(mine), &mine);
  std::vector<cpu_set_t> all(size);
  MPI_Allgather(&mine, sizeof(mine), MPI_BYTE, all.data(), sizeof(mine), MPI_BYTE, local);
  int sharers = 0;
  for (cpu_set_t& other : all) {
    CPU_AND(&other, &other, &mine);
    sharers += CPU_COUNT(&other) > 0 ? 1 : 0;
  }
  return std::max(1, sharers);
}

class MpiRanks final : public Ranks {
 public:
  MpiRanks() {
    start_mpi();
    MPI_Comm_dup(MPI_COMM_WORLD, &all_);
    MPI_Comm_rank(all_, &place_.rank);
    MPI_Comm_size(all_, &place_.size);
    MPI_Comm local = MPI_COMM_NULL;
    MPI_Comm_split_type(all_, MPI_COMM_TYPE_SHARED, place_.rank, MPI_INFO_NULL, &local);
    MPI_Comm_rank(local, &place_.local_rank);
    MPI_Comm_size(local, &place_.local_size);
    place_.sharing_cores = count_sharers(local, place_.local_size);
    MPI_Comm_free(&local);
  }

  void sum(View<float> values) override { sum_as(values, MPI_FLOAT); }
  void sum(View<double> values) override { sum_as(values, MPI_DOUBLE); }

  void gather(View<std::byte> parts) override {
    go_round(parts, place_.rank,
             [&](View<std::byte> sent, View<std::byte> next) { pass_on(sent, next); });
  }

  void sum_parts(View<float> parts) override {
    go_round(parts, place_.rank + size() - 1, [&](View<float> sent, View<float> next) {
      received_.resize(next.size);
      pass_on(sent, view_of(received_));
      std::ranges::transform(next, received_, next.begin(), std::plus());
    });
  }

  void wait_for_all() override {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(all_, &request);
    await(request, INFINITY);
  }

  void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  static constexpr int roll_call = 1;
  static constexpr int ring = 2;

  /// Calls pass(sent, next) for pieces of equal parts, as they go round the ring of the ranks. This
  /// rank begins by sending the part `first`, and then sends whichever it has just received. MPI's
  /// own non-blocking collectives would take temporary copies of all the parts.
  template <class T, class Pass>
  void go_round(View<T> parts, int first, const Pass& pass) {
    constexpr Index piece = (Index{256} << 10) / sizeof(T);  // It is summed while in the cache.
    const Index each = parts.size / size();
    for (Index start = 0; start < each; start += piece) {
      const auto piece_of = [&](int part) {
        return parts.part((part + size()) % size() * each + start, std::min(piece, each - start));
      };
      for (int turn = 0; turn < size() - 1; ++turn)
        pass(piece_of(first - turn), piece_of(first - turn - 1));
    }
    traffic.bytes += parts.bytes();
  }

  /// Sends to the next rank, and receives from the one before.
  template <class T>
  void pass_on(View<T> sent, View<T> received) {
    const auto bytes = static_cast<int>(sent.bytes());
    MPI_Request receipt = MPI_REQUEST_NULL;
    MPI_Request delivery = MPI_REQUEST_NULL;
    MPI_Irecv(received.data, bytes, MPI_BYTE, (place_.rank + size() - 1) % size(), ring, all_,
              &receipt);
    MPI_Isend(sent.data, bytes, MPI_BYTE, (place_.rank + 1) % size(), ring, all_, &delivery);
    await(receipt, timeout_seconds);
    await(delivery, timeout_seconds);
  }

  template <class T>
  void sum_as(View<T> values, MPI_Datatype type) {
    constexpr Index block = Index{1} << 20;  // MPI may take a buffer as large as the message.
    for (Index first = 0; first < values.size; first += block) {
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Iallreduce(MPI_IN_PLACE, &values[first],
                     static_cast<int>(std::min(block, values.size - first)), type, MPI_SUM, all_,
                     &request);
      await(request, timeout_seconds);
    }
    traffic.bytes += values.bytes();
  }

  std::vector<std::byte> concatenate_bytes(View<const std::byte> mine) override {
    std::vector<double> sizes(size());
    sizes[place_.rank] = static_cast<double>(mine.size);
    sum(view_of(sizes));
    const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
    if (total > INT_MAX) throw Error("the ranks cannot exchange over 2 GiB at once; use fewer");
    std::vector<int> counts(sizes.begin(), sizes.end());
    std::vector<int> offsets(size());
    std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);

    std::vector<std::byte> all(static_cast<std::size_t>(total));
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallgatherv(mine.data, counts[place_.rank], MPI_BYTE, all.data(), counts.data(),
                    offsets.data(), MPI_BYTE, all_, &request);
    await(request, timeout_seconds);
    traffic.bytes += std::ssize(all);
    return all;
  }

  void await(MPI_Request& request, double most_seconds) {
    const Stopwatch clock;
    double waited = 0;
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
      if (clock.seconds() < 0.05) {
        std::this_thread::yield();
        continue;
      }
      int called = 0;
      MPI_Iprobe(MPI_ANY_SOURCE, roll_call, all_, &called, MPI_STATUS_IGNORE);
      if (called != 0 || waited > most_seconds) blame();
      const Stopwatch nap;
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      waited += std::min(nap.seconds(), 1.0);  // A longer nap was a suspension of the job.
    }
    traffic.seconds += clock.seconds();
  }

  /// Every rank that is waiting calls out to the others, so the ranks that stay silent have
  /// stalled.
  [[noreturn]] void blame() const {
    std::set<int> silent;
    for (int other = 0; other < size(); ++other) {
      if (other == place_.rank) continue;
      silent.insert(other);
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Isend(nullptr, 0, MPI_BYTE, other, roll_call, all_, &request);
      MPI_Request_free(&request);
    }
    for (const Stopwatch clock; clock.seconds() < 1;) {
      int called = 0;
      MPI_Status status;
      MPI_Iprobe(MPI_ANY_SOURCE, roll_call, all_, &called, &status);
      if (called == 0) continue;
      MPI_Recv(nullptr, 0, MPI_BYTE, status.MPI_SOURCE, roll_call, all_, MPI_STATUS_IGNORE);
      silent.erase(status.MPI_SOURCE);
    }
    // Unwinding could wait for a GPU that is itself waiting for the stalled rank.
    fmt::print(stderr,
               "error: rank {}: {} for {} s; look at the machines and the network, or raise "
               "run.rank_timeout. --resume goes on from the last checkpoint\n",
               place_.rank,
               silent.empty() ? "every rank has waited"
                              : fmt::format("rank {} stalled", fmt::join(silent, " and ")),
               timeout_seconds);
    MPI_Abort(MPI_COMM_WORLD, 1);
    std::_Exit(1);
  }

  MPI_Comm all_ = MPI_COMM_NULL;
  std::vector<float> received_;
};

}  // namespace
}  // namespace edgestep

edgestep::Ranks* edgestep_start_mpi() {
  static edgestep::MpiRanks ranks;
  return &ranks;
}
