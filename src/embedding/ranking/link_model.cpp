#include "embedding/ranking/link_model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace edgestep {

double dot_product(const float* a, const float* b, Index size) {
  return std::transform_reduce(a, a + size, b, 0.0, std::plus<>(), std::multiplies<>());
}

float inverse_length(const float* row, Index dimension) {
  const double squares = dot_product(row, row, dimension);
  return squares > 0 ? static_cast<float>(1 / std::sqrt(squares)) : 0;
}

void LinkModel::write_query(Node source, const float* own, bool by_cosine, float* query) const {
  const Index dimension = embeddings_.dimension;
  if (by_cosine) {
    const float scale = inverse_length(own, dimension);
    for (Index i = 0; i < dimension; ++i) query[i] = scale * own[i];
    return;
  }
  // With the source's halves exchanged, the product with a row is R[u] · L[v] + L[u] · R[v].
  const Index half = dimension / 2;
  // The edges of a directed bipartite graph all lead to its second side, whose nodes look back.
  const float backward = graph_.directed ? static_cast<float>(side_of(source)) : 0.5F;
  for (Index i = 0; i < half; ++i) {
    query[i] = backward * own[half + i];
    query[half + i] = (1 - backward) * own[i];
  }
}

Matrix<const float> LinkModel::rows(NodeTable table, RowRange range,
                                    std::vector<float>& buffer) const {
  const bool is_factors = table == NodeTable::factors;
  const Index columns = is_factors ? embeddings_.rank : embeddings_.dimension;
  if (holds_tables()) {
    const std::vector<float>& values = is_factors ? embeddings_.factors : embeddings_.values;
    return as_matrix(view_of(values), graph_.nodes, columns).with_rows(range);
  }
  buffer.resize(range.count * columns);
  read_rows_(table, range, buffer.data());
  return as_matrix(view_of(buffer), range.count, columns);
}

const LinkModel::Structure& LinkModel::structure() const {
  std::call_once(is_built_, [&] {
    Structure built{std::vector<float>(graph_.nodes), {}};
    std::vector<Node> degrees(graph_.nodes);
    for (const Edge edge : graph_.edges) {
      ++degrees[edge.target];
      if (!graph_.has_two_ways() && edge.source != edge.target) ++degrees[edge.source];
    }
    for (Index node = 0; node < graph_.nodes; ++node)
      built.log_degrees[node] = std::log(static_cast<float>(std::max(1, degrees[node])));
    built.arcs.emplace_back(graph_, RouteArcs::Way::out);
    if (graph_.has_two_ways()) built.arcs.emplace_back(graph_, RouteArcs::Way::in);
    structure_ = std::move(built);
    has_structure_ = true;
  });
  return structure_;
}

NodeRows::NodeRows(const LinkModel& model, NodeTable table, std::vector<Node> nodes) {
  std::vector<float> buffer;
  if (model.holds_tables()) {
    whole_ = model.rows(table, {0, model.graph().nodes}, buffer);
    return;
  }
  const Embeddings& embeddings = model.embeddings();
  whole_.columns = table == NodeTable::factors ? embeddings.rank : embeddings.dimension;
  nodes_ = std::move(nodes);
  std::ranges::sort(nodes_);
  nodes_.erase(std::unique(nodes_.begin(), nodes_.end()), nodes_.end());
  values_.reserve(nodes_.size() * whole_.columns);
  // A read costs as much as some tens of rows do, so rows that lie close together share one.
  constexpr Node widest_gap = 32;
  constexpr Node longest_read = 4096;
  for (auto first = nodes_.begin(), end = first; first != nodes_.end(); first = end) {
    heartbeat();
    ++end;
    while (end != nodes_.end() && *end - end[-1] <= widest_gap && *end - *first < longest_read)
      ++end;
    const Matrix<const float> rows = model.rows(table, {*first, end[-1] - *first + 1}, buffer);
    for (auto node = first; node != end; ++node)
      values_.insert(values_.end(), rows.row(*node - *first), rows.row(*node - *first + 1));
  }
}

Node NodeRows::row_of(Node node) const {
  if (nodes_.empty()) return node;
  return static_cast<Node>(std::ranges::lower_bound(nodes_, node) - nodes_.begin());
}

}  // namespace edgestep
