#include "embedding/attributes/map_fitting.h"

#include <algorithm>
#include <utility>

namespace edgestep {
namespace {

// The penalty and the nodes' weights were chosen on held-out nodes of three public graphs.
constexpr int steps_without_holdout = 8;
constexpr int steps_with_all = 6;
constexpr Index holdout_period = 10;

/// The columns of the sides carry the mean vectors, which must not shrink.
float penalty_of(Index column) { return column < side_columns ? 1e-6F : 1.5F; }

/// A vector that rests on few edges is noisy, and teaches the map less.
float weight_for(Node edges) { return static_cast<float>(edges) / (static_cast<float>(edges) + 2); }

/// For each column j, Σ_i scales[i] · a(i, j) · b(i, j). No scales means all 1.
std::vector<double> column_products(Matrix<const float> a, Matrix<const float> b,
                                    const std::vector<float>& scales = {}) {
  std::vector<double> sums(a.columns);
  for (Index i = 0; i < a.rows; ++i) {
    const double scale = scales.empty() ? 1 : scales[i];
    for (Index j = 0; j < a.columns; ++j) sums[j] += scale * a(i, j) * b(i, j);
  }
  return sums;
}

/// A column that has converged, or is padding, gets 0.
std::vector<float> ratios_of(const std::vector<double>& above, const std::vector<double>& below) {
  std::vector<float> ratios(above.size());
  for (std::size_t j = 0; j < ratios.size(); ++j)
    ratios[j] = below[j] > 1e-30 ? static_cast<float>(above[j] / below[j]) : 0;
  return ratios;
}

}  // namespace

MapFitting::MapFitting(Backend& backend, const Attributes& attributes, Index dimension)
    : backend_(backend),
      attributes_(attributes),
      width_(round_up(dimension, row_alignment)),
      products_(backend, plan_, attributes, width_),
      by_column_(plan_.reserve<float>("attributes", attributes.rows.columns, width_)),
      by_node_(plan_.reserve<float>("attributes", attributes.listed_nodes, width_)) {
  plan_.count_on_host(4 * by_column_.view().bytes() +
                      attributes.rows.rows() * (dimension + 4) * Index{sizeof(float)});
}

/// to = (Xᵀ D X + the penalties) · from
void MapFitting::apply_normal_matrix(const ByColumn& from, ByColumn& to) const {
  upload(backend_, from, by_column_);
  products_.multiply(by_column_.matrix(), by_node_.matrix());
  products_.multiply_transposed(by_node_.matrix(), by_column_.matrix());
  backend_.download(by_column_.view(), to.data());
  parallel_each(attributes_.rows.columns, rows_per_task(width_), [&](Index column) {
    for (Index at = column * width_; at < (column + 1) * width_; ++at)
      to[at] += penalty_of(column) * from[at];
  });
  heartbeat();
}

/// Each column of the vectors is a problem of its own, and the diagonal preconditions them all.
void MapFitting::descend(Matrix<const float> vectors, const std::vector<float>& node_weights,
                         int steps) {
  products_.start(node_weights);
  const SparseRows& transposed = products_.transposed();
  const auto for_each_column = [&](const auto& work) {
    parallel_each(transposed.rows(), 16, work);
  };
  ByColumn residuals(solution_.size());
  ByColumn directions(solution_.size());
  ByColumn changes(solution_.size());
  const Matrix<float> solution = rows_of(solution_);
  const Matrix<float> residual = rows_of(residuals);
  const Matrix<float> direction = rows_of(directions);
  const Matrix<float> change = rows_of(changes);
  std::vector<float> inverse_diagonal(transposed.rows());
  apply_normal_matrix(solution_, residuals);
  for_each_column([&](Index i) {
    for (Index j = 0; j < width_; ++j) residual(i, j) = -residual(i, j);
    transposed.add_product(i, 1, vectors, residual.row(i));
    double diagonal = penalty_of(i);
    transposed.for_each_in(i, [&](Node node, float value) {
      if (value != 0) diagonal += value * value / node_weights[node];
    });
    inverse_diagonal[i] = static_cast<float>(1 / diagonal);
  });

  std::vector<double> square(width_);
  for (int step = 0; step < steps; ++step) {
    const std::vector<double> last =
        std::exchange(square, column_products(residual, residual, inverse_diagonal));
    const std::vector<float> turn = ratios_of(square, last);
    for_each_column([&](Index i) {
      for (Index j = 0; j < width_; ++j)
        direction(i, j) = inverse_diagonal[i] * residual(i, j) + turn[j] * direction(i, j);
    });
    apply_normal_matrix(directions, changes);
    const std::vector<float> length = ratios_of(square, column_products(direction, change));
    for_each_column([&](Index i) {
      for (Index j = 0; j < width_; ++j) {
        solution(i, j) += length[j] * direction(i, j);
        residual(i, j) -= length[j] * change(i, j);
      }
    });
  }
}

double MapFitting::explained_share(Matrix<const float> vectors, const std::vector<Node>& nodes) {
  std::vector<double> sums(vectors.columns);
  std::vector<float> errors(width_);
  double spread = 0;
  double error = 0;
  for (const Node node : nodes) {
    std::copy_n(vectors.row(node), vectors.columns, errors.begin());
    attributes_.rows.add_product(node, -1, rows_of(solution_), errors.data());
    for (Index j = 0; j < vectors.columns; ++j) {
      sums[j] += vectors(node, j);
      spread += double{vectors(node, j)} * vectors(node, j);
      error += double{errors[j]} * errors[j];
    }
  }
  for (const double sum : sums)
    spread -= sum * sum / static_cast<double>(std::max<std::size_t>(1, nodes.size()));
  return spread > error ? 1 - error / spread : 0;
}

TableMap MapFitting::run(const std::vector<Node>& edges, Matrix<const float> vectors) {
  constexpr Index most_held_out = 10'000;
  plan_.allocate(backend_);
  solution_.resize(by_column_.view().size);
  std::vector<float> weights(vectors.rows);
  std::transform(edges.begin(), edges.begin() + vectors.rows, weights.begin(), weight_for);

  std::vector<float> training_weights = weights;
  std::array<std::vector<Node>, 2> held_out;
  RandomSequence random({0, RandomUse::folds});
  const Index period = std::max(holdout_period, vectors.rows / most_held_out);
  for (Node node = 0; node < vectors.rows; ++node) {
    if (random.below(period) > 0 || weights[node] == 0 || !attributes_.covers(node)) continue;
    held_out.at(attributes_.side_of(node)).push_back(node);
    training_weights[node] = 0;
  }
  descend(vectors, training_weights, steps_without_holdout);
  TableMap map;
  map.explained = {explained_share(vectors, held_out[0]), explained_share(vectors, held_out[1])};
  descend(vectors, weights, steps_with_all);

  const Matrix<const float> solution = rows_of(solution_);
  map.weights.reserve(solution.rows * vectors.columns);
  for (Index i = 0; i < solution.rows; ++i)
    map.weights.insert(map.weights.end(), solution.row(i), solution.row(i) + vectors.columns);
  return map;
}

}  // namespace edgestep
