#pragma once

#include <stdexcept>

#pragma GCC visibility push(default)
namespace edgestep {

/// A failure of the machine or of training, such as a missing GPU. The program exits with 1.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Bad arguments, configuration or data. The program exits with 2.
class InputError : public Error {
 public:
  using Error::Error;
};

/// Training stopped on request or at its time limit, and can be resumed. The program exits with 75.
class Stopped : public Error {
 public:
  using Error::Error;
};

}  // namespace edgestep
#pragma GCC visibility pop
