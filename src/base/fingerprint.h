#pragma once

#include <libdeflate.h>

#include <vector>

#include "base/view.h"

namespace edgestep {

/// A CRC-32 of data, to tell whether it has changed by accident.
class Fingerprint {
 public:
  template <class T>
  Fingerprint& add(View<T> values) {
    value_ = libdeflate_crc32(value_, &values.size, sizeof(values.size));
    if (!values.empty()) value_ = libdeflate_crc32(value_, values.data, values.bytes());
    return *this;
  }

  template <class T>
  Fingerprint& add(const std::vector<T>& values) {
    return add(view_of(values));
  }

  Index value() const { return static_cast<Index>(value_); }

 private:
  std::uint32_t value_ = 0;
};

}  // namespace edgestep
