// Watch Your Step's defaults. Each objective has the settings that it was published with. The
// presets for blends were chosen on held-out training edges of six public graphs.
#include <fmt/ranges.h>

#include <cmath>

#include "base/text.h"
#include "embedding/embedders/watch_your_step/watch_your_step_embedder.h"
#include "embedding/embedding_config.h"

namespace edgestep {
namespace {

struct Preset {
  bool applies;
  WatchYourStepKeys keys;
};

void fill_unset(WatchYourStepKeys& keys, const WatchYourStepKeys& preset) {
  using Keys = WatchYourStepKeys;
  const auto fill = [&](auto... member) {
    (..., (keys.*member = keys.*member ? keys.*member : preset.*member));
  };
  fill(&Keys::attention, &Keys::hop_decay, &Keys::positive_weight, &Keys::attention_penalty,
       &Keys::start, &Keys::epochs, &Keys::slices, &Keys::walks, &Keys::negatives, &Keys::optimiser,
       &Keys::learning_rate, &Keys::weight_decay);
}

Index usual_hops(const EmbeddingConfig& config, Objective objective,
                 const WatchYourStepKeys& keys) {
  if (keys.attention && !keys.attention->weights.empty())
    return std::ssize(keys.attention->weights);
  if (objective == Objective::reference) return 5;
  if (objective != Objective::balanced || !config.purpose->has_blend()) return 10;
  return config.data.bipartite ? 1 : 3;
}

/// AdamW is a little more accurate on small graphs, and on directed and bipartite ones. A rate or a
/// decay that comes without an optimiser was chosen for AdamW.
OptimiserKind usual_optimiser(const EmbeddingConfig& config, Objective objective,
                              const WatchYourStepKeys& keys, Index nodes) {
  if (objective == Objective::reference) return OptimiserKind::percent_delta;
  const bool is_plain = objective == Objective::balanced && config.purpose->name == "links" &&
                        config.method == "sampled" && !keys.learning_rate && !keys.weight_decay &&
                        !config.data.directed && !config.data.bipartite;
  return is_plain && nodes >= large_graph ? OptimiserKind::row_rms : OptimiserKind::adamw;
}

/// Over the hops together, an epoch then samples half as many pairs as a node has edges.
std::optional<double> walks_by_density(const EmbeddingConfig& config, const GraphSummary& graph) {
  if (graph.nodes == 0) return std::nullopt;
  const double edges = static_cast<double>(graph.edges) / static_cast<double>(graph.nodes);
  const double least = config.data.bipartite ? 10 : 4;
  return std::clamp(std::round(edges / static_cast<double>(config.hops.value())), least, 4 * least);
}

/// On two sides the blend's other signals do nearly all the ranking, so a large graph is spared
/// most of the epochs. It takes more steps in each, on smaller slices.
Index epochs_by_size(const GraphSummary& graph) {
  return std::clamp<Index>(450'000 / std::max<Index>(1, graph.nodes), 6, 50);
}

double two_digits(double value) {
  return parse_number<double>(fmt::format("{:.2g}", value)).value();
}

/// The denser a graph, the more its edges say by themselves. Far hops then only blur them towards
/// whatever is popular, and the many edges need more samples and less weight each. The powers were
/// chosen on held-out training edges of eleven public graphs.
WatchYourStepKeys links_by_density(double degree, bool is_held_out, bool is_large, bool is_adamw) {
  constexpr double sparse_degree = 6;
  const double density = std::max(1.0, degree / sparse_degree);
  WatchYourStepKeys keys{.positive_weight =
                             two_digits(std::max(0.01, 0.1 * std::pow(density, -1.2)))};
  if (is_held_out) keys.hop_decay = two_digits(std::pow(density, -1.5));
  // A large graph keeps the samples of a sparse one, because its time matters most.
  if (is_large || density == 1) return keys;
  keys.walks = std::round(std::min(32.0, 2 * density));
  keys.negatives = std::llround(std::min(48.0, 12 * std::pow(density, 0.85)));
  if (!is_adamw) return keys;
  keys.learning_rate = two_digits(std::clamp(0.025 * density, 0.05, 0.1));
  keys.weight_decay = 0.6;
  return keys;
}

/// Names the keys that the graph has moved from their usual values.
std::string list_changes(const WatchYourStepKeys& chosen, const WatchYourStepKeys& usual) {
  std::vector<std::string> changes;
  const auto compare = [&](const char* name, auto member) {
    if ((chosen.*member).has_value() && chosen.*member != usual.*member)
      changes.push_back(fmt::format("{} {}", name, *(chosen.*member)));
  };
  compare("model.hop_decay", &WatchYourStepKeys::hop_decay);
  compare("model.positive_weight", &WatchYourStepKeys::positive_weight);
  compare("train.walks", &WatchYourStepKeys::walks);
  compare("train.negatives", &WatchYourStepKeys::negatives);
  compare("train.learning_rate", &WatchYourStepKeys::learning_rate);
  compare("train.weight_decay", &WatchYourStepKeys::weight_decay);
  return fmt::format("{}", fmt::join(changes, ", "));
}

}  // namespace

void WatchYourStepEmbedder::fill_defaults(EmbeddingConfig& config, const GraphSummary& graph) {
  using enum OptimiserKind;
  using Attention = AttentionChoice::Kind;
  config.hops = config.hops.value_or(usual_hops(config, objective_, keys_));
  const OptimiserKind optimiser =
      keys_.optimiser.value_or(usual_optimiser(config, objective_, keys_, graph.nodes));
  const bool balanced = objective_ == Objective::balanced;
  const bool blends = config.purpose->has_blend();
  const bool learns = keys_.attention ? keys_.attention->kind == Attention::learned
                                      : !balanced || keys_.attention_penalty.has_value();
  // So many sources keep a step's pairs to some gigabytes.
  const Index lean_slices = std::max<Index>(4, divide_up(graph.nodes, Index{1} << 23));

  // A key takes its value from the first preset that applies and has one.
  const std::vector<Preset> presets{
      {learns && balanced, {.attention_penalty = 2}},
      {learns && objective_ == Objective::reference, {.attention_penalty = 0.1}},
      {learns, {.attention = AttentionChoice{Attention::learned}, .attention_penalty = 0.5}},
      {balanced, {.attention = AttentionChoice{Attention::held_out}, .positive_weight = 0.1}},
      {optimiser == row_rms && config.warm_start.empty(), {.start = Start::spectral}},
      {optimiser == row_rms,
       {.epochs = 25, .slices = lean_slices, .learning_rate = 0.1, .weight_decay = 0.6}},
      {optimiser == percent_delta, {.epochs = 100, .learning_rate = 0.2, .weight_decay = 0}},
      {blends && balanced && config.data.bipartite,
       {.epochs = epochs_by_size(graph),
        .slices = std::min<Index>(10, 100 / epochs_by_size(graph)),
        .learning_rate = 0.1,
        .weight_decay = 1.5}},
      // A small graph of one side would lose a point of recall by so few epochs.
      {blends && balanced && graph.nodes >= large_graph,
       {.epochs = 12, .slices = std::max<Index>(10, lean_slices)}},
      {blends, {.walks = walks_by_density(config, graph), .negatives = 24}},
      {!blends, {.walks = 2, .negatives = 12}},
      {true,
       {.hop_decay = 1,
        .positive_weight = 80,
        .epochs = 100,
        .slices = 2,
        .optimiser = optimiser,
        .learning_rate = 0.05,
        .weight_decay = 0.5}}};
  const WatchYourStepKeys asked = keys_;
  WatchYourStepKeys usual = asked;
  for (const Preset& preset : presets) {
    if (preset.applies) fill_unset(usual, preset.keys);
  }

  const bool goes_by_density = balanced && config.purpose->name == "links";
  if (goes_by_density && graph.nodes > 0) {
    const double degree = 2 * static_cast<double>(graph.edges) / static_cast<double>(graph.nodes);
    fill_unset(keys_, links_by_density(degree, usual.attention.value().kind == Attention::held_out,
                                       graph.nodes >= large_graph, optimiser == adamw));
    if (const std::string changes = list_changes(keys_, usual); !changes.empty())
      explanation_ += fmt::format("chosen for a mean degree of {:.1f}: {}\n", degree, changes);
  } else if (goes_by_density) {
    // These keys wait for the graph.
    usual.hop_decay = usual.positive_weight = usual.walks = usual.learning_rate = std::nullopt;
    usual.negatives = std::nullopt;
    if (optimiser == adamw) usual.weight_decay = std::nullopt;
  }
  fill_unset(keys_, usual);
  if (graph.nodes > 0) keys_.slices = std::min(keys_.slices.value(), graph.nodes);

  // At the full rate, the noise of the samples would move vectors that have no reason to move.
  if (graph.changed_edges && !asked.learning_rate) {
    // Vectors that had few epochs would also go on learning from the old edges.
    const bool had_few_epochs =
        blends && (config.data.bipartite ? epochs_by_size(graph) < 50 : graph.nodes >= large_graph);
    const double share = std::min(1.0, (had_few_epochs ? 0.05 : 0.1) + 2 * *graph.changed_edges);
    keys_.learning_rate = two_digits(share * keys_.learning_rate.value());
    explanation_ +=
        fmt::format("chosen since {:.1f}% of the edges have changed: train.learning_rate {}\n",
                    100 * *graph.changed_edges, *keys_.learning_rate);
  }
}

}  // namespace edgestep
