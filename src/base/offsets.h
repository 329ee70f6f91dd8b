#pragma once

#include "base/view.h"

namespace edgestep {

/// The group that holds a row, given the groups' first rows and a closing entry.
EDGESTEP_PORTABLE Index group_of(View<const Index> offsets, Index row) {
  Index group = 0;
  for (Index after = offsets.size - 1; after - group > 1;) {
    const Index middle = (group + after) / 2;
    (offsets[middle] <= row ? group : after) = middle;
  }
  return group;
}

/// The first row of each group, and a closing entry. Where runs of groups have one size, as a
/// graph's lists of nearest neighbours do, only the runs are listed.
struct Offsets {
  View<const Index> starts;  ///< the first row of each run, or of each group if there are no runs
  View<const Index> runs;    ///< the first group of each run

  EDGESTEP_PORTABLE Index groups() const {
    return runs.empty() ? starts.size - 1 : runs[runs.size - 1];
  }
  /// The run must have a group.
  EDGESTEP_PORTABLE Index group_size(Index run) const {
    return (starts[run + 1] - starts[run]) / (runs[run + 1] - runs[run]);
  }
  EDGESTEP_PORTABLE Index operator[](Index group) const {
    if (runs.empty()) return starts[group];
    if (group == groups()) return starts[starts.size - 1];
    const Index run = group_of(runs, group);
    return starts[run] + (group - runs[run]) * group_size(run);
  }
};

}  // namespace edgestep
