// Shadows Thrust's header, so that thrust::cuda::par_nosync(allocator).on(stream) runs emulated.
//
// Thrust's generic layer reduces transform, sequence, fill, sort, the vectorised searches and many
// more to the few primitives below, which it finds by argument-dependent lookup. Each primitive is
// an emulated kernel, and so is queued, counted and checked like any other.
#pragma once

#include <thrust/execution_policy.h>
#include <thrust/iterator/iterator_traits.h>
#include <thrust/system/cuda/error.h>
#include <thrust/system/system_error.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../../../../intrinsics.h"
#include "../../../../launch.h"

namespace edgestep::emulator::algorithms {

template <class Iterator>
using ValueOf = ::cuda::std::iterator_traits<Iterator>::value_type;

template <class Allocator>
struct Policy : thrust::execution_policy<Policy<Allocator>> {
  Policy(Allocator& scratch, cudaStream_t queue) : allocator(scratch), stream(queue) {}
  Policy on(cudaStream_t queue) const { return {allocator, queue}; }

  Allocator& allocator;
  cudaStream_t stream;
};

/// As Thrust does, this clears the error of a launch that failed, and throws it.
inline void throw_if_refused() {
  if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess) {
    throw thrust::system_error(status, thrust::cuda_category());
  }
}

template <class Iterator, class Function>
void for_each_kernel(Iterator first, std::int64_t count, Function function) {
  const std::int64_t index = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) function(first[index]);
}

template <class Allocator, class Iterator, class Size, class Function>
Iterator for_each_n(Policy<Allocator>& policy, Iterator first, Size size, Function function) {
  constexpr unsigned threads = 128;
  const auto count = static_cast<std::int64_t>(size);
  if (count <= 0) return first;
  launch("thrust::for_each", static_cast<unsigned>((count + threads - 1) / threads), threads, 0,
         policy.stream, for_each_kernel<Iterator, Function>, first, count, function);
  throw_if_refused();
  return first + count;
}

template <class Allocator, class Iterator, class Function>
Iterator for_each(Policy<Allocator>& policy, Iterator first, Iterator last, Function function) {
  return algorithms::for_each_n(policy, first, last - first, function);
}

/// Stands for the values of a sort that has only keys.
struct NoValues {};

template <class Keys, class Values>
struct Records {
  Keys keys;
  Values values;

  template <class Source>
  void assign(std::int64_t index, const Source& source, std::int64_t source_index) const {
    keys[index] = source.keys[source_index];
    if constexpr (!std::is_same_v<Values, NoValues>) values[index] = source.values[source_index];
  }
};

/// Merges each pair of neighbouring sorted runs. Ties go to the left run, which keeps it stable.
template <class Source, class Target, class Less>
void merge_runs(Source source, Target target, std::int64_t count, std::int64_t run, Less less) {
  for (std::int64_t begin = 0; begin < count; begin += 2 * run) {
    const std::int64_t middle = begin + run < count ? begin + run : count;
    const std::int64_t end = middle + run < count ? middle + run : count;
    for (std::int64_t index = begin, left = begin, right = middle; index < end; ++index) {
      const bool take_right =
          left == middle || (right < end && less(source.keys[right], source.keys[left]));
      target.assign(index, source, take_right ? right++ : left++);
    }
  }
}

template <class Data, class Scratch, class Less>
void sort_kernel(Data data, Scratch scratch, std::int64_t count, Less less) {
  for (std::int64_t run = 1; run < count; run *= 4) {
    merge_runs(data, scratch, count, run, less);
    merge_runs(scratch, data, count, 2 * run, less);
  }
}

// Like the real sort, this borrows a copy of the keys and values from the allocator, and gives it
// back as soon as the work is queued.
template <class Allocator, class Keys, class Values, class Less>
void stable_sort_by_key(Policy<Allocator>& policy, Keys first, Keys last, Values values,
                        Less less) {
  const std::int64_t count = last - first;
  if (count <= 0) return;
  constexpr std::size_t alignment = 256;
  const auto sort_with = [&](auto scratch) {
    using Data = Records<Keys, Values>;
    launch("thrust::sort", 1, 1, 0, policy.stream, sort_kernel<Data, decltype(scratch), Less>,
           Data{first, values}, scratch, count, less);
    throw_if_refused();
  };

  using Key = ValueOf<Keys>;
  const std::size_t key_bytes = (count * sizeof(Key) + alignment - 1) / alignment * alignment;
  std::size_t bytes = key_bytes;
  if constexpr (!std::is_same_v<Values, NoValues>) bytes += count * sizeof(ValueOf<Values>);

  char* const storage = policy.allocator.allocate(bytes);
  auto* const keys = reinterpret_cast<Key*>(storage);
  if constexpr (std::is_same_v<Values, NoValues>) {
    sort_with(Records<Key*, NoValues>{keys, {}});
  } else {
    using Value = ValueOf<Values>;
    sort_with(Records<Key*, Value*>{keys, reinterpret_cast<Value*>(storage + key_bytes)});
  }
  policy.allocator.deallocate(storage, bytes);
}

template <class Allocator, class Keys, class Less>
void stable_sort(Policy<Allocator>& policy, Keys first, Keys last, Less less) {
  algorithms::stable_sort_by_key(policy, first, last, NoValues{}, less);
}

template <bool inclusive, class Input, class Output, class Sum, class Add>
void scan_kernel(Input input, Output output, std::int64_t count, Sum sum, Add add) {
  static_assert(std::is_integral_v<Sum>, "a GPU's floating-point scans are not deterministic");
  for (std::int64_t index = 0; index < count; ++index) {
    const Sum before = sum;
    const auto value = static_cast<Sum>(input[index]);
    sum = inclusive && index == 0 ? value : static_cast<Sum>(add(before, value));
    output[index] = inclusive ? sum : before;
  }
}

template <bool inclusive, class Input, class Output, class Sum, class Add>
Output scan(cudaStream_t stream, Input first, Input last, Output output, Sum initial, Add add) {
  const std::int64_t count = last - first;
  if (count <= 0) return output;
  launch("thrust::scan", 1, 1, 0, stream, scan_kernel<inclusive, Input, Output, Sum, Add>, first,
         output, count, initial, add);
  throw_if_refused();
  return output + count;
}

template <class Allocator, class Input, class Output, class Add>
Output inclusive_scan(Policy<Allocator>& policy, Input first, Input last, Output output, Add add) {
  return scan<true>(policy.stream, first, last, output, ValueOf<Input>{}, add);
}

template <class Allocator, class Input, class Output, class Sum, class Add>
Output exclusive_scan(Policy<Allocator>& policy, Input first, Input last, Output output,
                      Sum initial, Add add) {
  return scan<false>(policy.stream, first, last, output, initial, add);
}

// These return a result to the host, so they wait for the device even under par_nosync.
template <class Allocator, class... Arguments>
void reduce(Policy<Allocator>&, Arguments...) = delete;
template <class Allocator, class... Arguments>
void reduce_by_key(Policy<Allocator>&, Arguments...) = delete;
template <class Allocator, class... Arguments>
void unique(Policy<Allocator>&, Arguments...) = delete;
template <class Allocator, class... Arguments>
void copy_if(Policy<Allocator>&, Arguments...) = delete;
template <class Allocator, class... Arguments>
void min_element(Policy<Allocator>&, Arguments...) = delete;
template <class Allocator, class... Arguments>
void max_element(Policy<Allocator>&, Arguments...) = delete;

}  // namespace edgestep::emulator::algorithms

THRUST_NAMESPACE_BEGIN
namespace cuda {

template <class Allocator>
edgestep::emulator::algorithms::Policy<Allocator> par_nosync(Allocator& allocator) {
  return {allocator, nullptr};
}

}  // namespace cuda
THRUST_NAMESPACE_END
