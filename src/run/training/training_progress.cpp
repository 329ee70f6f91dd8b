#include "run/training/training_progress.h"

namespace edgestep {

void TrainingProgress::resume(const std::vector<Epoch>& history) {
  for (const Epoch& epoch : history) earlier_seconds_ += epoch.seconds;
}

void TrainingProgress::update(const Epoch& epoch) {
  const double elapsed = earlier_seconds_ + epoch.seconds;
  const bool ended = epoch.share_done == 1;
  if (ended) earlier_seconds_ = elapsed;
  const bool new_tenth = 10 * epoch.number / epochs_ > 10 * (epoch.number - 1) / epochs_;
  const bool milestone =
      epoch.number == 1 || epoch.number == epochs_ || (new_tenth && !line_.is_redrawn());
  if (!(ended && milestone) && !line_.is_due(elapsed)) return;

  std::string start = fmt::format("epoch {}/{}", epoch.number, epochs_);
  if (!ended) start += fmt::format(" {}%", static_cast<int>(100 * epoch.share_done));
  start += fmt::format("  loss {:.5g}", epoch.loss);
  if (epoch.validation) {
    start +=
        fmt::format("  validation {:.4g}, {}", epoch.validation->loss, score_(*epoch.validation));
  }
  line_.show(start, elapsed, static_cast<double>(epoch.number - 1) + epoch.share_done);
}

}  // namespace edgestep
