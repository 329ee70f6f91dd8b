#pragma once

#include <functional>

namespace edgestep {

/// Runs `work` with its parallel loops on `threads` threads, even if that is more than the cores.
void with_threads(int threads, const std::function<void()>& work);

}  // namespace edgestep
