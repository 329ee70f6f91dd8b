#include "sort.cuh"

#include <thrust/sort.h>

#include "thrust.cuh"

namespace edgestep::cuda {
namespace {

template <class Key, class Value>
void radix_sort(const Queue& queue, View<Key> keys, Value* values, View<std::byte> space) {
  ScratchAllocator allocator(space);
  run_thrust("launch Thrust's sort", [&] {
    thrust::stable_sort_by_key(thrust::cuda::par_nosync(allocator).on(queue.stream), keys.begin(),
                               keys.end(), values);
  });
}

}  // namespace

void sort_words(const Queue& queue, View<std::uint32_t> keys, std::uint64_t* values,
                View<std::byte> space) {
  radix_sort(queue, keys, values, space);
}

void sort_words(const Queue& queue, View<std::uint64_t> keys, std::uint32_t* values,
                View<std::byte> space) {
  radix_sort(queue, keys, values, space);
}

}  // namespace edgestep::cuda
