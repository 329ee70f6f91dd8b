#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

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
  /// Takes the place of `values` if FitControl::may_leave_rows has left them on the device.
  RowDownload download;

  Matrix<const float> matrix() const {
    return as_matrix(view_of(values), std::ssize(values) / dimension, dimension);
  }
};

}  // namespace edgestep
