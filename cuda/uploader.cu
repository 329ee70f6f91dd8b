#include <algorithm>
#include <cstring>

#include "uploader.cuh"

namespace edgestep::cuda {

Uploader::Uploader(cudaStream_t work) : work_(work), copies_(create_stream()) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, upload_slots * upload_slot_bytes), "pin memory for uploads");
  pinned_.reset(static_cast<std::byte*>(memory));
  check(cudaMalloc(&memory, upload_slots * upload_slot_bytes), "allocate room for uploads");
  staged_.reset(static_cast<std::byte*>(memory));
  for (Slot& slot : slots_) {
    slot.arrived = create_event(cudaEventDisableTiming);
    slot.emptied = create_event(cudaEventDisableTiming);
  }
}

Uploader::~Uploader() { cudaStreamSynchronize(work_); }

void Uploader::upload(View<const std::byte> host, std::byte* device, StageTimer& timer) {
  constexpr Index half = upload_slots / 2;
  for (Index done = 0; done < host.size; done += upload_slot_bytes, ++blocks_sent_) {
    const Index bytes = std::min(Index{upload_slot_bytes}, host.size - done);
    const Index number = blocks_sent_ % upload_slots;
    const Slot& slot = slots_[number];
    std::byte* const pinned = pinned_.get() + number * upload_slot_bytes;
    std::byte* const staged = staged_.get() + number * upload_slot_bytes;

    if (blocks_sent_ >= upload_slots && number % half == 0) {
      const StageRange waiting(timer, Stage::wait);
      check(cudaEventSynchronize(slots_[number + half - 1].emptied.get()), "finish its work");
    }
    std::memcpy(pinned, host.data + done, bytes);
    check(cudaMemcpyAsync(staged, pinned, bytes, cudaMemcpyHostToDevice, copies_.get()), "upload");
    check(cudaEventRecord(slot.arrived.get(), copies_.get()), "mark an upload");
    check(cudaStreamWaitEvent(work_, slot.arrived.get(), 0), "await an upload");
    check(cudaMemcpyAsync(device + done, staged, bytes, cudaMemcpyDeviceToDevice, work_),
          "move an upload");
    check(cudaEventRecord(slot.emptied.get(), work_), "mark an upload");
  }
}

}  // namespace edgestep::cuda
