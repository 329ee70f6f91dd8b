#include "edge_conv/jobs/graph_contents.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/fingerprint.h"
#include "base/text.h"
#include "data/graph_sets/shuffle.h"
#include "edge_conv/jobs/feature_scales.h"
#include "runtime/context.h"

namespace edgestep {
namespace {

constexpr Index most_sampled_graphs = 8;

/// The graphs whose last node is stored as zeros, as padding would be.
std::vector<Index> find_zero_ended(const InputMapping& mapping, const GraphBatch& batch) {
  const Assembly assembly = mapping.assembly(batch);
  const View<const InputColumn> features = assembly.columns.part(0, mapping.feature_count);
  std::vector<Index> graphs;
  for (Index place = 0; place < batch.size(); ++place) {
    const RowRange nodes = batch.nodes_of(place);
    const auto is_zero = [&](const InputColumn& column) {
      return assembly.stored(column, nodes[nodes.count - 1]) == 0;
    };
    if (nodes.count > 0 && std::all_of(features.begin(), features.end(), is_zero))
      graphs.push_back(batch.graphs[place]);
  }
  return graphs;
}

/// Appends the standardisation of the graphs' own features to that of the nodes'.
Standardisation with_graph_features(Standardisation of_nodes, const StoredGraphs& set,
                                    const std::vector<Index>& graphs) {
  const Matrix<const float> table = set.tables().features.table();
  if (table.columns == 0 || of_nodes.mean.empty()) return of_nodes;
  std::vector<float> rows;
  for (const Index graph : graphs)
    std::copy_n(table.row(graph), table.columns, std::back_inserter(rows));
  FeatureMoments moments;
  moments.measure(as_matrix(view_of(rows), std::ssize(graphs), table.columns));
  const Standardisation own = moments.standardisation();
  std::ranges::copy(own.mean, std::back_inserter(of_nodes.mean));
  std::ranges::copy(own.deviation, std::back_inserter(of_nodes.deviation));
  return of_nodes;
}

Split split_of(const LabelledGraphs& data, int training, Index folds) {
  return training < folds ? data.split(training) : data.split();
}

/// The features' moments over each of a run's training sets.
class TrainingMoments {
 public:
  TrainingMoments(const LabelledGraphs& data, Index folds) : mapping_(data.set().mapping()) {
    for (int fold = 0; fold <= folds; ++fold) {
      std::vector<bool>& members = members_.emplace_back(data.set().size());
      for (const Index graph : split_of(data, fold, folds).train) members[graph] = true;
    }
  }

  /// Any thread may call it.
  std::vector<FeatureMoments> of(const GraphBatch& batch) const {
    std::vector<FeatureMoments> moments(members_.size());
    std::vector<float> buffer;
    FeatureMoments one;
    for (Index place = 0; place < batch.size(); ++place) {
      const auto has = [&](const std::vector<bool>& members) {
        return members[batch.graphs[place]];
      };
      if (std::ranges::none_of(members_, has)) continue;
      one.measure(assemble_graph(mapping_, batch, place, {0, mapping_.feature_count}, buffer));
      for (std::size_t i = 0; i < moments.size(); ++i) {
        if (has(members_[i])) moments[i].add(one);
      }
    }
    return moments;
  }

 private:
  const InputMapping& mapping_;
  std::vector<std::vector<bool>> members_;
};

}  // namespace

GraphContents::GraphContents(const NetworkConfig& config, const LabelledGraphs& data,
                             GraphScan scan)
    : config_(config),
      data_(data),
      scan_(std::move(scan)),
      checksums_(data.set()),
      standardisations_(config.folds + 1) {}

std::map<std::string, Index> GraphContents::fingerprints() {
  const StoredGraphs& set = data_.set();
  const View<const Index> used = data_.used();
  std::vector<Index> sizes;
  for (const Index graph : used) sizes.push_back(set.edges(graph) << 32 | set.nodes(graph));

  // A few graphs' values tell most other data at once. The checksums tell the rest, later.
  const Index sample_size = std::min(used.size, most_sampled_graphs);
  std::vector<std::uint32_t> sums;
  GraphBatch batch;
  for (Index i = 0; i < sample_size; ++i) {
    set.read(used.part(i * used.size / sample_size, 1), batch);
    sums.push_back(set.mapping().checksum(batch, 0));
  }
  Fingerprint graphs;
  graphs.add(sizes).add(sums);
  for (const Feature* feature : set.all_columns()) graphs.add(feature->table());

  // The chunks decide the shuffle.
  return {{"graphs (sample)", graphs.value()},
          {"files' chunks", set.storage().chunk_nodes},
          {"files' chunks (shuffle)", Shuffle(set).fingerprint()}};
}

Checkpoints::CostlyFingerprints GraphContents::costly_fingerprints() {
  return {{all_graphs, [this] {
             checksums_.pool(scan_.context().ranks());
             scan_.confirm("checking the data", data_.used(), checksums_);
             return checksums_.fingerprint(data_.used());
           }}};
}

void GraphContents::survey() {
  struct Findings {
    std::vector<std::uint32_t> checksums;
    std::vector<FeatureMoments> moments;
    std::vector<Index> zero_ended;
  };
  const InputMapping& mapping = data_.set().mapping();
  std::optional<TrainingMoments> trainings;
  if (config_.standardise == Scaling::by_feature) trainings.emplace(data_, config_.folds);
  std::vector<Findings> slots(scan_.slots());
  const auto prepare = [&](Index slot, const GraphBatch& batch) {
    checksums_.compute(batch, slots[slot].checksums);
    slots[slot].zero_ended = find_zero_ended(mapping, batch);
    if (trainings) slots[slot].moments = trainings->of(batch);
  };

  std::vector<FeatureMoments> moments(standardisations_.size());
  scan_.run(trainings ? "standardising" : "checking the data", data_.used(), prepare,
            [&](Index slot, const GraphBatch& batch) {
              const Findings& found = slots[slot];
              checksums_.confirm(batch.graphs, found.checksums);
              for (const Index graph : found.zero_ended) {
                if (std::ssize(zero_ended_) < most_sampled_graphs) zero_ended_.push_back(graph);
              }
              for (std::size_t i = 0; i < found.moments.size(); ++i)
                moments[i].add(found.moments[i]);
            });
  for (int i = 0; i <= config_.folds && trainings; ++i) {
    standardisations_[i] = with_graph_features(moments[i].standardisation(), data_.set(),
                                               split_of(data_, i, config_.folds).train);
  }
  has_read_all_ = true;
}

Standardisation GraphContents::standardise_by_sample(const std::vector<Index>& graphs) const {
  return with_graph_features(standardise_geometrically(scan_, data_.set(), view_of(graphs)),
                             data_.set(), graphs);
}

Standardisation GraphContents::standardise_alone() const {
  const Split split = data_.split();
  if (config_.standardise == Scaling::geometric) return standardise_by_sample(split.train);
  const TrainingMoments training(data_, 0);
  std::vector<FeatureMoments> slots(scan_.slots());
  FeatureMoments moments;
  scan_.run(
      "standardising", view_of(split.train),
      [&](Index slot, const GraphBatch& batch) { slots[slot] = training.of(batch).front(); },
      [&](Index slot, const GraphBatch&) { moments.add(slots[slot]); });
  return with_graph_features(moments.standardisation(), data_.set(), split.train);
}

TrainingSamples GraphContents::samples_of(View<const Index> graphs) const {
  return [this, graphs](const std::function<void(const Sample&)>& visit) {
    const Targets& targets = data_.targets();
    if (targets.level() == Level::graph) return targets.for_each_sample({graphs}, visit);
    const InputMapping& mapping = data_.set().mapping();
    const RowRange columns{mapping.first_target(), mapping.target_count};
    std::vector<float> buffer;
    scan_.run("measuring the targets", graphs, {}, [&](Index /*slot*/, const GraphBatch& batch) {
      for (Index place = 0; place < batch.size(); ++place) {
        targets.for_each_sample({view_of(batch.graphs).part(place, 1),
                                 {},
                                 assemble_graph(mapping, batch, place, columns, buffer)},
                                visit);
      }
    });
  };
}

void GraphContents::read_all() {
  refuse_doubts();
  if (!has_read_all_) survey();
  if (!zero_ended_.empty()) data_.set().refuse_padding(data_.used(), view_of(zero_ended_));
}

void GraphContents::start(Archive* saved) {
  if (saved != nullptr) {
    transfer(*saved);
  } else if (config_.standardise == Scaling::by_feature || config_.check == DataCheck::first) {
    read_all();
  } else {
    refuse_doubts();
  }
  if (!config_.standardise || !standardisation().mean.empty()) return;
  if (config_.standardise == Scaling::by_feature) return survey();
  for (int i = 0; i <= config_.folds; ++i)
    standardisations_[i] = standardise_by_sample(split_of(data_, i, config_.folds).train);
}

void GraphContents::transfer(Archive& archive) {
  if (!archive.is_reading()) data_.set().require_unchanged();
  checksums_.transfer(archive, scan_.context().ranks());
  if (!config_.standardise) return;
  const InputMapping& mapping = data_.set().mapping();
  for (std::size_t i = 0; i < standardisations_.size(); ++i) {
    Standardisation& one = standardisations_[i];
    archive.transfer(fmt::format("standardisation/{}/mean", i), one.mean);
    archive.transfer(fmt::format("standardisation/{}/deviation", i), one.deviation);
    if (config_.standardise == Scaling::geometric)
      archive.transfer(fmt::format("standardisation/{}/centring", i), one.centring);
    if (one.mean.size() == one.deviation.size() &&
        (one.centring.empty() || std::ssize(one.centring) == mapping.feature_count) &&
        (one.mean.empty() ||
         std::ssize(one.mean) == mapping.feature_count + mapping.graph_feature_count))
      continue;
    throw InputError("the checkpoint is damaged: its standardisation does not fit the features");
  }
}

}  // namespace edgestep
