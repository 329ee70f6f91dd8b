#include "embedding/embedders/watch_your_step/watch_your_step_embedder.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "embedding/embedders/watch_your_step/detours.h"
#include "embedding/embedding_config.h"
#include "runtime/activity.h"

namespace edgestep {
namespace {

class WatchYourStepFit final : public Fit {
 public:
  /// `hops` is model.hops. The settings have fewer if the last ones were left out.
  WatchYourStepFit(EmbeddingTraining settings, Index hops)
      : settings_(std::move(settings)), hops_(hops) {}

  Index dimension() const override { return settings_.model.dimension; }

  std::vector<float> attention() const override {
    const std::vector<double>& weights = settings_.model.attention;
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    std::vector<float> shares(weights.size());
    std::ranges::transform(weights, shares.begin(),
                           [&](double weight) { return static_cast<float>(weight / total); });
    return shares;
  }

  MemoryPlan plan(Backend& backend, const Graph& graph) const override {
    return plan_training(backend, measure_training(graph, settings_.model), settings_);
  }

  std::optional<std::string> find_remedy(Index nodes, const Test& fits) const override {
    constexpr Index most_slices = 16;
    WatchYourStepFit other = *this;
    WatchYourStepSettings& model = other.settings_.model;
    while (2 * model.slices <= std::min(most_slices, nodes)) {
      model.slices *= 2;
      if (fits(other)) return fmt::format("set train.slices to {}", model.slices);
    }
    if (WatchYourStepFit lean = other; nodes >= large_graph) {
      lean.settings_.optimiser = OptimiserKind::row_rms;
      if (fits(lean))
        return fmt::format("set train.optimiser to row_rms and train.slices to {}", model.slices);
    }
    const auto fits_with = [&](Index columns) {
      model.dimension = columns;
      return fits(other);
    };
    if (!find_smaller_dimension(dimension(), fits_with)) return std::nullopt;
    return fmt::format("set model.dimension to {} and train.slices to {}", model.dimension,
                       model.slices);
  }

  Embeddings run(Backend& backend, const Graph& graph, FitControl control) const override {
    std::optional<Activity> preparing(std::in_place, control.context, "preparing the training",
                                      control.stop_if_asked);
    EmbeddingTrainer trainer(backend, graph, settings_);
    const auto transfer = [&](Archive& archive) { trainer.transfer(archive); };
    const Interruptions interruptions{control.resume,
                                      [&](Pause pause) { control.pause(pause, transfer); },
                                      [&] { preparing.reset(); }};
    Embeddings embeddings = trainer.run(control.observe, interruptions, std::move(control.start));
    embeddings.attention.resize(hops_);  // Hops that were left out weigh nothing.
    return embeddings;
  }

 private:
  EmbeddingTraining settings_;
  Index hops_;
};

/// A hop costs the same whatever its weight, so those that few edges need are left out. The root of
/// the others' shares was chosen on held-out training edges of six public graphs.
std::vector<double> attention_by_held_out_edges(const Graph& graph, Index hops,
                                                std::uint64_t seed) {
  constexpr double least_share = 0.05;
  constexpr double root = 0.25;
  std::vector<double> attention;
  for (const double share : share_of_detours_over(graph, hops, seed)) {
    if (share >= least_share) attention.push_back(std::pow(share, root));
  }
  return attention;
}

/// A hop that would keep very little of its weight is left out, with all the later ones.
void decay(std::vector<double>& attention, double factor) {
  constexpr double least_share = 0.03;
  for (std::size_t hop = 0; hop < attention.size(); ++hop) {
    const double share = std::pow(factor, hop);
    if (share < least_share) return attention.resize(hop);
    attention[hop] *= share;
  }
}

}  // namespace

EmbeddingTraining WatchYourStepEmbedder::training(const EmbeddingConfig& config) const {
  WatchYourStepSettings model{
      config.dimension,
      config.hops.value(),
      {objective_, keys_.positive_weight.value(), keys_.attention_penalty.value_or(0)},
      config.method == "exact" ? Method::exact : Method::sampled,
      {keys_.walks.value(), keys_.negatives.value(), config.seed},
      keys_.slices.value(),
      keys_.attention.value().weights};
  if (keys_.attention->kind != AttentionChoice::Kind::learned)
    model.attention.resize(model.hops, 1);
  return {model,
          keys_.optimiser.value(),
          keys_.epochs.value(),
          keys_.learning_rate.value(),
          keys_.weight_decay.value(),
          keys_.start.value_or(Start::random)};
}

Embedder::Cost WatchYourStepEmbedder::cost(const EmbeddingConfig& config, Index nodes,
                                           Index arcs) const {
  // These rates were measured for docs/reference/performance.md.
  constexpr double pair_columns_per_second = 2.5e9;
  constexpr double operations_per_second = 5e10;
  const auto real = [](Index count) { return static_cast<double>(count); };
  const WatchYourStepSettings model = training(config).model;
  const double sources = real(keys_.epochs.value()) * real(nodes);
  if (model.method == Method::exact) {
    return {
        sources * real(3 * nodes * model.dimension + 2 * arcs * model.hops) / operations_per_second,
        {Operations::powers, Operations::optimisers}};
  }
  const double pairs = model.sampling.walks * real(model.hops) + real(model.sampling.negatives);
  return {sources * pairs * real(model.dimension / 2) / pair_columns_per_second,
          {Operations::walks, Operations::optimisers}};
}

std::unique_ptr<Fit> WatchYourStepEmbedder::prepare(const EmbeddingConfig& config,
                                                    const Graph& graph, Index epochs) const {
  EmbeddingTraining settings = training(config);
  settings.epochs = epochs;
  WatchYourStepSettings& model = settings.model;
  if (keys_.attention.value().kind == AttentionChoice::Kind::held_out)
    model.attention = attention_by_held_out_edges(graph, model.hops, config.seed);
  decay(model.attention, keys_.hop_decay.value());
  if (!model.attention.empty()) model.hops = std::ssize(model.attention);
  return std::make_unique<WatchYourStepFit>(std::move(settings), config.hops.value());
}

}  // namespace edgestep
