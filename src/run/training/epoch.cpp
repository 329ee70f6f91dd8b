#include "run/training/epoch.h"

namespace edgestep {

void transfer(Archive& archive, const std::string& name, std::vector<Epoch>& history) {
  constexpr std::size_t fields = 4;
  constexpr Epoch::Validation absent{-1, -1};
  std::vector<double> numbers;
  for (const Epoch& epoch : history) {
    const Epoch::Validation validation = epoch.validation.value_or(absent);
    numbers.insert(numbers.end(), {epoch.loss, epoch.seconds, validation.loss, validation.score});
  }
  archive.transfer(name, numbers);
  if (!archive.is_reading()) return;

  history.resize(numbers.size() / fields);
  for (Index i = 0; i < std::ssize(history); ++i) {
    const double* row = &numbers[i * fields];
    history[i] = {i + 1, row[0], row[1]};
    if (row[3] != absent.score) history[i].validation = {row[2], row[3]};
  }
}

}  // namespace edgestep
