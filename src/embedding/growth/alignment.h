// Brings new embeddings near earlier ones. In each function `earlier_rows` has, for each row of
// `now`, its row of `earlier` or no_node. The two tables have the same number of columns, and last
// columns that are 0 throughout `now` stay so.
#pragma once

#include "base/types.h"
#include "base/view.h"

namespace edgestep {

/// Turns all the rows by the orthogonal map that brings the matched ones nearest to their earlier
/// rows, which changes no product of two rows. The rows of `along` are turned with them.
void rotate_onto(Matrix<const float> earlier, View<const Node> earlier_rows, Matrix<float> now,
                 Matrix<float> along = {});

/// The median distance of a matched row from its earlier row, as a share of its own length. It is 0
/// if no row is matched.
float median_gap(Matrix<const float> earlier, View<const Node> earlier_rows,
                 Matrix<const float> now);

/// Moves each matched row straight towards its earlier row, by at most `reach` times its own
/// length. However often a graph is retrained, a row thus stays within that reach of what the
/// present graph gives, and a node whose place has truly changed still moves.
void pull_towards(Matrix<const float> earlier, View<const Node> earlier_rows, float reach,
                  Matrix<float> now);

}  // namespace edgestep
