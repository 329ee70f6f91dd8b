#pragma once

#include <algorithm>

#include "ops/input/neighbour_operations.h"

namespace edgestep {

/// A centre, and the later centres whose rows are prefetched meanwhile.
struct Centres {
  Index now;
  Index soon;  ///< the centre whose own rows are prefetched
  /// The centre whose row as a neighbour is prefetched, since earlier centres read it.
  Index later;
};

/// The centres at and after a place in the neighbours' order, whose lists it prefetches.
[[gnu::always_inline]] inline Centres look_ahead(const Neighbours& neighbours, Index place,
                                                 Index last_place) {
  const Centres centres{neighbours.node_at(place),
                        neighbours.node_at(std::min(place + 6, last_place)),
                        neighbours.node_at(std::min(place + 56, last_place))};
  __builtin_prefetch(&neighbours.offsets[centres.later]);
  // A list of the usual length may lie on three cache lines.
  for (const Index entry : {0, 16, 31})
    __builtin_prefetch(neighbours.of(centres.soon).data + entry);
  return centres;
}

}  // namespace edgestep
