#pragma once

#include "ops/neighbour_operations.h"
#include "pack.cuh"

namespace edgestep::cuda {

/// The winners of one wide pack of channels, which move in one load or store.
struct alignas(wide * sizeof(Slot)) SlotPack {
  Slot slots[wide];

  __device__ static SlotPack load(const Slot* from) {
    return *reinterpret_cast<const SlotPack*>(from);
  }
  __device__ void store(Slot* to) const { store_whole(reinterpret_cast<SlotPack*>(to), *this); }
};

}  // namespace edgestep::cuda
