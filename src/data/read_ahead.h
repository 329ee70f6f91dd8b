#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "base/types.h"

namespace edgestep {

/// Prepares items of work on threads of its own, and hands them over in order. Each item has one
/// of a few slots, whose buffers are the caller's.
///
/// oneTBB's pipeline would run the last stage on any of its threads. Here the caller's thread takes
/// the items and does nothing else, as a GPU's context and MPI need.
class ReadAhead {
 public:
  struct Stages {
    /// Says what the next item is, or returns false at the end. Calls come one at a time.
    std::function<bool(Index slot)> choose;
    std::function<void(Index slot)> prepare;
  };

  /// With no threads, next() prepares each item itself.
  ReadAhead(Index threads, Stages stages);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead();

  static Index slots_for(Index threads) { return threads == 0 ? 1 : threads + 2; }
  /// None if the job has one thread, and otherwise as many as it has.
  static Index usual_threads();

  /// Whether next() would return at once.
  bool is_ready();
  /// The slot of the next item, or nothing at the end. The slot is the caller's until release().
  /// A stage's exception is thrown here, when its item's turn has come.
  std::optional<Index> next();
  void release();

 private:
  struct Slot {
    bool is_done = false;
    bool is_past_end = false;
    std::exception_ptr error;
  };

  /// Fills the next free slot. The lock is given up while the item is prepared.
  void fill_slot(std::unique_lock<std::mutex>& lock);
  void work();
  void stop();
  Slot& due() { return slots_[released_ % slots_.size()]; }

  Stages stages_;
  std::vector<Slot> slots_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::condition_variable done_;
  Index chosen_ = 0;
  Index released_ = 0;
  bool has_ended_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace edgestep
