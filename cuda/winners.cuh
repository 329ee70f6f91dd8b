#pragma once

#include "ops/fused_operations.h"
#include "pack.cuh"

namespace edgestep::cuda {

/// The winners of one wide pack of channels, which move in one load or store.
struct alignas(wide * sizeof(Winner)) WinnerPack {
  Winner positions[wide];

  __device__ static WinnerPack load(const Winner* from) {
    return *reinterpret_cast<const WinnerPack*>(from);
  }
  __device__ void store(Winner* to) const { store_whole(reinterpret_cast<WinnerPack*>(to), *this); }
};

}  // namespace edgestep::cuda
