// What this machine offers. A value that could not be found out is null.
#pragma once

#include <nlohmann/json.hpp>

#include "backend/device.h"

namespace edgestep {

nlohmann::ordered_json survey_cpu();
nlohmann::ordered_json survey_libraries();

/// Also lists the GPUs that can be used. For each of the others it gives the `problem`.
nlohmann::ordered_json survey_gpus(std::vector<int>& usable);

}  // namespace edgestep
