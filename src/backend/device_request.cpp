#include "backend/device_request.h"

#include <fmt/format.h>

#include "base/text.h"

namespace edgestep {

std::optional<DeviceRequest> DeviceRequest::parse(std::string_view text) {
  if (text == "auto") return DeviceRequest{Kind::automatic};
  if (text == "cpu") return DeviceRequest{Kind::cpu};
  if (text == "cuda") return DeviceRequest{Kind::cuda};
  constexpr std::string_view prefix = "cuda:";
  if (!text.starts_with(prefix)) return std::nullopt;
  const auto number = parse_number<int>(text.substr(prefix.size()));
  if (!number || *number < 0) return std::nullopt;
  return DeviceRequest{Kind::cuda, number};
}

std::string DeviceRequest::text() const {
  if (kind == Kind::cuda) return index ? fmt::format("cuda:{}", *index) : "cuda";
  return kind == Kind::cpu ? "cpu" : "auto";
}

}  // namespace edgestep
