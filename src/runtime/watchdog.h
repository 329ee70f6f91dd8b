#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace edgestep {

/// Calls `alarm`, from a thread of its own, if it stays armed for longer than its patience.
class Watchdog {
 public:
  Watchdog(double patience_seconds, const std::function<void()>& alarm)
      : thread_([this, patience_seconds, alarm](const std::stop_token& stop) {
          // Counting ticks, and not the clock, leaves out any time that the job spent suspended.
          const std::chrono::duration<double> tick(patience_seconds / ticks);
          std::unique_lock lock(mutex_);
          while (!timer_.wait_for(lock, stop, tick, [&] { return stop.stop_requested(); })) {
            if (armed_ && ++ticks_armed_ == ticks + 1) alarm();
          }
        }) {}

  void set_armed(bool armed) {
    const std::scoped_lock lock(mutex_);
    armed_ = armed;
    ticks_armed_ = 0;
  }

 private:
  static constexpr int ticks = 10;

  std::mutex mutex_;
  std::condition_variable_any timer_;
  bool armed_ = false;
  int ticks_armed_ = 0;
  std::jthread thread_;
};

}  // namespace edgestep
