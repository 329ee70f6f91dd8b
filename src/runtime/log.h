// Notes and warnings for the user, on standard error.
#pragma once

#include <fmt/format.h>

#include <iostream>
#include <utility>

#include "base/text.h"

namespace edgestep {

template <class... Arguments>
void note(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  std::cerr << printable(fmt::format(format, std::forward<Arguments>(arguments)...)) + '\n';
}

template <class... Arguments>
void warn(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  note("warning: {}", fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace edgestep
