#include "embedding/evaluation/baselines/factorisation.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "backend/device.h"
#include "base/parallel.h"
#include "data/splits/link_split.h"
#include "embedding/embedders/spectral/principal_axes.h"

namespace edgestep {
namespace {

constexpr Index most_factors = 64;
/// Spare columns make the wanted ones converge in few rounds.
constexpr Index spare_factors = 16;
constexpr Index power_rounds = 4;
constexpr Index sources_per_product = 32;

/// A rank near the size of the matrix would only repeat the training edges.
Index rank_for(Index rows, Index columns) {
  return std::clamp<Index>(std::min(rows, columns) / 16, 2, most_factors);
}

Index width_for(Index rank) { return round_up(rank + spare_factors, row_alignment); }

Index factorising_scratch_bytes(Backend& cpu, Index rows, Index width) {
  return std::max({cpu.gemm_scratch_bytes(width, width, rows),
                   cpu.gemm_scratch_bytes(rows, width, width),
                   cpu.gemm_scratch_bytes(sources_per_product, rows, width)});
}

/// A sparse matrix of ones, in the form that the CPU multiplies.
struct SparseOnes {
  std::vector<Index> offsets{0};
  std::vector<Node> columns;

  SparseMatrix with(std::vector<float>& ones) {
    return {view_of(offsets), {}, view_of(columns), view_of(ones)};
  }
};

}  // namespace

Index Factorisation::most_features(const Graph& graph) {
  return (graph.has_two_ways() ? 2 : 1) * rank_for(graph.nodes, graph.nodes);
}

Index Factorisation::bytes_for(const Graph& graph) {
  const Index core = std::min(graph.nodes, usual_core);
  const Index width = width_for(rank_for(core, core));
  // The entries of the core are at most all the edges of the nodes that have most.
  std::vector<Node> degrees(graph.nodes);
  for (Index i = 0; const Edge edge : graph.edges) {
    heartbeat_in_loop(i++);
    ++degrees[edge.source];
    ++degrees[edge.target];
  }
  std::ranges::nth_element(degrees, degrees.begin() + core, std::greater());
  const Index entries =
      std::min((graph.directed || !graph.sides.empty() ? 1 : 2) * std::ssize(graph.edges),
               std::accumulate(degrees.begin(), degrees.begin() + core, Index{0}));
  // A training by gradients has loaded neither the code nor the buffers of BLAS and LAPACK.
  constexpr Index for_the_libraries = 4 << 20;
  return for_the_libraries + 3 * Index{sizeof(Node)} * (graph.nodes + entries) +
         core * (3 * width * Index{sizeof(float)} + 2 * Index{sizeof(Index) + sizeof(Node)}) +
         factorising_scratch_bytes(*make_cpu_backend(), core, width);
}

Factorisation::Factorisation(const BaselineGraph& graph, Index core)
    : graph_(graph), cpu_(make_cpu_backend()) {
  choose_core(rows_, core);
  choose_core(columns_, core);
  rank_ = rank_for(std::ssize(rows_.nodes), std::ssize(columns_.nodes));
  inverse_values_.resize(rank_);
  if (!rows_.nodes.empty()) decompose();
}

void Factorisation::choose_core(Factor& factor, Index core) const {
  const auto entries = [&](Node node) { return (graph_.*factor.entries_of)(node).size; };
  std::vector<Node> nodes(graph_.graph().nodes);
  std::iota(nodes.begin(), nodes.end(), 0);
  std::erase_if(nodes, [&](Node node) { return entries(node) == 0; });
  const auto end = nodes.begin() + std::min(core, std::ssize(nodes));
  std::ranges::nth_element(nodes, end, {},
                           [&](Node node) { return std::pair(-entries(node), node); });
  factor.nodes.assign(nodes.begin(), end);
  std::ranges::sort(factor.nodes);
  factor.place.assign(graph_.graph().nodes, no_node);
  for (Node place = 0; const Node node : factor.nodes) factor.place[node] = place++;
  heartbeat();
}

/// Subspace iteration: multiplying random columns by the matrix and its transpose in turn, and
/// making them orthonormal again, brings them near the leading singular vectors.
void Factorisation::decompose() {
  const auto matrix_of = [&](const Factor& own, const Factor& other) {
    SparseOnes matrix;
    for (const Node node : own.nodes) {
      heartbeat_in_loop(std::ssize(matrix.offsets));
      for (const Node entry : (graph_.*own.entries_of)(node)) {
        if (other.place[entry] != no_node) matrix.columns.push_back(other.place[entry]);
      }
      matrix.offsets.push_back(std::ssize(matrix.columns));
    }
    matrix.columns.shrink_to_fit();
    return matrix;
  };
  SparseOnes forwards = matrix_of(rows_, columns_);
  SparseOnes backwards = matrix_of(columns_, rows_);
  std::vector<float> ones(forwards.columns.size(), 1);

  const Index width = width_for(rank_);
  const Index longer = std::max(std::ssize(rows_.nodes), std::ssize(columns_.nodes));
  MemoryPlan plan;
  rows_.vectors = plan.reserve<float>("baselines", std::ssize(rows_.nodes), width);
  columns_.vectors = plan.reserve<float>("baselines", std::ssize(columns_.nodes), width);
  const Buffer<float> spare = plan.reserve<float>("baselines", longer, width);
  const Buffer<float> moments = plan.reserve<float>("baselines", width, width);
  const SharedScratch scratch =
      plan.reserve_scratch(factorising_scratch_bytes(*cpu_, longer, width));
  plan.allocate(*cpu_);
  const Matrix<float> left = rows_.vectors.matrix();
  const Matrix<float> right = columns_.vectors.matrix();
  cpu_->zero(rows_.vectors.view());
  cpu_->zero(columns_.vectors.view());
  if (ones.empty()) return;

  // The product goes to `spare`, and its second moments to `moments`.
  const auto multiply = [&](SparseOnes& sparse, Matrix<const float> dense) {
    const Matrix<float> product = spare.matrix().top(std::ssize(sparse.offsets) - 1);
    cpu_->spmm(sparse.with(ones), dense, product, scratch.get());
    cpu_->gemm({product, product, true}, moments.matrix(), scratch.get());
    return product;
  };
  // Turns onto the last product's axes, and divides each by its singular value to twice the power.
  const auto turn = [&](Matrix<const float> from, double power, Matrix<float> to) {
    const std::vector<float> map = principal_axes(moments.matrix(), 1, power, width, width);
    cpu_->gemm({from, as_matrix(view_of(map), width, width)}, to, scratch.get());
    heartbeat();
  };
  cpu_->fill_uniform(right, 1, {0, RandomUse::sample}, {0, right.rows});
  for (Index round = 0; round < power_rounds; ++round) {
    turn(multiply(forwards, right), 0.5, left);
    turn(multiply(backwards, left), 0.5, right);
  }
  turn(multiply(forwards, right), 0.25, left);
  cpu_->copy(right, spare.matrix().top(right.rows));
  turn(spare.matrix().top(right.rows), -0.25, right);

  cpu_->gemm({left, left, true}, moments.matrix(), scratch.get());
  const Matrix<float> values = moments.matrix();
  for (Index i = 0; i < rank_; ++i)
    inverse_values_[i] = values(i, i) > 1e-3F * values(0, 0) ? 1 / values(i, i) : 0;
}

void Factorisation::write_vector(const Factor& factor, Node node, float* vector) const {
  if (factor.place[node] != no_node) {
    std::copy_n(factor.vectors.matrix().row(factor.place[node]), rank_, vector);
    return;
  }
  // A V = U Σ, so a row of U Σ^½ is the sum of its entries' rows of V Σ^½, divided by Σ.
  const Factor& other = &factor == &rows_ ? columns_ : rows_;
  std::fill_n(vector, rank_, 0.0F);
  for (const Node entry : (graph_.*factor.entries_of)(node)) {
    if (other.place[entry] == no_node) continue;
    const float* row = other.vectors.matrix().row(other.place[entry]);
    std::transform(row, row + rank_, vector, vector, std::plus());
  }
  std::transform(vector, vector + rank_, inverse_values_.begin(), vector, std::multiplies());
}

std::vector<double> Factorisation::score_all(const std::vector<Edge>& pairs) const {
  std::vector<double> scores(pairs.size());
  parallel_each(std::ssize(pairs), 1 << 10, [&](Index i) {
    const Edge pair = from_first_side(graph_.graph(), pairs[i]);
    std::array<float, most_factors> left{};
    std::array<float, most_factors> right{};
    write_vector(rows_, pair.source, left.data());
    write_vector(columns_, pair.target, right.data());
    scores[i] = std::inner_product(left.begin(), left.begin() + rank_, right.begin(), 0.0);
  });
  return scores;
}

void Factorisation::score_candidates(View<const Node> sources, const VisitScores& visit) const {
  const Index candidates = std::ssize(columns_.nodes);
  MemoryPlan plan;
  const Buffer<float> queries = plan.reserve<float>("baselines", sources_per_product, rank_);
  const Buffer<float> scores = plan.reserve<float>("baselines", sources_per_product, candidates);
  const SharedScratch scratch =
      plan.reserve_scratch(cpu_->gemm_scratch_bytes(sources_per_product, candidates, rank_));
  plan.allocate(*cpu_);
  for (Index first = 0; first < sources.size; first += sources_per_product) {
    heartbeat();
    const Index count = std::min(sources_per_product, sources.size - first);
    for (Index i = 0; i < count; ++i)
      write_vector(rows_, sources[first + i], queries.matrix().row(i));
    if (candidates > 0) {
      cpu_->gemm({.a = queries.matrix().top(count),
                  .b = columns_.vectors.matrix().with_columns(0, rank_),
                  .transpose_b = true},
                 scores.matrix().top(count), scratch.get());
    }
    parallel_each(count, 1, [&](Index i) {
      visit(first + i, view_of(columns_.nodes), {scores.matrix().row(i), candidates});
    });
  }
}

std::vector<float> Factorisation::features(const std::vector<Node>& nodes) const {
  const Graph& graph = graph_.graph();
  const Index columns = (graph.has_two_ways() ? 2 : 1) * rank_;
  std::vector<float> values(nodes.size() * columns);
  parallel_each(std::ssize(nodes), 1 << 10, [&](Index i) {
    const bool is_target = !graph.sides.empty() && graph.sides[nodes[i]] == 1;
    write_vector(is_target ? columns_ : rows_, nodes[i], &values[i * columns]);
    if (graph.has_two_ways()) write_vector(columns_, nodes[i], &values[i * columns + rank_]);
  });
  return values;
}

}  // namespace edgestep
