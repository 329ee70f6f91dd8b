#include <cinttypes>
#include <cstdio>

#include "device.h"

#include "memory.h"
#include "settings.h"

namespace edgestep::emulator {

namespace {

struct ReportedCounters : Counters {
  ~ReportedCounters() {
    if (!reports) return;
    std::fprintf(stderr,
                 "CUDA emulator: %" PRId64 " launches, %" PRId64 " sorts, %" PRId64
                 " multiply-adds\n",
                 launches, sorts, multiply_adds);
  }

  bool reports = !settings().execute;
};

}  // namespace

Counters& counters() {
  static ReportedCounters instance;
  return instance;
}

int& current_device() {
  static int device = 0;
  return device;
}

cudaError_t& last_error() {
  static cudaError_t error = cudaSuccess;
  return error;
}

cudaError_t initialise() {
  switch (settings().driver) {
    case Driver::current:
      break;
    case Driver::old:
    case Driver::none:
      return last_error() = cudaErrorInsufficientDriver;
    case Driver::not_ready:
      return last_error() = cudaErrorSystemNotReady;
    case Driver::mismatched:
      return last_error() = cudaErrorSystemDriverMismatch;
    case Driver::compat:
      return last_error() = cudaErrorCompatNotSupportedOnDevice;
  }
  if (settings().devices == 0) return last_error() = cudaErrorNoDevice;
  return cudaSuccess;
}

// Other programs seem to hold part of every device but the last, so that a choice by free memory
// differs from a choice of the first.
std::size_t free_bytes(int device) {
  const std::size_t share = settings().memory / 2 / settings().devices;
  return settings().memory - (settings().devices - 1 - device) * share - bytes_in_use(device);
}

}  // namespace edgestep::emulator

void edgestep_emulator_counters(edgestep::emulator::Counters* counters) {
  *counters = edgestep::emulator::counters();
}
