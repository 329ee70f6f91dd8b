#include "edge_conv/tasks/task.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "edge_conv/tasks/regression.h"
#include "edgestep/error.h"

namespace edgestep {
namespace {

void require_direction(const OutputTargets& own, const Sample& part) {
  if (own.output.kind() != OutputKind::direction || length_of(part.target) != 0 || part.weight == 0)
    return;
  throw InputError(
      fmt::format("{} has a target of zeros, which is no direction; cut it with {}",
                  own.all.set->describe(part.graph),
                  own.output.level == Level::node ? "data.select_nodes" : "data.select"));
}

}  // namespace

Index Task::observe(const TrainingSamples& samples) {
  std::vector<OutputTargets> each;
  each.reserve(outputs().size());
  for (Index i = 0; i < outputs().size(); ++i) each.emplace_back(targets_, i);
  Index rows = 0;
  samples([&](const Sample& sample) {
    ++rows;
    for (Index i = 0; const OutputTargets& own : each) {
      const Sample part = own.part_of(sample);
      own.require_yes_or_no(part);
      require_direction(own, part);
      criteria_[i++].observe(part);
    }
  });
  return rows;
}

// A step divides its gradients by the sum of all the outputs' weights, and not each output's by its
// own. Each is therefore divided by its share of that sum over the training set, which makes the
// step's loss the weighted sum of the outputs' mean losses. That is exact for each step if all
// targets are known and no class has a weight, and otherwise for the epoch.
void Task::calibrate(const TrainingSamples& samples) {
  const Index count = outputs().size();
  const Index rows = count > 1 || criteria_[0].needs_samples() ? observe(samples) : 0;
  std::vector<double> weights(count);
  for (Index i = 0; i < count; ++i) weights[i] = criteria_[i].calibrate();
  if (count == 1 || rows == 0) weights.assign(count, 1);
  const double all = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (Index i = 0; i < count; ++i) {
    const Output& output = outputs().list[i];
    if (weights[i] == 0) {
      throw InputError(fmt::format(
          "nothing in the training set has both a weight and a known {} for the output {}; check "
          "it in data.outputs, or leave it out",
          output.has_classes() ? "label" : "target", quote(output.name)));
    }
    loss_factors_[i] = static_cast<float>(output.weight * all / weights[i]);
  }
}

void Task::predict(const PredictionTable& head, Matrix<float> rows) const {
  targets_.for_each_sample(
      head, [&](const Sample& sample) { criteria_.predict(sample, rows.row(sample.row)); });
}

std::string Task::describe(const Epoch::Validation& validation) const {
  if (!outputs().are_named()) return criteria_[0].score_kind().format(validation.score);
  std::vector<std::string> parts(outputs().size());
  for (Index i = 0; i < outputs().size(); ++i) {
    parts[i] =
        outputs().list[i].name + ' ' + criteria_[i].score_kind().format(validation.parts[i].score);
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

Assessment::Assessment(const Task& task)
    : task_(task),
      prediction_(task.outputs().prediction_width()),
      losses_(task.outputs().size()),
      scores_(task.outputs().size()) {}

void Assessment::add(const Sample& sample, double weight) {
  for (Index i = 0; i < task_.outputs().size(); ++i) {
    const Criterion& criterion = task_.criteria()[i];
    Sample part = sample.part(task_.outputs().head_columns(i), task_.targets().truths[i].columns);
    losses_[i].add(criterion.loss(part), weight);
    criterion.predict(part, prediction_.data());
    part.values = view_of(prediction_).part(0, task_.outputs().list[i].prediction_width());
    scores_[i].add(criterion.score(part), weight);
  }
}

bool Assessment::is_empty() const {
  return std::ranges::all_of(losses_, [](const Weighted& loss) { return loss.weight == 0; });
}

std::vector<double> Assessment::scores() const {
  std::vector<double> means(scores_.size());
  std::ranges::transform(scores_, means.begin(), &Weighted::mean);
  return means;
}

Epoch::Validation Assessment::result() const {
  const Outputs& outputs = task_.outputs();
  Epoch::Validation result{.score = scores_.front().mean()};
  for (Index i = 0; i < outputs.size(); ++i) {
    result.loss += outputs.list[i].weight * losses_[i].mean();
    if (outputs.are_named()) result.parts.push_back({losses_[i].mean(), scores_[i].mean()});
  }
  return result;
}

}  // namespace edgestep
