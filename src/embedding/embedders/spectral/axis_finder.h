#pragma once

#include <vector>

#include "ops/backend.h"

namespace edgestep {

/// Finds the principal axes of tables on a device, and moves tables between it and the host.
class AxisFinder {
 public:
  /// Views side by side, and each column's weight in their principal axes. No weights means all 1.
  struct Views {
    Matrix<float> table;
    std::vector<float> weights;
  };

  /// A table has at most `rows` and `columns`. One that goes to or from the host has at most
  /// `host_columns`, with its padding.
  AxisFinder(Backend& backend, MemoryPlan& plan, Index rows, Index columns, Index host_columns);

  std::vector<float> mean_of(Matrix<const float> rows) const;
  /// Centres the rows, and returns the map onto their principal axes, each divided by its variance
  /// to the `power`. The map lasts until the next call.
  Matrix<const float> find(const Views& views, double power, Index axes) const;
  /// Does the same without centring.
  Matrix<const float> axes_about_zero(const Views& views, double power, Index axes) const;

  /// Adds the host's rows to the first columns of the table.
  void add_from_host(Matrix<const float> host, Matrix<float> table) const;
  /// Projects the views onto as many of their principal axes as `host` has columns.
  void project_to_host(const Views& views, Matrix<float> host) const;

 private:
  Backend& backend_;
  Buffer<float> mean_;
  Buffer<float> square_;  ///< the moments, and then the axes
  Buffer<float> block_;
  SharedScratch scratch_;
};

}  // namespace edgestep
