#include "edge_conv/jobs/feature_scales.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "edge_conv/jobs/graph_sample.h"
#include "runtime/context.h"

namespace edgestep {
namespace {

/// A feature's variance over all the nodes is that within the graphs plus that between their means.
struct Spread {
  double mean = 0;
  double within = 0;
  double between = 0;

  double variance() const { return within + between; }
};

std::vector<Spread> spreads_of(const GraphScan& scan, const StoredGraphs& set,
                               View<const Index> graphs, SampleLimits limits) {
  const std::vector<Index> chosen = sample_graphs(set, graphs, limits);
  const GraphStatistics sample(scan, set, view_of(chosen));
  std::vector<Spread> spreads(sample.features());
  for (Index i = 0; i < sample.features(); ++i) {
    Spread& spread = spreads[i];
    // West's update, in which the graphs weigh by their nodes.
    double nodes = 0;
    for (Index graph = 0; graph < sample.size(); ++graph) {
      if (sample.nodes(graph) == 0) continue;
      const double share = sample.nodes(graph) / (nodes += sample.nodes(graph));
      const double distance = sample(graph, GraphStatistics::mean, i) - spread.mean;
      spread.mean += share * distance;
      spread.between = (1 - share) * (spread.between + share * distance * distance);
      spread.within +=
          share * (std::pow(sample(graph, GraphStatistics::deviation, i), 2) - spread.within);
    }
  }
  return spreads;
}

/// The share of each graph's mean to take away, so that the means spread half as far as a graph's
/// nodes do. It is 0 unless they spread over four times as far, or if the nodes differ by so little
/// that it may be rounding.
double centring_of(const Spread& spread) {
  const bool is_scattered =
      spread.between > 16 * spread.within && spread.within > 1e-10 * spread.between;
  return is_scattered ? 1 - std::sqrt(spread.within / spread.between) / 2 : 0;
}

/// The features that are axes of one space. If the user names no coordinates, and there are more
/// than three features, they are not taken for one. Nor is an axis far shorter than the longest,
/// which evidently has another unit.
std::vector<Index> axes_of(const StoredGraphs& set, const std::vector<Spread>& spreads) {
  std::vector<Index> axes = set.coordinate_columns();
  if (set.resolved().coordinates.is_all() && axes.size() > 3) return {};
  double longest = 0;
  for (const Index i : axes) longest = std::max(longest, spreads[i].within);
  std::erase_if(axes, [&](Index i) { return spreads[i].within < 1e-4 * longest; });
  return axes;
}

}  // namespace

Standardisation standardise_geometrically(const GraphScan& scan, const StoredGraphs& set,
                                          View<const Index> graphs) {
  std::vector<Spread> spreads = spreads_of(scan, set, graphs, {4096, Index{1} << 22});
  Standardisation result;
  for (Spread& spread : spreads) {
    result.mean.push_back(spread.mean);
    spread.between *= std::pow(1 - result.centring.emplace_back(centring_of(spread)), 2);
    result.deviation.push_back(spread.variance() > 0 ? std::sqrt(spread.variance()) : 1);
  }
  if (std::ranges::count(result.centring, 0) == std::ssize(spreads)) result.centring.clear();

  const std::vector<Index> axes = axes_of(set, spreads);
  double variance = 0;
  for (const Index i : axes) variance += spreads[i].variance() / static_cast<double>(axes.size());
  for (const Index i : axes) result.deviation[i] = variance > 0 ? std::sqrt(variance) : 1;
  return result;
}

void warn_of_wild_scales(const GraphScan& scan, const StoredGraphs& set, View<const Index> graphs) {
  constexpr double greatest_size = 30;
  constexpr double least_size = 1e-3;
  const std::vector<Spread> spreads = spreads_of(scan, set, graphs, {256, Index{1} << 17});
  auto spread = spreads.begin();
  for (const Feature* feature : set.columns(tag::node_features)) {
    for (const std::string& name : feature->names()) {
      const double mean = spread->mean;
      const double deviation = std::sqrt(spread++->variance());
      const double size = std::hypot(mean, deviation);
      if (size <= greatest_size && (size >= least_size || size == 0)) continue;
      return scan.context().warn(
          "the feature {} has a mean of {:.3g} and a deviation of {:.3g}, but a network learns "
          "best "
          "from values near 1; set data.standardise to geometric, or give the feature a scale and "
          "a shift",
          quote(name), mean, deviation);
    }
  }
}

}  // namespace edgestep
