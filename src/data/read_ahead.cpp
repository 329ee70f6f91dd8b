#include "data/read_ahead.h"

#include <tbb/task_arena.h>

#include <utility>

namespace edgestep {

ReadAhead::ReadAhead(Index threads, Stages stages)
    : stages_(std::move(stages)), slots_(slots_for(threads)) {
  try {
    while (std::ssize(threads_) < threads) threads_.emplace_back([this] { work(); });
  } catch (...) {
    stop();
    throw;
  }
}

ReadAhead::~ReadAhead() { stop(); }

void ReadAhead::stop() {
  {
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
  }
  freed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

Index ReadAhead::usual_threads() {
  const Index threads = tbb::this_task_arena::max_concurrency();
  return threads > 1 ? threads : 0;
}

void ReadAhead::fill_slot(std::unique_lock<std::mutex>& lock) {
  const Index number = chosen_++ % std::ssize(slots_);
  Slot result{.is_done = true};
  try {
    result.is_past_end = !stages_.choose(number);
    if (!result.is_past_end) {
      lock.unlock();
      stages_.prepare(number);
    }
  } catch (...) {
    result.error = std::current_exception();
  }
  if (!lock) lock.lock();
  has_ended_ = has_ended_ || result.is_past_end || result.error;
  slots_[number] = std::move(result);
  if (&slots_[number] == &due()) done_.notify_one();
}

void ReadAhead::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    freed_.wait(lock, [&] { return has_ended_ || chosen_ - released_ < std::ssize(slots_); });
    if (has_ended_) return;
    fill_slot(lock);
  }
}

bool ReadAhead::is_ready() {
  const std::scoped_lock lock(mutex_);
  return due().is_done;
}

std::optional<Index> ReadAhead::next() {
  std::unique_lock lock(mutex_);
  if (threads_.empty() && !due().is_done) fill_slot(lock);
  done_.wait(lock, [&] { return due().is_done; });
  if (due().error) std::rethrow_exception(due().error);
  if (due().is_past_end) return std::nullopt;
  return released_ % std::ssize(slots_);
}

void ReadAhead::release() {
  {
    const std::scoped_lock lock(mutex_);
    due() = {};
    ++released_;
  }
  freed_.notify_one();
}

}  // namespace edgestep
