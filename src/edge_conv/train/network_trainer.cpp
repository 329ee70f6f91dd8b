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

void NetworkTrainer::update(double rate) {
  const StageRange range(backend_, Stage::update);
  const Index all = runner_.layout().size() / row_length;
  const Index body = settings_.head_rate == 1 ? all : runner_.layout().head_start() / row_length;
  for (const auto& [rows, factor] :
       {std::pair{RowRange{0, body}, 1.0}, {RowRange{body, all - body}, settings_.head_rate}}) {
    if (rows.count == 0) continue;
    optimiser_.step({as_matrix(runner_.parameters(), all, row_length).with_rows(rows),
                     as_matrix(runner_.gradients(), all, row_length).with_rows(rows)},
                    rows, rate * factor, position_.steps);
  }
  ++position_.steps;
}

// The passes over the training set follow one another, each shuffled anew, and the epochs cut that
// sequence into equal parts. A batch lies within one pass, so that it holds no graph twice.
Epoch NetworkTrainer::finish_epoch(const TrainingData& data, const EpochObserver& observe,
                                   const Interruptions& interruptions) {
  const View<const Index> graphs = view_of(data.split.train);
  const Index size = settings_.epoch_size(graphs.size);
  const Index all_steps = settings_.epochs * divide_up(size, settings_.batch_size);
  const Schedule& schedule = settings_.schedule;
  const double rate = schedule.rate(settings_.learning_rate, position_.epochs, settings_.epochs,
                                    position_.validation_losses);

  Epoch state{position_.epochs + 1};
  const auto take_stock = [&] {
    state.loss = runner_.mean_loss();
    if (!std::isfinite(state.loss)) throw_diverged(state.number);
    state.share_done = static_cast<double>(position_.graphs) / static_cast<double>(size);
  };
  if (position_.graphs == size) take_stock();
  state.seconds = position_.seconds;
  while (position_.graphs < size) {
    const Index taken = position_.epochs * size + position_.graphs;
    const auto pass = static_cast<std::uint32_t>(taken / graphs.size);
    const Index first = taken % graphs.size;
    const Index end = std::min(size, position_.graphs + graphs.size - first);
    const std::vector<Index> order =
        Shuffle(set_).order(graphs, {settings_.seed, RandomUse::shuffle, pass});
    Feed feed = runner_.feed_batches(view_of(order).part(first, end - position_.graphs),
                                     settings_.batch_size);
    while (position_.graphs < end) {
      const Stopwatch clock;
      position_.graphs += runner_.differentiate(feed, {settings_.seed, pass});
      update(rate * schedule.warmth(position_.steps, all_steps));

      const bool last = position_.graphs == size;
      const bool reports = last || position_.seconds >= state.seconds + seconds_between_reports;
      if (reports) take_stock();
      position_.seconds += clock.seconds();
      if (reports) state.seconds = position_.seconds;
      if (reports && !last) observe(state);
      interruptions.pause(Pause::step);
    }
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
  if (settings_.schedule.follows_validation() && position_.epochs > 0)
    archive.transfer("validation_losses", position_.validation_losses);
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
  if (position_.graphs < 0 || position_.epochs < 0 ||
      position_.graphs > settings_.epoch_size(std::ssize(data.split.train)))
    throw InputError("the checkpoint is damaged: its epoch has more graphs than the training set");
  if (settings_.schedule.follows_validation() && data.split.validation.empty()) {
    throw InputError(
        "train.schedule: plateau needs a validation set; give it a share in data.split");
  }

  std::vector<float>& kept = position_.kept;
  while (!is_done()) {
    Epoch epoch = finish_epoch(data, observe, interruptions);
    if (!data.split.validation.empty()) {
      epoch.validation = validate(data, interruptions);
      position_.validation_losses.push_back(epoch.validation->loss);
    }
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
