#include "backend/self_test/workbench.h"

#include "base/stopwatch.h"

namespace edgestep {

View<std::byte> Workbench::allocate(Index bytes) {
  MemoryPlan plan;
  memory_.push_back(plan.reserve<std::byte>("self-test", bytes));
  plan.allocate(backend_);
  return memory_.back().view();
}

Matrix<float> Workbench::random(Index rows, Index columns, double low, double high) {
  std::vector<float> values(rows * columns);
  for (float& value : values) value = static_cast<float>(low + (high - low) * random_.unit());
  return as_matrix(given(values), rows, columns);
}

void Workbench::run(std::string operation, const std::function<void()>& call,
                    std::initializer_list<Operand> inputs, std::initializer_list<Operand> outputs) {
  Trial& trial = trials_.emplace_back(Trial{std::move(operation)});
  for (const auto& operands : {inputs, outputs}) {
    for (const Operand& operand : operands) trial.bytes += operand.bytes;
  }
  try {
    call();
    for (const Operand& output : outputs) {
      if (!timed_) trial.results.push_back(output.fetch(backend_));
    }
  } catch (const Error& error) {
    // A kernel's fault shows only when its results are fetched, in a message that names no kernel.
    throw Error("in the trial of " + trial.operation + ", " + error.what());
  }
  if (!timed_) return;

  constexpr int repeats = 10;
  const Operand marker = zeros<float>(1);
  marker.fetch(backend_);
  const Stopwatch clock;
  for (int i = 0; i < repeats; ++i) call();
  marker.fetch(backend_);
  trial.seconds = clock.seconds() / repeats;
}

}  // namespace edgestep
