#include "edge_conv/network/parameters.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/random.h"
#include "base/text.h"
#include "edgestep/error.h"

namespace edgestep {
namespace {

using Entry = ParameterLayout::Entry;

Index size_of(const Entry& entry) { return entry.rows.value_or(1) * std::ssize(entry.places); }

std::vector<Index> shape_of(const Entry& entry) {
  if (entry.rows) return {*entry.rows, std::ssize(entry.places)};
  return {std::ssize(entry.places)};
}

}  // namespace

Index ParameterLayout::place_of(const Entry& entry, Index i) const {
  const Index columns = std::ssize(entry.places);
  const Index first = entry.block.offset + (entry.block.is_statistic ? size_ : 0);
  return first + i / columns * entry.block.columns + entry.places[i % columns];
}

Block ParameterLayout::reserve_statistics(Index rows, Index columns) {
  return {std::exchange(statistics_size_, statistics_size_ + rows * columns), rows, columns, true};
}

Block ParameterLayout::reserve(Index rows, Index columns) {
  return {std::exchange(size_, size_ + round_up(rows * columns, alignment)), rows, columns};
}

Index ParameterLayout::parameter_count() const {
  Index count = 0;
  for (const Entry& entry : entries_) count += entry.block.is_statistic ? 0 : size_of(entry);
  return count;
}

Index ParameterLayout::head_start() const {
  Index start = size_;
  for (const Entry& entry : entries_) {
    if (is_in_head(entry.name) && !entry.block.is_statistic)
      start = std::min(start, entry.block.offset);
  }
  return start;
}

Weights ParameterLayout::initial_weights(std::uint64_t seed) const {
  Weights weights;
  RandomSequence random({seed, RandomUse::weights});
  for (const Entry& entry : entries_) {
    std::vector<float> values(size_of(entry));
    const double bound = 1 / std::sqrt(static_cast<double>(entry.fan_in));
    for (float& value : values) {
      value = entry.start ? *entry.start : static_cast<float>(bound * (2 * random.unit() - 1));
    }
    weights[entry.name] = {shape_of(entry), std::move(values)};
  }
  return weights;
}

std::vector<float> ParameterLayout::pack(const Weights& weights, const std::string& source) const {
  const auto refuse = [&](const std::string& cause) {
    throw InputError(fmt::format("{}: {}", source, cause));
  };
  std::vector<std::string> unused;
  for (const auto& named : weights) {
    const auto matches = [&](const Entry& entry) { return entry.name == named.first; };
    if (std::none_of(entries_.begin(), entries_.end(), matches))
      unused.push_back(quote(named.first));
  }
  unused.resize(std::min<std::size_t>(unused.size(), 6));
  const std::string extra = fmt::format("the model has no place for {}", fmt::join(unused, ", "));
  constexpr std::string_view remedy = "check the model's keys, the features and the classes";

  // The shapes come first, because damaged settings can describe a network that fills the memory.
  for (const Entry& entry : entries_) {
    const auto found = weights.find(entry.name);
    if (found == weights.end()) {
      refuse(fmt::format("{} is missing{}; rename the tensors, or {}", entry.name,
                         unused.empty() ? "" : ", and " + extra, remedy));
    }
    const Tensor& tensor = found->second;
    if (tensor.shape != shape_of(entry)) {
      refuse(fmt::format("{} is [{}], but the model needs [{}]; {}{}", entry.name,
                         fmt::join(tensor.shape, ", "), fmt::join(shape_of(entry), ", "), remedy,
                         is_in_output_map(entry.name) ? ", or set model.weights.head to new" : ""));
    }
  }
  std::vector<float> flat(size_with_statistics());
  for (const Entry& entry : entries_) {
    const Tensor& tensor = weights.at(entry.name);
    for (Index i = 0; i < size_of(entry); ++i) {
      if (!std::isfinite(tensor.values[i])) refuse(entry.name + " holds NaN or infinity");
      flat[place_of(entry, i)] = entry.sign * tensor.values[i];
    }
  }
  if (!unused.empty()) refuse(fmt::format("{}; remove what is not a weight, or {}", extra, remedy));
  return flat;
}

void ParameterLayout::transfer(Archive& archive, const std::string& group,
                               std::vector<float>& flat) const {
  for (const Entry& entry : entries_) {
    if (entry.block.is_statistic && std::ssize(flat) == size_) continue;
    std::vector<float> values(size_of(entry));
    for (Index i = 0; i < size_of(entry); ++i) values[i] = flat[place_of(entry, i)];
    archive.transfer(group + '/' + entry.name, values);
    for (Index i = 0; i < size_of(entry); ++i) flat[place_of(entry, i)] = values[i];
  }
}

Weights ParameterLayout::unpack(const std::vector<float>& flat) const {
  Weights weights;
  for (const Entry& entry : entries_) {
    if (entry.block.is_statistic && std::ssize(flat) == size_) continue;
    std::vector<float> values(size_of(entry));
    for (Index i = 0; i < size_of(entry); ++i) values[i] = entry.sign * flat[place_of(entry, i)];
    weights[entry.name] = {shape_of(entry), std::move(values)};
  }
  return weights;
}

}  // namespace edgestep
