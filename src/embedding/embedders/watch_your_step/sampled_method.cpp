#include <algorithm>
#include <cmath>
#include <numeric>

#include "embedding/embedders/watch_your_step/gradient_method.h"

namespace edgestep {
namespace {

/// The ranks share the drawing of the pairs. Each then keeps those whose targets it holds.
class SampledMethod final : public GradientMethod {
 public:
  SampledMethod(const MethodSetup& setup, const Sampling& sampling)
      : setup_(setup),
        sampling_(sampling),
        graph_(setup.backend, setup.plan, setup.size.graph, DeviceGraph::Use::walks) {
    const Slicing slicing = setup.slicing;
    const Index most_sources = slicing[0].count;
    const Index ranks = setup.backend.ranks().size();
    MemoryPlan& plan = setup.plan;
    starts_ = plan.reserve<Node>("pairs", setup.size.walks);
    walk_offsets_ = plan.reserve<Index>("pairs", slicing.slices, most_sources + 1);
    walk_weights_ = plan.reserve<float>("pairs", slicing.nodes);
    negative_weights_ = plan.reserve<float>("pairs", slicing.nodes);
    visited_ =
        plan.reserve<Node>("pairs", round_up(setup.size.most_walks_per_step, ranks), setup.hops);
    negatives_ = plan.reserve<Node>("pairs", round_up(most_sources, ranks), sampling.negatives);
    scratch_ = plan.reserve_scratch(setup.backend.pair_gradients_scratch_bytes(
        {setup.targets.own.count, setup.width, setup.hops,
         visited_.view().size + negatives_.view().size}));
    // What start() holds for a moment: each node's weight and walks, and the starts.
    plan.count_on_host(slicing.nodes * Index{sizeof(double) + sizeof(Index)} +
                       starts_.view().bytes() + walk_offsets_.view().bytes());
  }

  void start(const Graph& graph, const LossWeights& weights) override {
    graph_.start(graph);
    const std::vector<Index> walks = count_walks(weights, sampling_);
    upload_walk_starts(walks);
    upload_weights(graph, weights, walks);
  }

  Csr graph() const override { return graph_.csr(); }

  void differentiate(Index epoch, Index slice, const Tables& tables,
                     const TableGradients& gradients, View<double> terms) override {
    Backend& backend = setup_.backend;
    const Pairs pairs = timed(backend, Stage::walks, [&] { return draw_pairs(epoch, slice); });
    const StageRange range(backend, Stage::gradients);
    counts_ = pairs.counts(tables);
    backend.source_gradients(pairs, tables, gradients.left, terms, scratch_.get());
  }

  View<const std::uint8_t> complete(ConstMixed left, const TargetBlock& block) override {
    const StageRange range(setup_.backend, Stage::gradients);
    setup_.backend.target_gradients(counts_, left, block, scratch_.get());
    return block.touched;
  }

 private:
  /// Calls draw(rows, nodes) for this rank's part of the buffer's first rows, and gathers the rest.
  template <class Draw>
  Matrix<Node> draw_together(const Buffer<Node>& buffer, Index rows, const Draw& draw) {
    const Ranks& ranks = setup_.backend.ranks();
    const Matrix<Node> padded = buffer.matrix().top(round_up(rows, ranks.size()));
    RowRange own = ranks.share_of(padded.rows);
    own.count = std::min(own.count, rows - own.first);
    if (own.count > 0) draw(own, padded.with_rows(own));
    if (setup_.targets.is_split) {
      const View<Node> all{padded.data, padded.size()};
      setup_.backend.all_gather({reinterpret_cast<std::byte*>(all.data), all.bytes()});
      setup_.backend.locate_nodes(setup_.targets.own, all.part(0, rows * padded.columns));
    }
    return padded.top(rows);
  }

  Pairs draw_pairs(Index epoch, Index slice) {
    Backend& backend = setup_.backend;
    const RowRange sources = setup_.slicing[slice];
    const Index first_walk = first_walk_[slice];
    const View<Node> starts = starts_.view().part(first_walk, first_walk_[slice + 1] - first_walk);
    const auto random = [&](RandomUse use) {
      return RandomStream{sampling_.seed, use, static_cast<std::uint32_t>(epoch)};
    };
    const auto walk = [&](RowRange own, Matrix<Node> visited) {
      backend.walk(
          graph_.csr(),
          {starts.part(own.first, own.count), first_walk + own.first, random(RandomUse::walks)},
          visited);
    };
    const auto draw_negatives = [&](RowRange own, Matrix<Node> drawn) {
      const RowRange some{sources[own.first], own.count, sources.step};
      backend.draw_negatives(graph_.csr(), {some, graph_.sides(), random(RandomUse::negatives)},
                             drawn);
    };
    return {.sources = sources,
            .walk_offsets = {walk_offsets_.matrix().row(slice), sources.count + 1},
            .starts = starts,
            .visited = draw_together(visited_, starts.size, walk),
            .negatives = draw_together(negatives_, sources.count, draw_negatives),
            .walk_weights = walk_weights_.view(),
            .negative_weights = negative_weights_.view()};
  }

  void upload_walk_starts(const std::vector<Index>& walks) {
    std::vector<Node> starts;
    starts.reserve(starts_.view().size);
    std::vector<Index> offsets(walk_offsets_.view().size);
    for (Index slice = 0; slice < setup_.slicing.slices; ++slice) {
      const RowRange sources = setup_.slicing[slice];
      Index* const row = offsets.data() + slice * walk_offsets_.matrix().columns;
      for (Index i = 0; i < sources.count; ++i) {
        starts.insert(starts.end(), walks[sources[i]], static_cast<Node>(sources[i]));
        row[i + 1] = row[i] + walks[sources[i]];
      }
      first_walk_.push_back(std::ssize(starts));
    }
    upload(setup_.backend, starts, starts_);
    upload(setup_.backend, offsets, walk_offsets_);
  }

  /// Each sample stands for its share of the sum that it estimates.
  void upload_weights(const Graph& graph, const LossWeights& weights,
                      const std::vector<Index>& walks) {
    const auto candidates = candidates_by_side(graph);
    std::vector<float> of_walk(graph.nodes);
    std::vector<float> of_negative(graph.nodes);
    for (Index node = 0; node < graph.nodes; ++node) {
      const auto others =
          static_cast<double>(candidates[graph.sides.empty() ? 0 : graph.sides[node]]);
      of_walk[node] = static_cast<float>(weights.positive[node] /
                                         static_cast<double>(std::max<Index>(1, walks[node])));
      of_negative[node] =
          static_cast<float>(weights.negative * others / static_cast<double>(sampling_.negatives));
    }
    upload(setup_.backend, of_walk, walk_weights_);
    upload(setup_.backend, of_negative, negative_weights_);
  }

  MethodSetup setup_;
  Sampling sampling_;
  DeviceGraph graph_;
  std::vector<Index> first_walk_{0};  ///< [slices + 1], into starts_
  PairCounts counts_;                 ///< of the last step
  Buffer<Node> starts_;
  Buffer<Index> walk_offsets_;  ///< a row for each slice
  Buffer<float> walk_weights_;
  Buffer<float> negative_weights_;
  Buffer<Node> visited_;
  Buffer<Node> negatives_;
  SharedScratch scratch_;
};

}  // namespace

// A source takes walks in proportion to its weight in the loss, so all walks weigh about the same.
std::vector<Index> count_walks(const LossWeights& weights, const Sampling& sampling) {
  const std::vector<double>& positive = weights.positive;
  const double mean_weight =
      std::accumulate(positive.begin(), positive.end(), 0.0) / static_cast<double>(positive.size());
  std::vector<Index> walks(positive.size());
  for (std::size_t node = 0; node < walks.size(); ++node) {
    // The margin keeps a rounding error from adding a walk to a source of exactly average weight.
    walks[node] =
        std::llround(std::ceil(sampling.walks * positive[node] / mean_weight * (1 - 1e-9)));
  }
  return walks;
}

std::unique_ptr<GradientMethod> make_sampled_method(const MethodSetup& setup,
                                                    const Sampling& sampling) {
  return std::make_unique<SampledMethod>(setup, sampling);
}

}  // namespace edgestep
