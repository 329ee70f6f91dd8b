#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "base/view.h"

namespace edgestep {

/// The processes of one job, and what they do together on the host. This class is a process on its
/// own. All ranks must make the same calls in the same order, from their main threads. A call
/// ends the job, naming the rank, if one does not join it in time.
class Ranks {
 public:
  struct Place {
    int rank = 0;
    int size = 1;
    int local_rank = 0;  ///< among those on the same machine
    int local_size = 1;
    int sharing_cores = 1;  ///< the ranks that may use this one's cores, itself included
  };
  /// The cost of this rank's collectives, on the host and on its device. The seconds include
  /// waiting.
  struct Traffic {
    Index bytes = 0;
    double seconds = 0;
  };

  virtual ~Ranks() = default;

  const Place& place() const { return place_; }
  int size() const { return place_.size; }
  /// The rank that writes the outputs.
  bool is_root() const { return place_.rank == 0; }
  /// This rank's part of so many things.
  RowRange share_of(Index count) const {
    const Index first = count * place_.rank / size();
    return {first, count * (place_.rank + 1) / size() - first};
  }

  /// Gives every rank the sums.
  virtual void sum(View<float> /*values*/) {}
  virtual void sum(View<double> /*values*/) {}
  double sum(double value) {
    sum(View<double>{&value, 1});
    return value;
  }

  /// `parts` has an equal part for each rank, in order. Each brings its own, and gets the others.
  virtual void gather(View<std::byte> /*parts*/) {}
  /// `parts` is divided as for gather(). Each rank gets the sums of its own part, and the other
  /// parts are spoilt.
  virtual void sum_parts(View<float> /*parts*/) {}

  /// Gives every rank all their values, in the ranks' order.
  template <class T>
  std::vector<T> concatenate(const std::vector<T>& values) {
    const std::vector<std::byte> bytes = concatenate_bytes(
        {reinterpret_cast<const std::byte*>(values.data()), view_of(values).bytes()});
    std::vector<T> all(bytes.size() / sizeof(T));
    std::copy(bytes.begin(), bytes.end(), reinterpret_cast<std::byte*>(all.data()));
    return all;
  }

  /// Has no time limit, and so can follow long work of one rank.
  virtual void wait_for_all() {}
  /// Ends every rank with this exit status.
  virtual void abort(int /*status*/) {}

  double timeout_seconds = 600;
  Traffic traffic;

 protected:
  virtual std::vector<std::byte> concatenate_bytes(View<const std::byte> mine) {
    return {mine.begin(), mine.end()};
  }

  Place place_;
};

}  // namespace edgestep
