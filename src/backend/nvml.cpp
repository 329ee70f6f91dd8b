// The toolkit need not have nvml.h, so the few types used are declared here.
#include "backend/nvml.h"

#include <array>
#include <chrono>
#include <climits>

#include "base/shared_library.h"

namespace edgestep::nvml {
namespace {

using Device = void*;

struct ProcessInfo {
  unsigned id;
  unsigned long long bytes;  ///< all ones if unknown
  unsigned gpu_instance;
  unsigned compute_instance;
};

struct Utilisation {
  unsigned kernels;
  unsigned memory;
};

struct FieldValue {
  unsigned field;
  unsigned scope;
  long long timestamp;
  long long latency;
  int type;
  int status;
  unsigned long long value;
};

template <class... Arguments>
bool call(const char* function, Arguments... arguments) {
  static const SharedLibrary library("libnvidia-ml.so.1");
  static const bool started = library.call("nvmlInit_v2");
  return started && library.call(function, arguments...);
}

Device find(const std::string& gpu) {
  Device device = nullptr;
  return call("nvmlDeviceGetHandleByPciBusId_v2", gpu.c_str(), &device) ? device : nullptr;
}

}  // namespace

std::optional<std::string> driver_version() {
  std::array<char, 80> text{};
  if (!call("nvmlSystemGetDriverVersion", text.data(), unsigned{text.size()})) return std::nullopt;
  return text.data();
}

std::optional<std::vector<Process>> processes(const std::string& gpu) {
  Device device = find(gpu);
  unsigned count = 1024;
  std::vector<ProcessInfo> found(count);
  if (device == nullptr ||
      !call("nvmlDeviceGetComputeRunningProcesses_v3", device, &count, found.data())) {
    return std::nullopt;
  }
  std::vector<Process> result(count);
  for (unsigned i = 0; i < count; ++i) {
    result[i].id = found[i].id;
    if (found[i].bytes != ULLONG_MAX) result[i].bytes = static_cast<Index>(found[i].bytes);
  }
  return result;
}

std::optional<bool> are_joined_by_nvlink(const std::string& gpu, const std::string& other) {
  constexpr int nvlink_capability = 2;
  Device from = find(gpu);
  Device to = find(other);
  int status = -1;
  if (from == nullptr || to == nullptr ||
      !call("nvmlDeviceGetP2PStatus", from, to, nvlink_capability, &status)) {
    return std::nullopt;
  }
  return status == 0;
}

std::optional<Index> bytes_sent_by_nvlink(const std::string& gpu) {
  constexpr unsigned kibibytes_of_data_sent = 138;
  constexpr unsigned all_links = UINT_MAX;
  Device device = find(gpu);
  FieldValue sent{kibibytes_of_data_sent, all_links};
  if (device == nullptr || !call("nvmlDeviceGetFieldValues", device, 1, &sent) || sent.status != 0)
    return std::nullopt;
  return static_cast<Index>(sent.value) * 1024;
}

UtilisationMeter::UtilisationMeter(const std::string& gpu) {
  Device device = find(gpu);
  if (device == nullptr) return;
  sampler_ = std::jthread([this, device](const std::stop_token& stop) {
    Utilisation rates{};
    while (!stop.stop_requested() && call("nvmlDeviceGetUtilizationRates", device, &rates)) {
      std::unique_lock lock(mutex_);
      sum_ += rates.kernels / 100.0;
      ++samples_;
      alarm_.wait_for(lock, stop, std::chrono::milliseconds(200), [] { return false; });
    }
  });
}

std::optional<double> UtilisationMeter::mean() const {
  const std::scoped_lock lock(mutex_);
  return samples_ > 0 ? std::optional(sum_ / samples_) : std::nullopt;
}

}  // namespace edgestep::nvml
