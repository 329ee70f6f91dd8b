#include "backend/cpu/cpu_backend.h"
#include "support/device.h"
#include "support/network_step.h"

namespace edgestep::test {
namespace {

/// A back end that fuses nothing.
class ComposedBackend final : public CpuBackend {
 public:
  // NOLINTBEGIN(bugprone-parent-virtual-call)
  void gather_max(const Neighbours& neighbours, const Messages& messages, const Maxima& maxima,
                  Scratch scratch) override {
    FusedOperations::gather_max(neighbours, messages, maxima, scratch);
  }
  void scatter_max(const Neighbours& neighbours, View<std::byte> reversed, const Maxima& maxima,
                   ConstMixed gradient, const MixedGradients& out, Scratch scratch) override {
    FusedOperations::scatter_max(neighbours, reversed, maxima, gradient, out, scratch);
  }
  Index gather_max_scratch_bytes(const BatchShape& shape, Index channels,
                                 std::optional<Precision> gradients) override {
    return FusedOperations::gather_max_scratch_bytes(shape, channels, gradients);
  }
  bool scatter_needs_reversed() const override { return FusedOperations::scatter_needs_reversed(); }
  Index winner_columns(Index channels) override {
    return FusedOperations::winner_columns(channels);
  }
  void add_message_moments(const Neighbours& neighbours, const Messages& messages,
                           Matrix<double> sums, Scratch scratch) override {
    FusedOperations::add_message_moments(neighbours, messages, sums, scratch);
  }
  void message_norm_backward(const Neighbours& neighbours, View<std::byte> reversed,
                             const Messages& messages, const Coefficients& coefficients,
                             const MessageGradients& gradients, Scratch scratch) override {
    FusedOperations::message_norm_backward(neighbours, reversed, messages, coefficients, gradients,
                                           scratch);
  }
  Index message_norm_scratch_bytes(const BatchShape& shape, Index channels) override {
    return FusedOperations::message_norm_scratch_bytes(shape, channels);
  }
  // NOLINTEND(bugprone-parent-virtual-call)
};

TEST(ComposedDefaultsTest, ANetworkHasTheRightGradientsOnThemAloneWithinItsPlan) {
  if (!device().is_host()) GTEST_SKIP() << "it has a back end of its own";
  ComposedBackend backend;
  for (const bool batch_norm : {false, true}) {
    Architecture architecture{{{3, 4}}, {14, 2}, 2, 3};
    architecture.settings.batch_norm = batch_norm;
    check_against_finite_differences(architecture, random_graphs({40, 0, 1, 25}, 2, 2),
                                     {.backend = &backend});
  }
}

}  // namespace
}  // namespace edgestep::test
