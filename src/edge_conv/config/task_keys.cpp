#include "edge_conv/config/task_keys.h"

#include <cmath>
#include <numeric>

#include "edge_conv/config/output_keys.h"

namespace edgestep {
namespace {

using namespace codec;

constexpr std::array set_names{"train", "validation", "test"};

Codec<std::vector<std::filesystem::path>> paths() { return or_empty(list_of(path(), "")); }

std::optional<SplitSource> parse_files_of_sets(const Value& map) {
  SplitSource source;
  for (const Value& item : map.items) {
    const auto* const name = std::ranges::find(set_names, item.key);
    const auto files = paths().parse(item);
    if (name == set_names.end() || !files || !source.files.at(name - set_names.begin()).empty())
      return std::nullopt;
    source.files.at(name - set_names.begin()) = *files;
  }
  return source.is_by_files() ? std::optional(source) : std::nullopt;
}

std::optional<SplitSource> parse_split(const Value& value) {
  const auto shares = list_of(non_negative(), "").parse(value);
  if (value.kind == Value::Kind::list) {
    if (!shares || shares->size() != 3 ||
        std::abs(std::reduce(shares->begin(), shares->end()) - 1) > 1e-6)
      return std::nullopt;
    return SplitSource{Shares{(*shares)[0], (*shares)[1], (*shares)[2]}};
  }
  const bool wrapped = value.items.size() == 1 && value.items[0].key == "file";
  if (value.kind == Value::Kind::map && !wrapped) return parse_files_of_sets(value);
  const auto file = path().parse(wrapped ? value.items[0] : value);
  if (!file || shares) return std::nullopt;
  return SplitSource{std::nullopt, *file};
}

Value format_split(const SplitSource& source) {
  if (source.shares)
    return list_of(non_negative(), "").format({source.shares->begin(), source.shares->end()});
  Value map{Value::Kind::map};
  if (!source.file.empty()) map.items.push_back({Value::Kind::scalar, source.file, {}, "file"});
  for (std::size_t i = 0; i < set_names.size(); ++i) {
    if (!source.files.at(i).empty())
      map.items.emplace_back(paths().format(source.files.at(i))).key = set_names.at(i);
  }
  return map;
}

Codec<ClassWeights> class_weights() {
  const auto numbers = list_of(positive(1e6), "");
  return {"a number above 0 for each class, or balanced",
          [=](const Value& value) -> std::optional<ClassWeights> {
            if (value.text == "balanced") return ClassWeights{true};
            if (const auto given = numbers.parse(value)) return ClassWeights{false, *given};
            return std::nullopt;
          },
          [=](const ClassWeights& weights) {
            return weights.balanced ? scalar("balanced") : numbers.format(weights.given);
          }};
}

}  // namespace

void add_split(Schema& schema, NetworkConfig& config) {
  schema.add(
      "data.split", config.split,
      Codec<SplitSource>{"three shares that sum to 1, {file: a path}, or {train: files, "
                         "validation: files, test: files}",
                         parse_split, format_split},
      "Training, validation and test: [0.7, 0.1, 0.2] if left out, or [1, 0, 0] with folds.");
  schema.add("data.split_seed", config.split_seed, seed(), "Decides the split and the folds.");
}

void add_loss_keys(Schema& schema, NetworkConfig& config) {
  TaskSettings& task = config.task;
  schema.add("train.loss", config.data.unnamed_output.loss, loss_choice(),
             "The loss. With auto, it is cross_entropy for labels and mse for targets.");
  schema.add("train.class_weights", task.class_weights, class_weights(),
             "Each class's weight in the loss. With balanced, it is inverse to the class's size in "
             "the training set.");
  schema.add("train.label_smoothing", task.label_smoothing, fraction(),
             "The share of each training target that is spread over all classes.");
}

void add_measures(Schema& schema, TaskSettings& task) {
  schema.add(
      "evaluate.efficiencies", task.efficiencies, list_of(positive(1), "a list of shares above 0"),
      "Each class's rejection of the others is measured where it keeps these shares of its own.");
  schema.add("evaluate.same_unit", task.has_one_unit, flag(),
             "Whether all the targets have one unit, so that their errors may be averaged.");
}

void settle_split(const Schema& schema, NetworkConfig& config) {
  SplitSource& split = config.split;
  if (split.is_by_files()) {
    for (const char* key : {"data.files", "data.tu", "evaluate.folds"}) {
      if (schema.was_given(key))
        schema.reject(key, "cannot be used where data.split lists each set's files; keep one");
    }
    for (const auto& files : split.files)
      std::ranges::copy(files, std::back_inserter(config.data.files));
    return;
  }
  if (!split.shares && split.file.empty())
    split.shares = config.folds > 0 ? Shares{1, 0, 0} : Shares{0.7, 0.1, 0.2};
  if (split.shares && config.folds > 0 && split.shares->back() > 0)
    schema.reject("data.split",
                  "must give the test set 0, since evaluate.folds makes the test sets");
}

void settle_task(const Schema& schema, NetworkConfig& config) {
  settle_losses(schema, config.data);
  const TaskSettings& task = config.task;
  const bool has_targets = config.data.has_targets();
  const bool has_classes = !has_targets || config.data.has_labels();
  const ClassWeights& weights = task.class_weights;
  schema.needs("train.class_weights", weights.balanced || !weights.given.empty(), has_classes,
               "data.labels");
  schema.needs("train.label_smoothing", task.label_smoothing > 0, has_classes, "data.labels");
  schema.needs("evaluate.efficiencies", task.efficiencies != TaskSettings().efficiencies,
               has_classes, "data.labels");
  schema.needs("data.standardise_targets", !task.standardises_targets, has_targets, "data.targets");
}

}  // namespace edgestep
