#include <fmt/format.h>

#include "embedding/embedders/watch_your_step/watch_your_step_embedder.h"
#include "embedding/embedding_config.h"

namespace edgestep {
namespace {

using namespace codec;

Codec<AttentionChoice> attention_choice() {
  using Kind = AttentionChoice::Kind;
  const auto named = choice<Kind>(
      {{"held_out", Kind::held_out}, {"learned", Kind::learned}, {"flat", Kind::flat}});
  const auto listed = list_of(positive(1e6), "");
  return {"held_out, learned, flat, a weight above 0 for each hop",
          [=](const Value& value) -> std::optional<AttentionChoice> {
            if (const auto kind = named.parse(value)) return AttentionChoice{*kind};
            if (const auto weights = listed.parse(value))
              return AttentionChoice{Kind::given, *weights};
            return std::nullopt;
          },
          [=](const AttentionChoice& chosen) {
            return chosen.kind == Kind::given ? listed.format(chosen.weights)
                                              : named.format(chosen.kind);
          }};
}

void add_loss(Schema& schema, Objective& objective, WatchYourStepKeys& keys) {
  schema.add("model.attention", keys.attention, or_auto(attention_choice()),
             "How the hops are weighed: held_out for the balanced objective, otherwise learned.");
  schema.add("model.hop_decay", keys.hop_decay, or_auto(positive(1)),
             "Multiplies held_out or flat attention from one hop to the next. For links it is "
             "lower as the graph is denser, and otherwise 1.");
  schema.add("model.objective", objective,
             choice<Objective>({{"balanced", Objective::balanced},
                                {"stellargraph", Objective::stellargraph},
                                {"reference", Objective::reference}}),
             "How the parts of the loss are weighed.");
  schema.add("model.positive_weight", keys.positive_weight, or_auto(positive(1e6)),
             "The constant in w(u): 0.1 for balanced, and less for links in a dense graph. The "
             "other objectives have 80.");
  schema.add("model.attention_penalty", keys.attention_penalty, or_auto(non_negative()),
             "β, for learned attention: 2 for balanced, 0.5 for stellargraph, 0.1 for reference.");
  schema.add("model.start", keys.start,
             or_absent(choice<Start>({{"random", Start::random}, {"spectral", Start::spectral}})),
             "How the tables begin, unless model.warm_start is set. If it is left out, that is "
             "spectral for row_rms, and otherwise random.");
}

void add_training(Schema& schema, WatchYourStepKeys& keys) {
  schema.add("train.epochs", keys.epochs, or_auto(integer(0)),
             "The number of epochs: 100, or 25 for row_rms. Recommendations take 6 to 50 on a "
             "bipartite graph, and 12 on any other of 250,000 nodes or more. Each takes every node "
             "as a source once.");
  schema.add("train.slices", keys.slices, or_auto(integer(1)),
             "Steps per epoch, each on its share of the sources: 2, or at least 4 for row_rms, or "
             "about 10 for recommendations on a large graph. "
             "More need less memory.");
  schema.add("train.walks", keys.walks, or_auto(positive(1e6)),
             "Walks per epoch from a source of average weight, in the sampled method: 2, or more "
             "as the graph is denser.");
  schema.add("train.negatives", keys.negatives, or_auto(integer(1, 1 << 20)),
             "Negatives per epoch and source, in the sampled method: 12, or more for links in a "
             "dense graph, or 24 for recommendations.");
  schema.add("train.optimiser", keys.optimiser,
             or_auto(choice<OptimiserKind>({{"adamw", OptimiserKind::adamw},
                                            {"row_rms", OptimiserKind::row_rms},
                                            {"percent_delta", OptimiserKind::percent_delta}})),
             "The default is row_rms for links in an undirected graph of 250,000 nodes or more "
             "that is not bipartite, unless a rate or a decay is given. It is percent_delta for "
             "the reference objective, and otherwise adamw.");
  schema.add("train.learning_rate", keys.learning_rate, or_auto(positive(1e6)),
             "The first rate, which falls linearly to a hundredth. The default is 0.05 for adamw, "
             "up to 0.1 in a dense graph, 0.1 for row_rms, and 0.2 for percent_delta. A warm start "
             "takes less.");
  schema.add("train.weight_decay", keys.weight_decay, or_auto(non_negative()),
             "The decoupled decay of the tables. The default is 0.5 for adamw, or 1.5 for "
             "recommendations on a bipartite graph, and 0.6 for row_rms. percent_delta has none.");
}

}  // namespace

Embedder::Traits WatchYourStepEmbedder::traits() const {
  return {.methods = {"sampled", "exact"},
          .tuning_space =
              "{model.attention: [held_out, flat], model.hop_decay: [0.05, 0.25, 0.6, 1],"
              " model.positive_weight: [0.003, 0.01, 0.03, 0.1], train.walks: [2, 8, 32],"
              " train.negatives: [12, 32, 96], train.learning_rate: [0.025, 0.05, 0.1],"
              " train.weight_decay: [0.25, 0.5, 1]}",
          .runs_on_ranks = true};
}

void WatchYourStepEmbedder::add_keys(Schema& schema) {
  add_loss(schema, objective_, keys_);
  add_training(schema, keys_);
}

void WatchYourStepEmbedder::check(const Schema& schema, const EmbeddingConfig& config) const {
  const AttentionChoice& attention = keys_.attention.value();
  if (attention.kind == AttentionChoice::Kind::given &&
      std::ssize(attention.weights) != config.hops) {
    schema.reject(
        "model.attention",
        fmt::format("needs a weight for each of model.hops, which is {}", config.hops.value()));
  }
  schema.needs("model.attention_penalty", keys_.attention_penalty.has_value(),
               attention.kind == AttentionChoice::Kind::learned, "model.attention: learned");
  schema.needs("model.hop_decay", keys_.hop_decay.value_or(1) != 1,
               attention.kind == AttentionChoice::Kind::held_out ||
                   attention.kind == AttentionChoice::Kind::flat,
               "model.attention: held_out or flat");
  if (keys_.optimiser == OptimiserKind::percent_delta && keys_.weight_decay > 0)
    schema.reject("train.weight_decay", "is for adamw, but train.optimiser is percent_delta");
}

}  // namespace edgestep
