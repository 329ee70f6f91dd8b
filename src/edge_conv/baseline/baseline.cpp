#include "edge_conv/baseline/baseline.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "edge_conv/baseline/linear_model.h"
#include "edge_conv/jobs/graph_sample.h"
#include "edge_conv/jobs/held_predictions.h"

namespace edgestep {
namespace {

/// The rows that the linear model reads. A graph's row has the mean, deviation, least value,
/// greatest value and sum of each feature, the graph's size, and its own features. A node's row has
/// its features before all that.
class BaselineRows {
 public:
  using Visit =
      std::function<void(Index graph, Matrix<const float> rows, Matrix<const float> node_targets)>;

  explicit BaselineRows(const Targets& targets)
      : targets_(targets), mapping_(targets.set->mapping()) {}

  Index columns() const {
    return own_columns() + (GraphStatistics::kinds + 1) * mapping_.feature_count + 3 +
           mapping_.graph_feature_count;
  }

  /// So many rows keep a fit within a few megabytes and about a second.
  Index most_rows() const {
    const Index outputs = targets_.outputs.width();
    return std::clamp<Index>(std::min((Index{1} << 20) / (columns() + outputs),
                                      (Index{1} << 25) / (columns() * outputs)),
                             256, 16384);
  }

  std::vector<Index> sample(View<const Index> graphs) const {
    const Index values = of_nodes() ? 4 * most_rows() * mapping_.feature_count : Index{1} << 24;
    return sample_graphs(*targets_.set, graphs, {most_rows(), values});
  }

  void for_each_graph(const GraphScan& scan, View<const Index> graphs, const Visit& visit) const {
    const GraphStatistics statistics(scan, *targets_.set, graphs);
    std::vector<float> rows;
    std::vector<float> node_targets;
    Index number = 0;
    scan.run("measuring the baseline", graphs, {}, [&](Index /*slot*/, const GraphBatch& batch) {
      for (Index place = 0; place < batch.size(); ++place) {
        const std::vector<float> shared = describe_graph(statistics, number++, batch, place);
        rows.resize(targets_.rows_of(batch.graphs[place]) * columns());
        const Matrix<float> out = as_matrix(view_of(rows), std::ssize(rows) / columns(), columns());
        if (of_nodes())
          mapping_.assembly(batch).fill(place, batch.nodes_of(place).first, 0,
                                        out.with_columns(0, own_columns()));
        for (Index row = 0; row < out.rows; ++row)
          std::ranges::copy(shared, out.row(row) + own_columns());
        visit(batch.graphs[place], out,
              assemble_graph(mapping_, batch, place,
                             {mapping_.first_target(), mapping_.target_count}, node_targets));
      }
    });
  }

 private:
  bool of_nodes() const { return targets_.level() == Level::node; }
  Index own_columns() const { return of_nodes() ? mapping_.feature_count : 0; }

  std::vector<float> describe_graph(const GraphStatistics& statistics, Index number,
                                    const GraphBatch& batch, Index place) const {
    using enum GraphStatistics::Kind;
    const double nodes = statistics.nodes(number);
    std::vector<double> values{nodes, std::log1p(nodes),
                               static_cast<double>(targets_.set->edges(batch.graphs[place]))};
    for (Index i = 0; i < mapping_.feature_count; ++i) {
      for (const auto kind : {mean, deviation, least, greatest})
        values.push_back(statistics(number, kind, i));
      values.push_back(nodes * statistics(number, mean, i));
    }
    std::copy_n(batch.graph_features.begin() + place * mapping_.graph_feature_count,
                mapping_.graph_feature_count, std::back_inserter(values));
    return {values.begin(), values.end()};
  }

  const Targets& targets_;
  const InputMapping& mapping_;
};

/// Of more nodes than a fit takes, it keeps an even share.
Examples gather_examples(const GraphScan& scan, const Targets& targets, const BaselineRows& rows,
                         View<const Index> training) {
  const std::vector<Index> graphs = rows.sample(training);
  const Index step = divide_up(targets.rows_of(view_of(graphs)), rows.most_rows());
  Examples examples{rows.columns()};
  Index seen = 0;
  rows.for_each_graph(
      scan, view_of(graphs), [&](Index graph, Matrix<const float> own, Matrix<const float> truth) {
        targets.for_each_sample({{&graph, 1}, own, truth}, [&](const Sample& sample) {
          if (seen++ % step != 0) return;
          std::ranges::copy(sample.values, std::back_inserter(examples.rows));
          std::ranges::copy(sample.target, std::back_inserter(examples.targets));
          examples.weights.push_back(sample.weight);
        });
      });
  return examples;
}

double score_on(const std::vector<Index>& graphs, const PredictionTable& predictions,
                const OutputTargets& own, const Criterion& criterion,
                const TaskSettings& settings) {
  Weighted score;
  own.for_each_sample(predictions, [&](const Sample& sample) {
    if (std::ranges::binary_search(graphs, sample.graph))
      score.add(criterion.score(sample), settings.test_weight(sample.weight));
  });
  return score.mean();
}

}  // namespace

Json Baseline::to_json() const {
  Json json;
  for (const auto& [name, value] : headlines) json["test_" + name] = value;
  json["test_" + kind.name] = score;
  json["network_" + kind.name] = network_score;
  json["test_graphs"] = test_graphs;
  json["wins"] = wins;
  return json;
}

std::string Baseline::to_text() const {
  return fmt::format("{} {} against the network's {}, on {}{}\n",
                     wins ? "THE LINEAR BASELINE WINS, with" : "linear baseline",
                     kind.format(score), kind.format(network_score), count_of(test_graphs, "graph"),
                     wins ? ": simple statistics of the features do better than this network" : "");
}

std::vector<std::optional<Baseline>> measure_baselines(
    const GraphScan& scan, const Targets& targets, TaskSettings settings,
    const std::function<Split(Index)>& split, Index splits, const PredictionTable& network) {
  settings.standardises_targets = true;
  settings.sums_nodes = false;  // The rows have the sums and the size.
  Task task(targets, settings);
  const BaselineRows rows(targets);
  const std::vector<Index> tested = rows.sample(network.graphs);
  HeldPredictions predictions(task, tested);
  std::vector<std::optional<Baseline>> baselines(targets.outputs.size());
  for (Index number = 0; number < splits; ++number) {
    const Split sets = split(number);
    const Examples examples = gather_examples(scan, targets, rows, view_of(sets.train));
    if (examples.size() == 0) return baselines;
    const LinearModel model(task, examples);
    std::vector<Index> own;
    std::ranges::set_intersection(tested, sets.test, std::back_inserter(own));
    rows.for_each_graph(
        scan, view_of(own), [&](Index graph, Matrix<const float> input, Matrix<const float> truth) {
          const std::vector<float> head = model.apply(input);
          predictions.add(
              {{&graph, 1}, as_matrix(view_of(head), input.rows, targets.outputs.width()), truth});
        });
  }

  const OutputReports reports = report_on(targets, settings, predictions.table());
  for (Index i = 0; i < targets.outputs.size(); ++i) {
    const std::optional<OutputReport>& report = reports[i];
    if (!report) continue;
    const OutputTargets own(targets, i);
    const Criterion& criterion = task.criteria()[i];
    const double score = score_on(tested, predictions.table(), own, criterion, settings);
    const double networks = score_on(tested, network, own, criterion, settings);
    const bool is_error =
        own.output.kind() == OutputKind::numbers || own.output.kind() == OutputKind::direction;
    baselines[i] = {report->headlines,
                    std::ssize(tested),
                    criterion.score_kind(),
                    score,
                    networks,
                    is_error ? score < networks : score > networks};
  }
  return baselines;
}

Index baseline_bytes(const Targets& targets, View<const Index> graphs, View<const Index> tested) {
  if (tested.empty()) return 0;
  const BaselineRows rows(targets);
  const Index count = std::min(rows.most_rows(), targets.rows_of(graphs));
  Index largest = 0;
  for (const Index graph : graphs) largest = std::max(largest, targets.rows_of(graph));
  // The statistics are doubles, and a growing vector may take twice its size.
  const Index floats = (4 * count + largest) * (rows.columns() + targets.width());
  const std::vector<Index> sample = rows.sample(tested);
  return floats * Index{sizeof(float)} + HeldPredictions::bytes_for(targets, view_of(sample)) +
         LinearModel::bytes_for(count, rows.columns(), targets.outputs.width());
}

}  // namespace edgestep
