#include "edge_conv/network/norm.h"

namespace edgestep {

Norm::Norm(const LayerSetup& setup, const Channels& channels, Index bias_count,
           const std::optional<std::string>& name)
    : biases_(setup.layout.reserve(bias_count, channels.columns)),
      coefficients_(setup.plan.reserve<float>("weights", Coefficients::count, channels.columns)) {
  if (!name) return;
  affine_ = setup.layout.reserve(2, channels.columns);
  running_ = setup.layout.reserve_statistics(2, channels.columns);
  const auto name_row = [&](const char* suffix, Block block, Index row, float start) {
    setup.layout.name({.name = *name + suffix,
                       .block = block.with_rows(row, 1),
                       .places = channels.places,
                       .start = start});
  };
  name_row(".weight", affine_, 0, 1);
  name_row(".bias", affine_, 1, 0);
  name_row(".running_mean", running_, 0, 0);
  name_row(".running_var", running_, 1, 1);
  if (!setup.training) return;
  sums_ = setup.plan.reserve<double>("gradients", 2, channels.columns);
  setup.plan.reserve_scratch(Backend::sums_scratch_bytes(channels.columns));
}

NormState Norm::state(const Pass& pass) const {
  return {statistics_,
          rows_,
          biases_.in(pass.parameters),
          affine_.in(pass.parameters),
          running_.in(pass.statistics),
          sums_.matrix(),
          coefficients()};
}

void Norm::take_sums(const Pass& pass, const AddSums& add) const {
  pass.backend.zero(sums_.view());
  add(sums_.matrix());
  pass.backend.all_reduce(sums_.view());
}

void Norm::fit(const Pass& pass, Index rows, const AddSums& add) {
  using Statistics = NormState::Statistics;
  if (is_batch_norm()) {
    if (pass.training)
      rows_ = static_cast<Index>(pass.backend.ranks().sum(static_cast<double>(rows)));
    statistics_ = pass.training && rows_ > 1 ? Statistics::batch : Statistics::running;
  }
  if (statistics_ == Statistics::batch) take_sums(pass, add);
  pass.backend.fit_norm(state(pass));
}

void Norm::differentiate(const Pass& pass, const AddSums& add) const {
  take_sums(pass, add);
  pass.backend.differentiate_norm(
      state(pass),
      {biases_.in(pass.gradients), affine_.in(pass.gradients), 1.0 / pass.backend.ranks().size()});
}

}  // namespace edgestep
