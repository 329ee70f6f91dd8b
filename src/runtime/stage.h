#pragma once

#include <array>
#include <cstddef>

namespace edgestep {

/// What a run spends its time on. Watch Your Step fuses its two passes into `gradients`. The device
/// is `starved` while it waits for the host's next batch, and `wait` is the host waiting for it.
enum class Stage {
  read,
  starved,
  input,
  knn,
  walks,
  forward,
  backward,
  gradients,
  update,
  products,
  whitening,
  evaluate,
  save,
  wait
};

inline constexpr std::array stage_names{
    "read",   "waiting for data", "input",     "kNN",
    "walks",  "forward",          "backward",  "forward and backward",
    "update", "sparse products",  "whitening", "evaluate",
    "save",   "waiting"};

inline const char* name_of(Stage stage) { return stage_names[static_cast<std::size_t>(stage)]; }

inline bool is_on_host(Stage stage) { return stage == Stage::read || stage >= Stage::evaluate; }

class StageTimer {
 public:
  virtual ~StageTimer() = default;

  /// Returns what end_stage needs. Stages on the device do not nest.
  virtual double begin_stage(Stage stage) = 0;
  virtual void end_stage(Stage stage, double start) noexcept = 0;
};

/// Times the host itself, and hears from a device that keeps its own time.
class StageLog : public StageTimer {
 public:
  virtual void add_from_device(Stage stage, double seconds_ago, double seconds) = 0;
};

class StageRange {
 public:
  StageRange(StageTimer& timer, Stage stage)
      : timer_(timer), stage_(stage), start_(timer.begin_stage(stage)) {}
  StageRange(const StageRange&) = delete;
  StageRange& operator=(const StageRange&) = delete;
  ~StageRange() { timer_.end_stage(stage_, start_); }

 private:
  StageTimer& timer_;
  Stage stage_;
  double start_;
};

template <class Work>
auto timed(StageTimer& timer, Stage stage, const Work& work) {
  const StageRange range(timer, stage);
  return work();
}

}  // namespace edgestep
