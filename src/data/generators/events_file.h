// Generated events, in the files that WatChMaL's users have.
#pragma once

#include <filesystem>

#include "data/generators/events.h"

namespace edgestep {

void write_events(const std::filesystem::path& file, const EventGenerator& generator,
                  bool compress);

void write_generated_geometry(const std::filesystem::path& file);
bool holds_generated_geometry(const std::filesystem::path& file);

}  // namespace edgestep
