#include "run/tuning/search.h"

#include <fmt/ranges.h>

namespace edgestep {

std::string describe_candidate(const Candidate& candidate) {
  std::vector<std::string> parts;
  for (const Value& choice : candidate) {
    std::string& part = parts.emplace_back(choice.key + '=' + to_yaml(choice));
    std::replace(part.begin(), part.end(), '\n', ' ');
  }
  return parts.empty() ? "as configured" : fmt::format("{}", fmt::join(parts, " "));
}

std::vector<Candidate> draw_candidates(const TuningConfig& tuning) {
  std::vector<Index> sizes(tuning.space.size());
  std::transform(tuning.space.begin(), tuning.space.end(), sizes.begin(),
                 [](const auto& choices) { return std::ssize(choices); });
  std::vector<Candidate> candidates(1);
  for (const std::vector<Index>& choices :
       draw_combinations(sizes, tuning.trials - 1, tuning.seed)) {
    Candidate& candidate = candidates.emplace_back();
    for (std::size_t i = 0; i < choices.size(); ++i)
      candidate.push_back(tuning.space[i][choices[i]]);
  }
  return candidates;
}

}  // namespace edgestep
