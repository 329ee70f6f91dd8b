#include "data/graph_sets/stored/one_hot.h"

#include <algorithm>
#include <bit>
#include <unordered_set>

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

void find_one_hot_values(const SetFiles& files, View<const Index> graphs,
                         std::vector<Feature>& features) {
  if (std::ranges::none_of(features, &Feature::seeks_values)) return;
  files.scan(graphs, [&](const GraphRange& range) {
    std::vector<Sighting> sightings;
    for (Feature& feature : features) {
      if (feature.seeks_values()) add_sightings(feature, range, sightings);
    }
    return [&range, sightings = std::move(sightings)] {
      for (const auto& [feature, node, value] : sightings)
        feature->add_one_hot_value(range, node, value);
    };
  });
}

}  // namespace edgestep
