#include "run/report/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"

namespace edgestep {

Progress::Progress(std::ostream& out, bool terminal, Index epochs, Index items, std::string unit)
    : out_(out), terminal_(terminal), epochs_(epochs), items_(items), unit_(std::move(unit)) {}

Progress::~Progress() {
  if (line_open_) out_ << '\n';
}

void Progress::resume(const std::vector<Epoch>& history) {
  for (const Epoch& epoch : history) earlier_seconds_ += epoch.seconds;
}

bool Progress::is_overdue(double elapsed) const {
  return elapsed - last_shown_ >= (terminal_ ? 0.1 : 30);
}

void Progress::update(const Epoch& epoch) {
  const double elapsed = earlier_seconds_ + epoch.seconds;
  const bool ended = epoch.share_done == 1;
  if (ended) earlier_seconds_ = elapsed;
  const bool new_tenth = 10 * epoch.number / epochs_ > 10 * (epoch.number - 1) / epochs_;
  const bool milestone = epoch.number == 1 || epoch.number == epochs_ || (new_tenth && !terminal_);
  if (!(ended && milestone) && !is_overdue(elapsed)) return;

  std::string start = fmt::format("epoch {}/{}", epoch.number, epochs_);
  if (!ended) start += fmt::format(" {}%", static_cast<int>(100 * epoch.share_done));
  start += fmt::format("  loss {:.5g}", epoch.loss);
  if (epoch.validation) {
    start += fmt::format("  validation {:.4g}, {:.1f}%", epoch.validation->loss,
                         100 * epoch.validation->accuracy);
  }
  show(start, elapsed, static_cast<double>(epoch.number - 1) + epoch.share_done);
}

void Progress::update(std::string_view activity, Index items_done, double seconds) {
  if (!is_overdue(seconds) && !(items_done == items_ && last_shown_ > 0)) return;
  show(fmt::format("{} {}%", activity, 100 * items_done / items_), seconds,
       static_cast<double>(items_done) / static_cast<double>(items_));
}

void Progress::show(std::string_view start, double elapsed, double epochs_done) {
  last_shown_ = elapsed;
  const double per_epoch = std::max(elapsed / epochs_done, 1e-9);
  const double epochs_left = static_cast<double>(epochs_) - epochs_done;
  const std::string line =
      fmt::format("{}  {}/s  {}", start,
                  count_of(static_cast<Index>(static_cast<double>(items_) / per_epoch), unit_),
                  epochs_left == 0 ? format_seconds(elapsed) + " in all"
                                   : format_seconds(per_epoch * epochs_left) + " left");
  out_ << (terminal_ ? '\r' + line + "\x1b[K" : line + '\n') << std::flush;
  line_open_ = terminal_;
}

bool errors_go_to_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

}  // namespace edgestep
