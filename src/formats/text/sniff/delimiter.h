#pragma once

#include "formats/text/fields.h"

namespace edgestep {

struct DetectedDelimiter {
  char best = blanks;
  bool commas_fit_too = false;
};

/// The delimiter that most of the lines seem to use.
DetectedDelimiter detect_delimiter(const std::vector<std::string_view>& lines);

}  // namespace edgestep
