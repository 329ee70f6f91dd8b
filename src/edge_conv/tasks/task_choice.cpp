#include "edge_conv/tasks/task_choice.h"

#include <algorithm>

#include "base/text.h"
#include "edge_conv/tasks/classification.h"

namespace edgestep {
namespace {

/// Each graph's class, or nothing if the graphs have no labels.
std::vector<int> known_classes(const Context& context, const StoredGraphs& set,
                               const Classes& classes) {
  if (!set.labels()) return {};
  std::vector<int> known = set.labels()->classify(classes);
  const Index others = std::count(known.begin(), known.end(), no_class);
  // A new file's name is a label only if it is one of the classes.
  if (others == set.size() && set.resolved().labels.per_file) return {};
  if (others > 0)
    context.note("the accuracy leaves out {} whose label is ignored or not a class",
                 count_of(others, "graph"));
  return known;
}

}  // namespace

std::unique_ptr<Task> task_for_training(const TaskSettings& settings, const StoredGraphs& set) {
  const GraphLabels& labels = set.labels().value();
  labels.check_listed(set.resolved().tu.empty());
  const Classes classes = labels.classes();
  if (classes.size() < 2) {
    throw InputError(
        fmt::format("a classifier needs two classes, but data.labels gives {}; check it, or list "
                    "all the classes in data.labels.classes",
                    classes.names.empty() ? "none" : "only " + quote(classes.names.front())));
  }
  const Index weights = std::ssize(settings.class_weights.given);
  if (weights > 0 && weights != classes.size()) {
    throw InputError(
        fmt::format("train.class_weights has {}, but there are {} classes; give one for each",
                    count_of(weights, "number"), classes.size()));
  }
  return std::make_unique<Classification>(classes, labels.classify(classes), settings, &labels);
}

std::unique_ptr<Task> task_for_predicting(const Context& context, const StoredTask& stored,
                                          const StoredGraphs& set) {
  std::vector<int> known = known_classes(context, set, stored.classes);
  const GraphLabels* labels = known.empty() ? nullptr : &set.labels().value();
  known.resize(set.size(), no_class);
  return std::make_unique<Classification>(stored.classes, std::move(known), TaskSettings(), labels);
}

}  // namespace edgestep
