#include "edge_conv/train/network_trainer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/stopwatch.h"
#include "data/graph_sets/shuffle.h"
#include "run/training/diverged.h"

namespace edgestep {
namespace {

constexpr Index row_length = ParameterLayout::alignment;
/// Each report waits for the device.
constexpr double seconds_between_reports = 1;

[[noreturn]] void throw_diverged(Index epoch) {
  throw Diverged(
      fmt::format("training diverged to infinity or NaN in epoch {}; lower train.learning_rate, or "
                  "set data.standardise",
                  epoch));
}

}  // namespace

NetworkTrainer::NetworkTrainer(Backend& backend, MemoryPlan& plan, const GraphSet& set,
                               const Task& task, const Architecture& architecture,
                               const MicroBatching& batching, NetworkTraining settings)
    : backend_(backend),
      set_(set),
      task_(task),
      settings_(std::move(settings)),
      runner_(backend, plan, set, architecture, batching, {&task, settings_.augmentation}),
      optimiser_(backend, plan, settings_.optimiser, runner_.layout().size() / row_length,
                 row_length) {}

Epoch NetworkTrainer::finish_epoch(const TrainingData& data, const EpochObserver& observe,
                                   const Interruptions& interruptions) {
  const Index epoch = position_.epochs;
  const View<const Index> graphs = view_of(data.split.train);
  const RandomStream random{settings_.seed, RandomUse::shuffle, static_cast<unsigned>(epoch)};
  const std::vector<Index> order = Shuffle(set_).order(graphs, random);
  Feed feed = runner_.feed_batches(
      view_of(order).part(position_.graphs, graphs.size - position_.graphs), settings_.batch_size);
  const double rate = settings_.learning_rate * settings_.schedule.share(epoch, settings_.epochs);
  const Index rows = runner_.layout().size() / row_length;
  const Update update{as_matrix(runner_.parameters(), rows, row_length),
                      as_matrix(runner_.gradients(), rows, row_length)};
  const Regularisation regularisation{settings_.seed, static_cast<std::uint32_t>(epoch)};

  Epoch state{epoch + 1};
  const auto take_stock = [&] {
    state.loss = runner_.mean_loss();
    if (!std::isfinite(state.loss)) throw_diverged(state.number);
    state.share_done = static_cast<double>(position_.graphs) / static_cast<double>(graphs.size);
  };
  if (position_.graphs == graphs.size) take_stock();
  state.seconds = position_.seconds;
  while (position_.graphs < graphs.size) {
    const Stopwatch clock;
    const Index count = runner_.differentiate(feed, regularisation);
    timed(backend_, Stage::update, [&] {
      optimiser_.step(update, {0, rows}, rate, position_.steps++);
    });
    position_.graphs += count;

    const bool last = position_.graphs == graphs.size;
    const bool reports = last || position_.seconds >= state.seconds + seconds_between_reports;
    if (reports) take_stock();
    position_.seconds += clock.seconds();
    if (reports) state.seconds = position_.seconds;
    if (reports && !last) observe(state);
    interruptions.pause(Pause::step);
  }
  return state;
}

Epoch::Validation NetworkTrainer::validate(const TrainingData& data,
                                           const Interruptions& interruptions) {
  Assessment assessment(task_);
  runner_.predict(view_of(data.split.validation), [&](const Predictions& some) {
    task_.targets().for_each_sample(
        some.outputs, [&](const Sample& sample) { assessment.add(sample, sample.weight); });
    interruptions.pause(Pause::idle);
  });
  if (assessment.is_empty())
    throw InputError(
        "nothing in the validation set has both a target and a weight; check data.split");
  return assessment.result();
}

void NetworkTrainer::transfer(Archive& archive) {
  archive.transfer_number("epochs", position_.epochs);
  archive.transfer_number("steps", position_.steps);
  archive.transfer_number("epoch_graphs", position_.graphs);
  archive.transfer_number("epoch_seconds", position_.seconds);
  archive.transfer_number("best_epoch", position_.kept_epoch);
  archive.transfer_number("lowest_loss", position_.lowest_loss);
  runner_.layout().transfer(archive, "best", position_.kept);
  runner_.transfer(archive);
  for (const auto& [name, matrix] : optimiser_.state()) {
    runner_.transfer(archive, name, {matrix.data, matrix.size()});
  }
}

bool NetworkTrainer::is_done() const {
  return position_.epochs >= settings_.epochs ||
         (settings_.patience > 0 && position_.epochs - position_.kept_epoch >= settings_.patience);
}

Index NetworkTrainer::fit(const TrainingData& data, const EpochObserver& observe,
                          const Interruptions& interruptions) {
  runner_.start(data.standardisation);
  runner_.set_parameters(data.parameters);
  optimiser_.start();
  position_ = {data.parameters};
  if (interruptions.resume != nullptr) transfer(*interruptions.resume);
  if (position_.graphs < 0 || position_.graphs > std::ssize(data.split.train))
    throw InputError("the checkpoint is damaged: its epoch has more graphs than the training set");

  std::vector<float>& kept = position_.kept;
  while (!is_done()) {
    Epoch epoch = finish_epoch(data, observe, interruptions);
    if (!data.split.validation.empty()) epoch.validation = validate(data, interruptions);
    if (!epoch.validation || epoch.validation->loss < position_.lowest_loss) {
      kept = runner_.get_parameters();
      position_.kept_epoch = epoch.number;
      if (epoch.validation) position_.lowest_loss = epoch.validation->loss;
    }
    position_.epochs = epoch.number;
    position_.graphs = 0;
    position_.seconds = 0;
    runner_.reset_loss();
    observe(epoch);
    interruptions.pause(Pause::epoch);
  }
  if (!std::all_of(kept.begin(), kept.end(), [](float value) { return std::isfinite(value); })) {
    throw_diverged(position_.kept_epoch);
  }
  interruptions.pause(Pause::end);
  runner_.set_parameters(kept);
  return position_.kept_epoch;
}

}  // namespace edgestep
