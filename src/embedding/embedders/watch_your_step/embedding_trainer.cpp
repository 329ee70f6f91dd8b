#include "embedding/embedders/watch_your_step/embedding_trainer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/stopwatch.h"
#include "run/training/diverged.h"

namespace edgestep {
namespace {

/// The loss is divided by n², so gradients lie far below Adam's usual epsilon.
constexpr float adam_epsilon = 1e-12F;
constexpr double final_rate_share = 0.01;

[[noreturn]] void throw_diverged(Index epoch) {
  throw Diverged(fmt::format(
      "training diverged to infinity or NaN in epoch {}; lower train.learning_rate", epoch));
}

/// Throws only after the last row, since other ranks take part in the download.
RowDownload refusing_divergence(RowDownload download, Index epoch) {
  return [download = std::move(download), epoch](const auto& visit) {
    Index faults = 0;
    download([&](Matrix<const float> rows) {
      faults += std::count_if(rows.data, rows.data + rows.size(),
                              [](float value) { return !std::isfinite(value); });
      visit(rows);
    });
    if (faults > 0) throw_diverged(epoch);
  };
}

}  // namespace

struct TrainingState {
  TrainingState(Backend& backend, MemoryPlan& plan, const TrainingSize& size,
                const EmbeddingTraining& settings)
      // PercentDelta scales its step by a mean over the whole table.
      : model(backend, plan, size, settings.model,
              settings.optimiser == OptimiserKind::percent_delta
                  ? WatchYourStep::Gradient::whole
                  : WatchYourStep::Gradient::in_blocks),
        left(backend, plan, of_tables(settings), model.parameters().left.matrix().rows,
             model.parameters().left.matrix().stride),
        right(backend, plan, of_tables(settings), model.parameters().right.matrix().rows,
              model.parameters().right.matrix().stride),
        logits(backend, plan, of_logits(settings), 1, settings.model.hops) {
    // The result takes the place of all this, but it is float32 and has every rank's rows.
    const Index result = size.graph.nodes * settings.model.dimension * Index{sizeof(float)};
    if (backend.ranks().is_root())
      plan.count_on_host(std::max<Index>(0, result - plan.total_bytes()));
  }

  static OptimiserSettings of_tables(const EmbeddingTraining& settings) {
    return {settings.optimiser, settings.weight_decay, adam_epsilon};
  }
  static OptimiserSettings of_logits(const EmbeddingTraining& settings) {
    const bool by_rows = settings.optimiser == OptimiserKind::row_rms;
    return {by_rows ? OptimiserKind::adamw : settings.optimiser, 0, adam_epsilon};
  }

  WatchYourStep model;
  Optimiser left;
  Optimiser right;
  Optimiser logits;
};

MemoryPlan plan_training(Backend& backend, const TrainingSize& size,
                         const EmbeddingTraining& settings) {
  MemoryPlan plan;
  const TrainingState state(backend, plan, size, settings);
  return plan;
}

EmbeddingTrainer::EmbeddingTrainer(Backend& backend, const Graph& graph,
                                   const EmbeddingTraining& settings)
    : backend_(backend),
      graph_(graph),
      settings_(settings),
      state_(std::make_unique<TrainingState>(backend, plan_,
                                             measure_training(graph, settings.model), settings)) {}

EmbeddingTrainer::~EmbeddingTrainer() = default;

void EmbeddingTrainer::take_step() {
  const Index slices = settings_.model.slices;
  const Index epoch = steps_ / slices;
  const double done = static_cast<double>(steps_) / static_cast<double>(settings_.epochs * slices);
  const double rate = settings_.learning_rate * (1 - (1 - final_rate_share) * done);
  state_->model.differentiate(
      epoch, steps_ % slices, [&](Parameter parameter, RowRange rows, const Update& update) {
        // A left row moves once an epoch, when its node is a source.
        if (parameter == Parameter::left) state_->left.step(update, rows, rate, epoch);
        if (parameter == Parameter::right) state_->right.step(update, rows, rate, steps_);
        if (parameter == Parameter::logits && settings_.model.attention.empty())
          state_->logits.step(update, rows, rate, steps_);
      });
  ++steps_;
}

void EmbeddingTrainer::transfer(Archive& archive) {
  archive.transfer_number("steps", steps_);
  archive.transfer_number("epoch_seconds", epoch_seconds_);
  state_->model.transfer(archive);
  const auto transfer_state = [&](const std::string& group, const Optimiser& optimiser,
                                  Index columns, const RowShare& share) {
    for (const auto& [name, matrix] : optimiser.state()) {
      archive.transfer(group + name, backend_, matrix.with_columns(0, columns), share);
    }
    if (const Matrix<float> rows = optimiser.row_state(); rows.columns > 0)
      archive.transfer(group + "row_state", backend_, rows, share);
  };
  const WatchYourStepParameters& parameters = state_->model.parameters();
  transfer_state("left/", state_->left, parameters.half, parameters.left.share);
  transfer_state("right/", state_->right, parameters.half, parameters.right.share);
  transfer_state("logits/", state_->logits, settings_.model.hops, RowShare::whole(1));
}

Embeddings EmbeddingTrainer::run(const EpochObserver& observe, const Interruptions& interruptions,
                                 Embeddings start) {
  plan_.allocate(backend_);
  // PercentDelta moves a value in proportion to its size, so it must start well away from zero.
  const bool relative = settings_.optimiser == OptimiserKind::percent_delta;
  state_->model.start(graph_, relative ? 0.1F : 0.01F, relative ? 1 : 0);
  if (!start.values.empty()) {
    state_->model.load(std::exchange(start, {}));
  } else if (settings_.start == Start::spectral && interruptions.resume == nullptr) {
    state_->model.smooth();
  }
  for (Optimiser* optimiser : {&state_->left, &state_->right, &state_->logits}) optimiser->start();
  if (interruptions.resume != nullptr) transfer(*interruptions.resume);
  interruptions.start();

  const Index slices = settings_.model.slices;
  while (steps_ < settings_.epochs * slices) {
    const Stopwatch clock;
    take_step();
    const bool ends_epoch = steps_ % slices == 0;
    const double loss = ends_epoch ? state_->model.take_loss() : 0;
    if (!std::isfinite(loss)) throw_diverged(steps_ / slices);
    epoch_seconds_ += clock.seconds();
    if (ends_epoch) observe({steps_ / slices, loss, std::exchange(epoch_seconds_, 0)});
    interruptions.pause(ends_epoch ? Pause::epoch : Pause::step);
  }
  interruptions.pause(Pause::end);

  // Freeing the rest first makes room for the result.
  const WatchYourStepParameters parameters = state_->model.parameters();
  state_.reset();
  Embeddings embeddings = take_embeddings(backend_, parameters);
  embeddings.download = refusing_divergence(std::move(embeddings.download), settings_.epochs);
  return embeddings;
}

}  // namespace edgestep
