#pragma once

#include "edgestep/error.h"

namespace edgestep {

/// Training has reached infinity or NaN.
class Diverged : public Error {
 public:
  using Error::Error;
};

}  // namespace edgestep
