#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/large_vectors.h"
#include "base/view.h"
#include "data/graph/graph.h"

namespace edgestep {

struct AttributeMap;

/// How two embeddings give the score of a link.
enum class Scoring {
  halves,  ///< The source's left half is multiplied by the target's right half.
  cosine
};

/// Gives a table's rows to a visitor in order, some at a time, and uses the table up.
using RowDownload = std::function<void(const std::function<void(Matrix<const float>)>&)>;

/// Node embeddings, on the host.
struct Embeddings {
  Index dimension = 0;
  std::vector<float> values;  ///< a row for each node
  std::vector<float> attention;
  Scoring scoring = Scoring::halves;
  std::string purpose = "links";
  /// The weight of each of a pair's signals, if the purpose has a blend.
  std::vector<double> blend;
  /// The sorted edges that a warm start's embeddings were trained on, and that this graph lacks.
  std::vector<Edge> earlier_edges;
  Index rank = 0;               ///< the columns of `factors`
  std::vector<float> factors;   ///< a row for each node, if there is a blend; see ranking/factors.h
  bool has_attributes = false;  ///< whether attributes have placed the nodes that have no edges
  /// It is null without attributes, and if only parts of a file were read.
  std::shared_ptr<const AttributeMap> attribute_map;
  /// Takes the place of `values` while they are still on the device.
  RowDownload download;

  /// Brings any rows that are still on the device into `values`. All the ranks call this, and only
  /// the root gets the rows.
  void fetch(Index nodes) {
    if (!download) return;
    std::exchange(download, nullptr)([&](Matrix<const float> rows) {
      values.reserve(nodes * dimension);
      resize_in_parallel(values, std::ssize(values) + rows.size());
      std::copy_n(rows.data, rows.size(), values.end() - rows.size());
    });
  }

  Matrix<const float> matrix() const {
    return as_matrix(view_of(values), std::ssize(values) / dimension, dimension);
  }
};

}  // namespace edgestep
