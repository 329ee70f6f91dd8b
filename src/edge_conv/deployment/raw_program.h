// A model's way from its stored datasets to its features, as plain steps that an export can
// translate one by one. Formulas, look-ups, scales and cuts of nodes are all among them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "edge_conv/files/stored_inputs.h"

namespace edgestep {

struct TrainedModel;

/// A step gives a list of float64: a value for each node, or a single one that broadcasts.
/// `operation` is one of Formula::Step's, or else one of these:
///
/// | Operation | Gives |
/// |---|---|
/// | numbers | its `numbers` |
/// | column | column numbers[1] of the input numbers[0] |
/// | places(x) | 0, 1, 2 and so on, as many as x has |
/// | count(x), sum(x), least(x), greatest(x) | one number, which is 0 if x is empty |
/// | spread(x, y) | x, broadcast to the length of y |
/// | take(x, places) | x[places] |
/// | nonzero(x) | the places where x is not 0 |
/// | largest(x) | the places of its numbers[0] largest values, in rising order; the first wins a
/// tie | | random(x) | for each of x's places, a priority in the order of `data.max_nodes.by:
/// random` |
struct RawStep {
  std::string_view operation;
  std::vector<Index> inputs;  ///< earlier steps
  std::vector<double> numbers;
};

struct RawProgram {
  /// What the caller gives. Each format is float32, float64 or an integer's.
  std::vector<StoredInput> inputs;
  std::vector<RawStep> steps;

  // The rest are steps.
  std::vector<Index> features;
  std::vector<Index> coordinates;
  std::vector<Index> graph_features;
  std::optional<Index>
      kept_nodes;  ///< the places of the nodes that the cuts leave, if there are cuts
  /// 0, or NaN for a graph that edgestep would refuse, since an exported model cannot throw.
  Index fault = 0;
};

/// Throws InputError if the model does not describe its datasets.
RawProgram lower_to_steps(const TrainedModel& model);

}  // namespace edgestep
