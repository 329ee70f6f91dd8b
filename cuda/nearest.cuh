// A warp holds a query's nearest candidates in order, so that selection needs no memory. Each lane
// has `Slots` consecutive ones, and an insertion takes one shuffle however many those are. A k that
// even the most slots cannot hold takes further rounds, each for the next so many.
#pragma once

#include <type_traits>

#include "launch.cuh"
#include "ops/neighbour_operations.h"

namespace edgestep::cuda {

/// Orders by distance, then by node: the bits of floats from 0 up rise with their values.
using Key = unsigned long long;
inline constexpr Key no_key = ~Key{0};

__device__ inline Key key_of(float distance, Node node) {
  return Key{__float_as_uint(distance)} << 32 | static_cast<unsigned>(node);
}

inline constexpr int most_slots = 4;

/// The whole warp calls every function. `wanted` is the same throughout a round.
template <int Slots>
struct Nearest {
  static constexpr int capacity = Slots * warp_size;

  __device__ Nearest() { clear(); }

  /// Each lane offers a candidate, or no_key.
  __device__ void offer(Key key, int wanted) {
    unsigned left = __ballot_sync(all_lanes, (Slots < most_slots || key >= least) && key < worst);
    if (left == 0) return;
    for (; left != 0; left &= left - 1)
      insert(__shfl_sync(all_lanes, key, __ffs(static_cast<int>(left)) - 1));
    Key last = keys[0];
    for (int slot = 1; slot < Slots; ++slot)
      last = slot <= (wanted - 1) % Slots ? keys[slot] : last;
    worst = __shfl_sync(all_lanes, last, (wanted - 1) / Slots);
  }

  /// Writes a round's nodes, and prepares the next round.
  __device__ void finish(Node* out, int wanted, Node centre) {
    for (int slot = 0; slot < Slots; ++slot) {
      // Only NaN among the points can leave a slot without a key.
      if (const int place = lane_index() * Slots + slot; place < wanted)
        out[place] = keys[slot] == no_key ? centre : static_cast<Node>(keys[slot]);
    }
    least = worst + 1;
    clear();
  }

  Key keys[Slots];
  Key least = 0;  ///< smaller keys belong to earlier rounds, which only most_slots can have
  Key worst;      ///< the last that is wanted

 private:
  __device__ void clear() {
    for (Key& key : keys) key = no_key;
    worst = no_key;
  }

  __device__ void insert(Key key) {
    Key below = __shfl_up_sync(all_lanes, keys[Slots - 1], 1);
    if (lane_index() == 0) below = 0;
    for (Key& mine : keys) {
      const Key was = mine;
      if (key < was) mine = key < below ? below : key;
      below = was;
    }
  }
};

/// Returns choose(slots), for the fewest slots that hold the neighbours' lists, as a constant.
template <class Choose>
auto with_slots_for(const Neighbours& neighbours, const Choose& choose) {
  const Index k = neighbours.largest_degree - (neighbours.with_self ? 1 : 0);
  if (k <= Nearest<1>::capacity) return choose(std::integral_constant<int, 1>());
  if (k <= Nearest<2>::capacity) return choose(std::integral_constant<int, 2>());
  return choose(std::integral_constant<int, most_slots>());
}

}  // namespace edgestep::cuda
