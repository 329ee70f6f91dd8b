#include "run/training/optimiser.h"

namespace edgestep {
namespace {

// Ranger is RAdam within Lookahead (Zhang et al. 2019), with the constants that weaver gives it.
constexpr float ranger_beta1 = 0.95F;
constexpr Index lookahead_steps = 6;

}  // namespace

Optimiser::Optimiser(Backend& backend, MemoryPlan& plan, const OptimiserSettings& settings,
                     Index rows, Index stride)
    : backend_(backend), settings_(settings) {
  if (settings.kind == OptimiserKind::percent_delta) return;
  if (settings.kind == OptimiserKind::row_rms) {
    row_state_ = plan.reserve<float>("optimiser", rows, RowRms::state_floats);
    return;
  }
  first_moment_ = plan.reserve<float>("optimiser", rows, stride);
  if (settings.kind == OptimiserKind::sgd) return;
  second_moment_ = plan.reserve<float>("optimiser", rows, stride);
  if (settings.kind == OptimiserKind::ranger)
    slow_values_ = plan.reserve<float>("optimiser", rows, stride);
}

void Optimiser::start() {
  backend_.zero(first_moment_.view());
  backend_.zero(second_moment_.view());
  backend_.zero(slow_values_.view());
  backend_.zero(row_state_.view());
}

std::vector<std::pair<std::string, Matrix<float>>> Optimiser::state() const {
  if (settings_.kind == OptimiserKind::percent_delta || settings_.kind == OptimiserKind::row_rms)
    return {};
  if (settings_.kind == OptimiserKind::sgd) return {{"velocity", first_moment_.matrix()}};
  std::vector<std::pair<std::string, Matrix<float>>> state{
      {"first_moment", first_moment_.matrix()}, {"second_moment", second_moment_.matrix()}};
  if (settings_.kind == OptimiserKind::ranger) state.emplace_back("slow", slow_values_.matrix());
  return state;
}

// This is a step down the gradient of ‖value − slow‖² / 2. The step's velocity is not needed
// afterwards, so it overwrites the slow values.
void Optimiser::look_back(Matrix<float> values, Matrix<float> slow) {
  backend_.sgd({values, slow}, slow, {.rate = -0.5F, .weight_decay = -1});
  backend_.copy(values, slow);
}

void Optimiser::step(const Update& update, RowRange rows, double rate, Index earlier_steps) {
  if (settings_.kind == OptimiserKind::percent_delta) {
    backend_.percent_delta(update, {.rate = static_cast<float>(rate)});
    return;
  }
  const auto part = [&](const Buffer<float>& moment) {
    return moment.matrix().with_rows(rows).with_columns(0, update.values.columns);
  };
  const auto decay = static_cast<float>(settings_.weight_decay);
  if (settings_.kind == OptimiserKind::row_rms) {
    const auto step = static_cast<float>(rate);
    backend_.row_rms(update, row_state_.matrix().with_rows(rows), {step, 1 - step * decay});
    return;
  }
  if (settings_.kind == OptimiserKind::sgd) {
    backend_.sgd(update, part(first_moment_),
                 {static_cast<float>(rate), decay, static_cast<float>(settings_.momentum)});
    return;
  }
  const bool is_ranger = settings_.kind == OptimiserKind::ranger;
  Adam adam{.rate = static_cast<float>(rate),
            .step = earlier_steps + 1,
            .epsilon = static_cast<float>(settings_.epsilon),
            .beta1 = is_ranger ? ranger_beta1 : Adam().beta1,
            .is_rectified = is_ranger};
  (settings_.kind == OptimiserKind::adam ? adam.coupled_decay : adam.weight_decay) = decay;
  if (is_ranger && earlier_steps == 0) backend_.copy(update.values, part(slow_values_));
  backend_.adam(update, {part(first_moment_), part(second_moment_)}, adam);
  if (is_ranger && adam.step % lookahead_steps == 0) look_back(update.values, part(slow_values_));
}

}  // namespace edgestep
