// What a network says. Its model file keeps this, and all that reads predictions follows it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/view.h"
#include "data/graph_sets/classes.h"
#include "data/graph_sets/level.h"

namespace edgestep {

class Criterion;
struct Output;
struct OutputSource;
struct TaskSettings;

/// What an output predicts. This decides its metrics, and its columns in a file of predictions.
enum class OutputKind { classes, numbers, direction, binary };

/// One choice of an output's loss.
struct Loss {
  std::string name;
  OutputKind kind;
  std::unique_ptr<Criterion> (*make)(const Output& output, const TaskSettings& settings);
  bool has_kappa = false;  ///< whether a direction's concentration is predicted after its axes
};

const std::vector<Loss>& all_losses();
/// Null if there is no loss of that name.
const Loss* find_loss(std::string_view name);
/// The first loss of a kind.
const Loss* default_loss(OutputKind kind);
/// The loss of an output whose keys have been settled.
const Loss& loss_of(const OutputSource& output);

struct Output {
  std::string name;  ///< empty for the output of data.labels or data.targets
  Level level;
  const Loss* loss;
  std::vector<std::string> columns;  ///< the classes, or the targets
  bool are_numbers = false;          ///< whether the classes are written as integers
  double weight = 1;                 ///< in the loss of a training; a model's file has none

  OutputKind kind() const { return loss->kind; }
  bool has_classes() const { return kind() == OutputKind::classes; }
  Classes classes() const { return {columns, are_numbers}; }
  /// Its number of the head's columns.
  Index width() const { return std::ssize(columns); }
  Index prediction_width() const { return width() + (loss->has_kappa ? 1 : 0); }
  /// The name of one of its columns or datasets in a file, which starts with the output's own.
  std::string prefixed(const std::string& part) const {
    return name.empty() ? part : name + '_' + part;
  }
};

/// A network's outputs. Their columns lie side by side in each row that its head gives, and in each
/// row of predictions. All have one level, since there is one head.
struct Outputs {
  std::vector<Output> list;

  Index size() const { return std::ssize(list); }
  Level level() const { return list.front().level; }
  /// Whether they come from data.outputs. Otherwise there is one.
  bool are_named() const { return !list.front().name.empty(); }

  RowRange head_columns(Index output) const { return columns_of(output, &Output::width); }
  RowRange prediction_columns(Index output) const {
    return columns_of(output, &Output::prediction_width);
  }
  Index width() const { return head_columns(size() - 1).first + list.back().width(); }
  Index prediction_width() const {
    return prediction_columns(size() - 1).first + list.back().prediction_width();
  }
  /// What each of the head's columns stands for. No two have the same name.
  std::vector<std::string> head_names() const;
  std::vector<std::string> prediction_names() const;
  /// "3 classes, for each node"
  std::string describe() const;

 private:
  RowRange columns_of(Index output, Index (Output::*own_width)() const) const {
    RowRange columns;
    for (Index i = 0; i <= output; ++i)
      columns = {columns.first + columns.count, (list[i].*own_width)()};
    return columns;
  }
};

}  // namespace edgestep
