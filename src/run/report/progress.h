#pragma once

#include <ostream>
#include <string>

#include "run/training/epoch.h"

namespace edgestep {

/// Shows the epoch, the loss, the rate and the time left: on a terminal in one line that is
/// redrawn, and in a log in plain lines, at each tenth of the run and at least every half minute.
class Progress {
 public:
  /// Each epoch handles `items` of `unit`, which is a noun in the singular.
  Progress(std::ostream& out, bool terminal, Index epochs, Index items, std::string unit);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Counts epochs that an earlier process ran.
  void resume(const std::vector<Epoch>& history);
  /// Reports from within an epoch may come too.
  void update(const Epoch& epoch);
  /// For a single pass that is not training, which is shown only if it takes a while.
  void update(std::string_view activity, Index items_done, double seconds);

 private:
  bool is_overdue(double elapsed) const;
  void show(std::string_view start, double elapsed, double epochs_done);

  std::ostream& out_;
  bool terminal_;
  Index epochs_;
  Index items_;
  std::string unit_;
  double earlier_seconds_ = 0;  ///< of the epochs that have ended
  double last_shown_ = 0;
  bool line_open_ = false;
};

/// Whether standard error is a terminal that can redraw a line.
bool errors_go_to_terminal();

}  // namespace edgestep
