#include "data/graph_sets/stored/one_hot.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_set>

#include "data/read_ahead.h"

namespace edgestep {
namespace {

/// The first node of a range that has some value of a feature.
struct Sighting {
  Feature* feature;
  Index node;
  double value;
};

void add_sightings(Feature& feature, const GraphRange& range, std::vector<Sighting>& sightings) {
  const std::vector<double> values = feature.values(range);
  std::unordered_set<std::uint64_t> seen;
  for (Index node = 0; node < range.nodes && seen.size() <= 2 * Feature::most_one_hot_values;
       ++node) {
    if (seen.insert(std::bit_cast<std::uint64_t>(values[node])).second)
      sightings.push_back({&feature, node, values[node]});
  }
}

}  // namespace

void find_one_hot_values(const SetFiles& files, std::vector<Feature>& features) {
  if (std::ranges::none_of(features, &Feature::seeks_values)) return;
  std::vector<Index> graphs(files.graphs());
  std::iota(graphs.begin(), graphs.end(), 0);
  View<const Index> rest = view_of(graphs);

  const Index threads = ReadAhead::usual_threads();
  std::vector<std::optional<GraphRange>> ranges(ReadAhead::slots_for(threads));
  std::vector<std::vector<Sighting>> sightings(ranges.size());
  const auto choose = [&](Index slot) {
    if (rest.empty()) return false;
    const Index count = ranges[slot].emplace(files.next_range(rest)).graphs;
    rest = rest.part(count, rest.size - count);
    return true;
  };
  const auto prepare = [&](Index slot) {
    GraphRange& range = ranges[slot].value();
    files.prepare(range);
    sightings[slot].clear();
    for (Feature& feature : features) {
      if (feature.seeks_values()) add_sightings(feature, range, sightings[slot]);
    }
    files.finish(range);
  };
  for (ReadAhead ahead(threads, {choose, prepare}); const auto slot = ahead.next();
       ahead.release()) {
    for (const auto& [feature, node, value] : sightings[*slot])
      feature->add_one_hot_value(ranges[*slot].value(), node, value);
  }
}

}  // namespace edgestep
