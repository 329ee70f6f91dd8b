// A trained EdgeConv network inside another program, on the CPU.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "edgestep/error.h"

#pragma GCC visibility push(default)
namespace edgestep {

/// One graph, in row-major order. Leave out what the model does not take.
struct GraphInput {
  /// [nodes, features], as data.features gives them: after any formula, scale and look-up, but not
  /// standardised.
  std::span<const float> features;
  // The initialisers let {features} compile without a warning.
  // NOLINTBEGIN(readability-redundant-member-init)
  std::span<const float> coordinates{};        ///< [nodes, any], if they are not among the features
  std::span<const std::int64_t> edge_index{};  ///< [2, edges], the sources and then the targets
  std::span<const float> graph_features{};
  // NOLINTEND(readability-redundant-member-init)
};

using RawValues = std::variant<std::span<const float>, std::span<const double>,
                               std::span<const std::int32_t>, std::span<const std::int64_t>>;
/// One graph as its training files stored it, by dataset, in row-major order. A dataset has a row
/// for each node, or one row for the whole graph. Edges are [2, edges] of int64, numbered from 0.
using RawColumns = std::map<std::string, RawValues>;

/// A model.h5, in memory. Several threads may use it at once; each call works on its caller's
/// thread alone, and reads no file.
class Predictor {
 public:
  /// Throws InputError unless the file is a model.
  explicit Predictor(const std::filesystem::path& model);

  std::int64_t feature_count() const;
  /// The columns that predict_raw() needs. It ignores any others.
  std::vector<std::string> input_names() const;
  /// The classes or the targets, of one output after another.
  const std::vector<std::string>& output_names() const;

  /// The probabilities of the classes or the values of the targets; for a task of nodes, those of
  /// one node after another. Throws InputError for a graph that does not fit the model.
  std::vector<float> predict(const GraphInput& graph) const;
  /// Applies the model's cuts of nodes, formulas, look-ups and scales, and then predicts.
  std::vector<float> predict_raw(const RawColumns& columns) const;
  /// The nodes that the cuts leave, in order. A task of nodes has predictions for these alone.
  std::vector<std::int64_t> kept_nodes(const RawColumns& columns) const;

 private:
  struct Contents;
  std::shared_ptr<const Contents> contents_;
};

}  // namespace edgestep
#pragma GCC visibility pop
