#include "embedding/attributes/attribute_join.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "data/graph/adjacency_lists.h"

namespace edgestep {
namespace {

// These numbers and the views' weights were chosen on validation nodes of four public graphs.
constexpr int plain_rounds = 2;
constexpr int smoothed_rounds = 2;
constexpr int near_steps = 2;
constexpr int far_steps = 12;
constexpr Index most_attribute_axes = 1024;

struct ViewWeights {
  explicit ViewWeights(double agreement) {
    // Single attributes are noisy, so a correlation of a tenth already shows like neighbours.
    const double trust = std::min(1.0, agreement / 0.1);
    // The better that neighbours agree, the less they add to a node's own attributes.
    surroundings = static_cast<float>(1.5 * trust * (1 - agreement));
    // Where attributes say nothing about the edges, only the structure speaks for those.
    structure = static_cast<float>(std::lerp(0.8, 0.5, trust));
  }

  float surroundings;
  float structure;
};

}  // namespace

double measure_agreement(const Graph& graph, const Attributes& attributes,
                         Matrix<const float> rows) {
  constexpr Index draws = 1 << 15;
  std::optional<AdjacencyLists> lists;
  if (!graph.sides.empty()) lists.emplace(graph, AdjacencyLists::Way::both);
  RandomSequence random({0, RandomUse::sample});
  std::vector<double> sums(rows.columns);
  double products = 0;
  double squares = 0;
  double pairs = 0;
  for (Index draw = 0; draw < draws; ++draw) {
    auto [first, second] = graph.edges[random.below(std::ssize(graph.edges))];
    if (lists) {
      if (draw % 2 == 0) std::swap(first, second);
      const View<const Node> peers = (*lists)[second];
      second = peers[random.below(peers.size)];
    }
    if (first == second || !attributes.covers(first) || !attributes.covers(second)) continue;
    ++pairs;
    for (Index i = 0; i < rows.columns; ++i) {
      const double a = rows(first, i);
      const double b = rows(second, i);
      sums[i] += (a + b) / 2;
      products += a * b;
      squares += (a * a + b * b) / 2;
    }
  }
  if (pairs == 0) return 0;
  const double of_means = std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0) / pairs;
  return squares > of_means ? std::clamp((products - of_means) / (squares - of_means), 0.0, 1.0)
                            : 0;
}

AttributeJoin::AttributeJoin(Backend& backend, const Graph& graph, const Attributes& attributes,
                             Index dimension)
    : backend_(backend),
      graph_(graph),
      attributes_(attributes),
      dimension_(dimension),
      axes_(std::min({dimension, attributes.rows.columns - side_columns, most_attribute_axes})),
      width_(round_up(axes_, row_alignment)),
      products_(backend, plan_, attributes, width_),
      filters_(backend, plan_, graph, {width_}),
      views_(plan_.reserve<float>("embeddings", graph.nodes,
                                  3 * width_ + round_up(dimension, row_alignment))),
      finder_(backend, plan_, std::max(graph.nodes, attributes.rows.columns),
              views_.matrix().columns, round_up(dimension, row_alignment)),
      extra_(plan_.reserve<float>("embeddings", graph.nodes, width_)),
      means_(
          plan_.reserve<float>("attributes", side_columns, attributes.rows.columns - side_columns)),
      map_(plan_.reserve<float>("attributes", attributes.rows.columns, width_)),
      next_map_(plan_.reserve<float>("attributes", attributes.rows.columns, width_)),
      scratch_(plan_.reserve_scratch(
          backend.gemm_scratch_bytes(side_columns, width_, attributes.rows.columns))) {
  plan_.count_on_host(graph.nodes * (dimension + width_) * Index{sizeof(float)});
}

Matrix<float> AttributeJoin::view(Part part) const {
  const Matrix<float> all = views_.matrix();
  return all.with_columns(part * width_, part == structure ? all.columns - 3 * width_ : width_);
}

/// Subtracting the means would make the attributes dense. The columns of the sides do it instead.
void AttributeJoin::upload_means() {
  const SparseRows& columns = products_.transposed();
  const Index count = columns.rows() - side_columns;
  std::vector<float> means(side_columns * count);
  for (Index i = 0; i < count; ++i) {
    const Index side = i < attributes_.codings[0].encoding.width() ? 0 : 1;
    const Index nodes = std::max<Index>(1, columns.offsets[side + 1] - columns.offsets[side]);
    double sum = 0;
    columns.for_each_in(side_columns + i, [&](Node /*node*/, float value) { sum += value; });
    means[side * count + i] = static_cast<float>(-sum / static_cast<double>(nodes));
  }
  upload(backend_, means, means_);
}

/// Fills the own view with the centred attributes, on the present axes.
void AttributeJoin::project() {
  const Matrix<float> map = map_.matrix();
  backend_.gemm({means_.matrix(), map.with_rows({side_columns, map.rows - side_columns})},
                map.top(side_columns), scratch_.get());
  products_.multiply(map, view(own));
  heartbeat();
}

/// Takes a step of subspace iteration from the own view.
void AttributeJoin::refine_axes() {
  const RowRange encoded{side_columns, map_.matrix().rows - side_columns};
  const Matrix<float> next = next_map_.matrix().with_rows(encoded);
  products_.multiply_transposed(view(own), next_map_.matrix());
  backend_.gemm({.a = means_.matrix(),
                 .b = next_map_.matrix().top(side_columns),
                 .transpose_a = true,
                 .accumulate = true},
                next, scratch_.get());
  backend_.gemm({next, finder_.axes_about_zero({next}, 0.5, axes_)},
                map_.matrix().with_rows(encoded), scratch_.get());
}

Matrix<const float> AttributeJoin::download_own() {
  own_on_host_.resize(graph_.nodes * width_);
  const Matrix<float> rows = as_matrix(view_of(own_on_host_), graph_.nodes, width_);
  backend_.download<float>(view(own), rows);
  return rows;
}

/// Each view is the sum of some steps of smoothing. The structure's place is still free to work in.
void AttributeJoin::add_surroundings() {
  const std::array tables{extra_.matrix(), view(structure).with_columns(0, width_)};
  for (int step = 0; step < far_steps; ++step) {
    const Matrix<float> smoothed = tables.at(step % 2);
    filters_.smooth(step == 0 ? view(own) : tables.at(1 - step % 2), smoothed);
    backend_.add(smoothed, view(far));
    if (step + 1 == near_steps) backend_.copy(view(far), view(near));
    heartbeat();
  }
  backend_.unit_rows(view(near));
  backend_.unit_rows(view(far));
  backend_.zero(extra_.view());
  backend_.copy(tables[0], tables[1]);
}

double AttributeJoin::run(Embeddings& embeddings, std::uint64_t seed) {
  plan_.allocate(backend_);
  filters_.start();
  products_.start(std::vector<float>(graph_.nodes, 1));
  upload_means();
  backend_.zero(views_.view());
  backend_.zero(map_.view());
  backend_.fill_uniform(map_.matrix().with_columns(0, axes_), 1,
                        {seed, RandomUse::spectral_start, 1}, {0, map_.matrix().rows});
  project();
  for (int round = 0; round < plain_rounds; ++round) {
    refine_axes();
    project();
  }
  // The next rounds turn the axes towards what neighbours share, and would flatter the agreement.
  const double agreement = measure_agreement(graph_, attributes_, download_own());
  for (int round = 0; round < smoothed_rounds; ++round) {
    filters_.smooth(view(own), extra_.matrix());
    filters_.smooth(extra_.matrix(), view(own));
    refine_axes();
    project();
  }
  add_surroundings();
  finder_.add_from_host(embeddings.matrix(), view(structure));
  backend_.unit_rows(view(structure));

  // Rows of unit length would keep only the sign of a lone number, so all get one scale.
  download_own();
  const double square =
      std::inner_product(own_on_host_.begin(), own_on_host_.end(), own_on_host_.begin(), 0.0);
  const auto covered = static_cast<double>(products_.transposed().offsets[side_columns]);
  const ViewWeights weights(agreement);
  AxisFinder::Views views{views_.matrix()};
  views.weights.resize(width_, square > 0 ? static_cast<float>(std::sqrt(covered / square)) : 0);
  views.weights.resize(3 * width_, weights.surroundings);
  views.weights.resize(views.table.columns, weights.structure);
  finder_.project_to_host(views, as_matrix(view_of(embeddings.values), graph_.nodes, dimension_));
  return agreement;
}

}  // namespace edgestep
