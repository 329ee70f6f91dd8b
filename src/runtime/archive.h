#pragma once

#include <string>
#include <vector>

#include "runtime/row_share.h"

namespace edgestep {

/// A checkpoint that is being either written or read. Whatever has state lists it once, in a
/// function `transfer`, which thus serves both directions. Every number must be finite. All ranks
/// transfer together, and hold the same values unless a table is split among them.
class Archive {
 public:
  virtual ~Archive() = default;

  virtual bool is_reading() const = 0;

  /// A vector that is not empty is read only from an array of its own size.
  virtual void transfer(const std::string& name, std::vector<float>& values) = 0;
  virtual void transfer(const std::string& name, std::vector<double>& values) = 0;
  /// A table is stored as float32, and without the padding of its rows, which reading sets to zero.
  virtual void transfer(const std::string& name, Memory& memory, Mixed device,
                        const RowShare& share) = 0;

  /// An integer is below 2⁵³.
  template <class Number>
  void transfer_number(const std::string& name, Number& number) {
    std::vector<double> one{static_cast<double>(number)};
    transfer(name, one);
    number = static_cast<Number>(one.front());
  }

  /// Transfers a running total that lies on a device.
  void transfer_total(const std::string& name, Memory& memory, View<double> total) {
    double value = 0;
    if (!is_reading()) memory.download(total, &value);
    transfer_number(name, value);
    if (is_reading()) memory.upload(&value, total);
  }
};

}  // namespace edgestep
