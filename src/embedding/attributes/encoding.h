#pragma once

#include <vector>

#include "embedding/attributes/layout.h"
#include "embedding/attributes/sparse_rows.h"

namespace edgestep {

/// Scales a file's columns, so that they can be compared. A value x becomes
/// weight · asinh((x − centre) / spread), and a missing one becomes 0. The row z is then divided
/// by √(1 + |z|²), which makes a long text no heavier than a short one, and yet keeps the size of
/// a lone number.
///
/// The centre is the column's median, so a column of mostly zeros stays sparse. The spread is the
/// median distance of the other values, so the unit does not matter, and asinh tames long tails.
/// The weight grows with the rarity of those other values, as in TF-IDF.
struct AttributeEncoding {
  static AttributeEncoding fit(const AttributeLayout& layout, const SparseRows& values);

  /// The result has one column for each of `columns`.
  SparseRows encode(const SparseRows& values) const;
  Index width() const { return std::ssize(columns); }

  /// The file's columns that are kept, in order: those in which two values differ from the centre.
  std::vector<Node> columns;
  std::vector<float> centres;
  std::vector<float> spreads;
  std::vector<float> weights;
};

}  // namespace edgestep
