#include "runtime/memory_plan.h"

#include <malloc.h>

#include <algorithm>

namespace edgestep {
namespace {

std::shared_ptr<std::byte> allocate_shared(Memory& memory, Index bytes) {
  return {memory.allocate(bytes), [&memory](std::byte* data) { memory.release(data); }};
}

/// Gives one block to the buffers that are too small for a huge page each, if together they fill
/// one. A network reads their rows out of order, and would otherwise keep missing the TLB.
void allocate_side_by_side(Memory& memory, std::vector<std::shared_ptr<Allocation>> allocations) {
  const Index page = memory.huge_page_bytes();
  std::erase_if(allocations, [&](const auto& allocation) {
    return allocation->bytes < page / 16 || allocation->bytes >= page;
  });
  Index total = 0;
  for (const auto& allocation : allocations)
    total += round_up(allocation->bytes, Scratch::alignment);
  if (allocations.empty() || total < page) return;
  const std::shared_ptr<std::byte> block = allocate_shared(memory, total);
  for (std::byte* next = block.get(); const auto& allocation : allocations) {
    allocation->data = {block, next};
    next += round_up(allocation->bytes, Scratch::alignment);
  }
}

}  // namespace

std::shared_ptr<Allocation> MemoryPlan::add(std::string label, Index bytes) {
  return allocations_.emplace_back(
      std::make_shared<Allocation>(Allocation{std::move(label), bytes}));
}

SharedScratch MemoryPlan::reserve_scratch(Index bytes) {
  if (!scratch_) scratch_ = add("scratch", 0);
  scratch_->bytes = std::max(scratch_->bytes, bytes);
  return SharedScratch(scratch_);
}

Index MemoryPlan::total_bytes() const {
  Index total = 0;
  for (const auto& allocation : allocations_) total += allocation->bytes;
  return total;
}

std::vector<std::pair<std::string, Index>> MemoryPlan::bytes_by_purpose() const {
  std::vector<std::pair<std::string, Index>> totals;
  for (const auto& allocation : allocations_) {
    auto total = std::find_if(totals.begin(), totals.end(),
                              [&](const auto& entry) { return entry.first == allocation->label; });
    if (total == totals.end()) total = totals.emplace(total, allocation->label, 0);
    total->second += allocation->bytes;
  }
  return totals;
}

void MemoryPlan::allocate(Memory& memory) {
  malloc_trim(0);  // What reading the data has freed would otherwise count towards the peak.
  allocate_side_by_side(memory, allocations_);
  for (const auto& allocation : allocations_) {
    if (allocation->bytes > 0 && !allocation->data)
      allocation->data = allocate_shared(memory, allocation->bytes);
  }
  *this = {};
}

}  // namespace edgestep
