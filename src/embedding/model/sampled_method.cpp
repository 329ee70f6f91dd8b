#include <algorithm>
#include <cmath>
#include <numeric>

#include "embedding/model/gradient_method.h"

namespace edgestep {
namespace {

/// A source takes walks in proportion to its weight in the loss, so all walks weigh about the same.
std::vector<Index> count_walks(const std::vector<double>& weights, double mean_walks) {
  const double mean_weight =
      std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(weights.size());
  std::vector<Index> walks(weights.size());
  for (std::size_t node = 0; node < walks.size(); ++node) {
    // The margin keeps a rounding error from adding a walk to a source of exactly average weight.
    walks[node] = std::llround(std::ceil(mean_walks * weights[node] / mean_weight * (1 - 1e-9)));
  }
  return walks;
}

class SampledMethod final : public GradientMethod {
 public:
  SampledMethod(const MethodSetup& setup, const Sampling& sampling)
      : setup_(setup),
        sampling_(sampling),
        graph_(setup.backend, setup.plan, setup.graph, DeviceGraph::Use::walks),
        walk_counts_(count_walks(setup.weights.positive, sampling.walks)),
        first_walk_(setup.slicing.slices + 1) {
    const Slicing slicing = setup.slicing;
    for (Index node = 0; node < slicing.nodes; ++node) {
      first_walk_[node % slicing.slices + 1] += walk_counts_[node];
    }
    const Index most_walks = *std::max_element(first_walk_.begin(), first_walk_.end());
    const Index most_sources = slicing[0].count;
    std::partial_sum(first_walk_.begin(), first_walk_.end(), first_walk_.begin());

    MemoryPlan& plan = setup.plan;
    starts_ = plan.reserve<Node>("pairs", first_walk_.back());
    walk_offsets_ = plan.reserve<Index>("pairs", slicing.slices, most_sources + 1);
    walk_weights_ = plan.reserve<float>("pairs", slicing.nodes);
    negative_weights_ = plan.reserve<float>("pairs", slicing.nodes);
    visited_ = plan.reserve<Node>("pairs", most_walks, setup.hops);
    negatives_ = plan.reserve<Node>("pairs", most_sources, sampling.negatives);
    plan.count_on_host(view_of(walk_counts_).bytes() + starts_.view().bytes() +
                       walk_offsets_.view().bytes());
    if (setup.backend.ranks().size() > 1)
      scores_ = plan.reserve<float>("pairs", visited_.view().size + negatives_.view().size);
    scratch_ = plan.reserve_scratch(setup.backend.pair_gradients_scratch_bytes(
        {slicing.nodes, setup.width, setup.hops, visited_.view().size + negatives_.view().size}));
  }

  void start() override {
    graph_.start();
    upload_walk_starts();
    upload_weights();
  }

  View<const std::uint8_t> differentiate(Index epoch, Index slice, const Tables& tables,
                                         const TableGradients& gradients,
                                         View<double> terms) override {
    const RowRange sources = setup_.slicing[slice];
    const Index first_walk = first_walk_[slice];
    const View<Node> starts = starts_.view().part(first_walk, first_walk_[slice + 1] - first_walk);
    const Matrix<Node> visited = visited_.matrix().with_rows({0, starts.size});
    const Matrix<Node> negatives = negatives_.matrix().with_rows({0, sources.count});
    const auto random = [&](Purpose purpose) {
      return RandomStream{sampling_.seed, purpose, static_cast<std::uint32_t>(epoch)};
    };

    Backend& backend = setup_.backend;
    timed(backend, Stage::walks, [&] {
      backend.walk(graph_.csr(), {starts, first_walk, random(Purpose::walks)}, visited);
      backend.draw_negatives(graph_.csr(), {sources, graph_.sides(), random(Purpose::negatives)},
                             negatives);
    });
    const StageRange range(backend, Stage::gradients);
    Pairs pairs{.sources = sources,
                .walk_offsets = {walk_offsets_.matrix().row(slice), sources.count + 1},
                .starts = starts,
                .visited = visited,
                .negatives = negatives,
                .walk_weights = walk_weights_.view(),
                .negative_weights = negative_weights_.view()};
    if (backend.ranks().size() > 1) {
      // Every rank has the same pairs, and its own columns' part of their scores.
      const View<float> scores = scores_.view().part(0, pairs.size());
      backend.pair_scores(pairs, tables, scores);
      backend.all_reduce(scores);
      pairs.scores = scores;
    }
    backend.pair_gradients(pairs, tables, gradients, terms, scratch_.get());
    return gradients.right_touched;
  }

 private:
  void upload_walk_starts() {
    std::vector<Node> starts;
    starts.reserve(first_walk_.back());
    std::vector<Index> offsets(walk_offsets_.view().size);
    for (Index slice = 0; slice < setup_.slicing.slices; ++slice) {
      const RowRange sources = setup_.slicing[slice];
      Index* const row = offsets.data() + slice * walk_offsets_.matrix().columns;
      for (Index i = 0; i < sources.count; ++i) {
        starts.insert(starts.end(), walk_counts_[sources[i]], static_cast<Node>(sources[i]));
        row[i + 1] = row[i] + walk_counts_[sources[i]];
      }
    }
    setup_.backend.upload(starts.data(), starts_.view());
    setup_.backend.upload(offsets.data(), walk_offsets_.view());
  }

  /// Each sample stands for its share of the sum that it estimates.
  void upload_weights() {
    const Graph& graph = setup_.graph;
    const auto candidates = candidates_by_side(graph);
    std::vector<float> of_walk(graph.nodes);
    std::vector<float> of_negative(graph.nodes);
    for (Index node = 0; node < graph.nodes; ++node) {
      const auto walks = static_cast<double>(std::max<Index>(1, walk_counts_[node]));
      const auto others =
          static_cast<double>(candidates[graph.sides.empty() ? 0 : graph.sides[node]]);
      of_walk[node] = static_cast<float>(setup_.weights.positive[node] / walks);
      of_negative[node] = static_cast<float>(setup_.weights.negative * others /
                                             static_cast<double>(sampling_.negatives));
    }
    setup_.backend.upload(of_walk.data(), walk_weights_.view());
    setup_.backend.upload(of_negative.data(), negative_weights_.view());
  }

  MethodSetup setup_;
  Sampling sampling_;
  DeviceGraph graph_;
  std::vector<Index> walk_counts_;  ///< by node
  std::vector<Index> first_walk_;   ///< [slices + 1], into starts_
  Buffer<Node> starts_;
  Buffer<Index> walk_offsets_;  ///< a row for each slice
  Buffer<float> walk_weights_;
  Buffer<float> negative_weights_;
  Buffer<Node> visited_;
  Buffer<Node> negatives_;
  Buffer<float> scores_;
  SharedScratch scratch_;
};

}  // namespace

std::unique_ptr<GradientMethod> make_sampled_method(const MethodSetup& setup,
                                                    const Sampling& sampling) {
  return std::make_unique<SampledMethod>(setup, sampling);
}

}  // namespace edgestep
