#include "edge_conv/jobs/graph_sample.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"

namespace edgestep {
namespace {

constexpr Index most_decoded_bytes = Index{128} << 20;
/// However large its graphs or its slabs are, a sample comes from this many places.
constexpr Index least_runs = 8;

/// Fills a row of `out` for each kind of statistic.
void measure_graph(Matrix<const float> nodes, Matrix<double> out) {
  if (nodes.rows == 0) return;
  for (Index i = 0; i < nodes.columns; ++i) {
    // Measuring from the first node keeps a large mean from cancelling the spread's digits.
    const double origin = nodes(0, i);
    double sum = 0;
    double squares = 0;
    double least = 0;
    double greatest = 0;
    for (Index node = 1; node < nodes.rows; ++node) {
      const double distance = nodes(node, i) - origin;
      sum += distance;
      squares += distance * distance;
      least = std::min(least, distance);
      greatest = std::max(greatest, distance);
    }
    const auto count = static_cast<double>(nodes.rows);
    out(GraphStatistics::mean, i) = origin + sum / count;
    out(GraphStatistics::deviation, i) =
        std::sqrt(std::max(0.0, squares - sum * sum / count) / count);
    out(GraphStatistics::least, i) = origin + least;
    out(GraphStatistics::greatest, i) = origin + greatest;
  }
}

}  // namespace

std::vector<Index> sample_graphs(const GraphSet& set, View<const Index> graphs,
                                 SampleLimits limits) {
  Index values = 1;
  for (const Index graph : graphs) values += set.nodes(graph) * set.feature_count();
  const double share = static_cast<double>(limits.values) / static_cast<double>(values);
  const Index count = std::max(
      least_runs,
      std::min(limits.graphs, static_cast<Index>(share * static_cast<double>(graphs.size))));
  if (count >= graphs.size) return {graphs.begin(), graphs.end()};

  const GraphSet::Storage storage = set.storage();
  const Index runs = storage.all_bytes <= most_decoded_bytes
                         ? count
                         : std::clamp(most_decoded_bytes / storage.slab_bytes, least_runs, count);
  // Even steps would meet a single class of a set whose classes take turns.
  RandomSequence random({0, RandomUse::shuffle});
  std::vector<Index> sample;
  for (Index run = 0; run < runs; ++run) {
    const Index start = run * graphs.size / runs;
    const Index room = (run + 1) * graphs.size / runs - start;
    const Index length = std::min(room, count / runs);
    std::ranges::copy(graphs.part(start + random.below(room - length + 1), length),
                      std::back_inserter(sample));
  }
  return sample;
}

GraphStatistics::GraphStatistics(const GraphScan& scan, const GraphSet& set,
                                 View<const Index> graphs)
    : features_(set.feature_count()), values_(graphs.size * kinds * features_) {
  for (const Index graph : graphs) nodes_.push_back(static_cast<double>(set.nodes(graph)));
  const Matrix<double> all = as_matrix(view_of(values_), graphs.size * kinds, features_);
  scan.run("measuring a sample", graphs, [&](Index /*slot*/, const GraphBatch& batch) {
    const Index first = std::ranges::lower_bound(graphs, batch.graphs.front()) - graphs.begin();
    std::vector<float> buffer;
    for (Index place = 0; place < batch.size(); ++place) {
      measure_graph(assemble_graph(set.mapping(), batch, place, {0, features_}, buffer),
                    all.with_rows({(first + place) * kinds, kinds}));
    }
  });
}

}  // namespace edgestep
