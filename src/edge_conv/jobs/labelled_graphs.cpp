#include "edge_conv/jobs/labelled_graphs.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/fingerprint.h"
#include "base/text.h"
#include "data/splits/folds.h"
#include "data/splits/split_file.h"
#include "edge_conv/jobs/graph_set_job.h"
#include "edge_conv/tasks/classification.h"

namespace edgestep {
namespace {

/// The runs of these graphs that lie in one file each.
std::vector<View<const Index>> by_file(const StoredGraphs& set, View<const Index> graphs) {
  std::vector<View<const Index>> runs;
  for (const Index& graph : graphs) {
    if (runs.empty() || &set.origin(graph).file != &set.origin(runs.back()[0]).file)
      runs.push_back({&graph, 0});
    ++runs.back().size;
  }
  return runs;
}

std::uint32_t checksum_of(const StoredGraphs& set, Index graph) {
  GraphBatch batch;
  set.read({&graph, 1}, batch);
  return set.mapping().checksum(batch, 0);
}

}  // namespace

LabelledGraphs::LabelledGraphs(const Context& context, const NetworkConfig& config)
    : config_(config),
      set_(context, config.data, StoredGraphs::Truth::required),
      targets_(targets_for_training(set_, config.task)) {
  if (config.folds > 0) {
    assign_folds();
  } else if (config.split.is_by_files()) {
    plain_split_ = split_by_files();
  } else {
    plain_split_ = config.split.shares
                       ? stratified_split(strata(), *config.split.shares, config.split_seed)
                       : read_split(context, config.split.file, strata());
  }
  check_split(plain_split_, "data.split");
  for (const auto* graphs : {&plain_split_.train, &plain_split_.validation, &plain_split_.test}) {
    used_.insert(used_.end(), graphs->begin(), graphs->end());
  }
  std::sort(used_.begin(), used_.end());
  if (used_.empty()) throw InputError("data.split leaves no labelled graph in any set");
  set_.will_read_only(used());
}

Split LabelledGraphs::split_by_files() const {
  Split split;
  const std::array sets{&split.train, &split.validation, &split.test};
  std::map<std::filesystem::path, std::vector<Index>*> set_of;
  for (std::size_t i = 0; i < sets.size(); ++i) {
    for (const auto& file : SetFiles::expand(config_.split.files.at(i))) set_of[file] = sets.at(i);
  }
  for (const Index graph : set_.selected()) {
    if (strata()[graph] >= 0) set_of.at(set_.origin(graph).file)->push_back(graph);
  }
  return split;
}

void LabelledGraphs::refuse_doubts() const {
  set_.refuse_doubts(used());
  if (!config_.split.is_by_files()) return;
  refuse_copied_files();
  refuse_untrained_classes();
}

// A copy is another file, and so is one that reaches the same arrays through HDF5's own links.
void LabelledGraphs::refuse_copied_files() const {
  const auto outline = [&](View<const Index> graphs) {
    std::vector<Index> sizes;
    for (const Index graph : graphs) sizes.push_back(set_.nodes(graph));
    return std::tuple(graphs.size, Fingerprint().add(sizes).value(), checksum_of(set_, graphs[0]));
  };
  const auto are_alike = [&](Index a, Index b) {
    heartbeat();
    return checksum_of(set_, a) == checksum_of(set_, b);
  };
  std::multimap<decltype(outline({})), View<const Index>> in_earlier_sets;
  for (const auto* graphs : {&plain_split_.train, &plain_split_.validation, &plain_split_.test}) {
    decltype(in_earlier_sets) own;
    for (const View<const Index> file : by_file(set_, view_of(*graphs))) {
      const auto [first, end] =
          in_earlier_sets.equal_range(own.emplace(outline(file), file)->first);
      for (auto other = first; other != end; ++other) {
        if (!std::equal(file.begin(), file.end(), other->second.begin(), are_alike)) continue;
        throw InputError(fmt::format(
            "{} has the same graphs as {}, which data.split puts in another set; leave one out",
            set_.origin(file[0]).file.string(), set_.origin(other->second[0]).file.string()));
      }
    }
    in_earlier_sets.merge(own);
  }
}

// The files train_top.h5 and test_top.h5 would be two classes.
void LabelledGraphs::refuse_untrained_classes() const {
  for (Index i = 0; i < targets_.outputs.size() && !plain_split_.train.empty(); ++i) {
    if (!config_.data.outputs()[i].labels.per_file) continue;
    const OutputTargets own(targets_, i);
    std::set<int> trained{no_class};
    own.for_each_sample({view_of(plain_split_.train)},
                        [&](const Sample& sample) { trained.insert(class_of(sample)); });
    own.for_each_sample({used()}, [&](const Sample& sample) {
      if (trained.contains(class_of(sample))) return;
      throw InputError(
          fmt::format("{0}.per_file gives {1} a class that no training file has; give its name "
                      "that class in {0}.map",
                      own.labels->key(), set_.origin(sample.graph).file.string()));
    });
  }
}

void LabelledGraphs::assign_folds() {
  const auto count = static_cast<int>(config_.folds);
  fold_of_ = config_.split.shares ? stratified_folds(strata(), count, config_.split_seed)
                                  : read_folds(config_.split.file, strata(), count);
  for (int fold = 0; fold < count; ++fold) {
    const Split one = split(fold);
    if (one.test.empty())
      throw InputError(fmt::format("fold {} has no labelled graph; lower evaluate.folds", fold));
    check_split(one, fmt::format("fold {}", fold));
  }
  plain_split_ = split(count);  // No graph is in that fold, so none is held back.
}

void LabelledGraphs::check_split(const Split& split, const std::string& name) const {
  if (split.train.empty() && (config_.training.epochs > 0 || config_.standardise)) {
    throw InputError(
        fmt::format("{} leaves no graph to train on or to standardise by; give the training set a "
                    "share. To evaluate only, set train.epochs to 0, and take model.weights from a "
                    "model.h5, which brings its own standardisation",
                    name));
  }
  const auto has_weight = [&](Index graph) { return targets_.weight(graph) > 0; };
  if (!split.train.empty() && std::ranges::none_of(split.train, has_weight))
    throw InputError(fmt::format("{} leaves only graphs of weight 0 to train on", name));
  if (split.validation.empty() && config_.training.patience > 0) {
    throw InputError(
        fmt::format("train.patience needs a validation set, but {} leaves it empty; give it a "
                    "share in data.split",
                    name));
  }
}

Split LabelledGraphs::split(std::optional<int> fold) const {
  if (!fold) return plain_split_;
  return split_for_fold(strata(), fold_of(), *fold, config_.split.shares.value_or(Shares{1, 0, 0}),
                        config_.split_seed);
}

DataSummary LabelledGraphs::summary() const {
  DataSummary summary = summarise(set_, used(), targets_.outputs);
  std::ranges::transform(config_.split.files, summary.split_files.begin(), SetFiles::expand);
  summary.size = {std::ssize(plain_split_.train), std::ssize(plain_split_.validation),
                  set_.node_count() / set_.selected().size};
  return summary;
}

std::string LabelledGraphs::describe() const {
  std::string text = fmt::format("{}sets: ", edgestep::describe(set_));
  text += config_.folds > 0 ? fmt::format("{} in {}", count_of(used().size, "graph"),
                                          count_of(config_.folds, "fold"))
                            : fmt::format("{} for training, {} for validation, {} for the test",
                                          plain_split_.train.size(), plain_split_.validation.size(),
                                          plain_split_.test.size());
  text += "; " + targets_.outputs.describe();
  const Index ignored =
      std::ranges::count_if(set_.selected(), [&](Index graph) { return strata()[graph] < 0; });
  const Index unlisted = set_.selected().size - ignored - used().size;
  if (ignored > 0) text += fmt::format("; {} ignored by label", count_of(ignored, "graph"));
  if (unlisted > 0) text += fmt::format("; {} in no set", count_of(unlisted, "graph"));
  return text + '\n';
}

std::map<std::string, Index> LabelledGraphs::fingerprints() const {
  std::map<std::string, Index> fingerprints{{"labels", Fingerprint().add(strata()).value()},
                                            {"sets or folds", Fingerprint()
                                                                  .add(plain_split_.train)
                                                                  .add(plain_split_.validation)
                                                                  .add(plain_split_.test)
                                                                  .add(fold_of_)
                                                                  .value()}};
  const auto add = [&](const char* name, Matrix<const float> table) {
    if (table.size() > 0)
      fingerprints[name] = Fingerprint().add(View<const float>{table.data, table.size()}).value();
  };
  // The strata are all the labels of one output.
  if (targets_.outputs.size() > 1 || config_.data.has_targets())
    add("targets", as_matrix(view_of(targets_.of_graphs), 1, std::ssize(targets_.of_graphs)));
  add("graphs' features", set_.tables().features.table());
  add("sample weights", set_.tables().weights.table());
  return fingerprints;
}

}  // namespace edgestep
