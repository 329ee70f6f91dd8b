#include "run/training/epoch.h"

namespace edgestep {

void transfer(Archive& archive, const std::string& name, std::vector<Epoch>& history,
              std::size_t parts) {
  const std::size_t fields = 4 + 2 * parts;
  const Epoch::Validation absent{-1, -1, std::vector<Epoch::Validation::Part>(parts)};
  std::vector<double> numbers;
  for (const Epoch& epoch : history) {
    const Epoch::Validation validation = epoch.validation.value_or(absent);
    numbers.insert(numbers.end(), {epoch.loss, epoch.seconds, validation.loss, validation.score});
    for (const auto& [loss, score] : validation.parts) numbers.insert(numbers.end(), {loss, score});
  }
  archive.transfer(name, numbers);
  if (!archive.is_reading()) return;

  history.resize(numbers.size() / fields);
  for (Index i = 0; i < std::ssize(history); ++i) {
    const double* row = &numbers[i * fields];
    history[i] = {i + 1, row[0], row[1]};
    if (row[3] == absent.score) continue;
    Epoch::Validation& validation =
        history[i].validation.emplace(Epoch::Validation{row[2], row[3]});
    for (std::size_t at = 4; at < fields; at += 2)
      validation.parts.push_back({row[at], row[at + 1]});
  }
}

}  // namespace edgestep
