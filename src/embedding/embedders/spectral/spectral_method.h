// Embeddings for use as features, from sparse products and whitening, with no gradient.
// docs/reference/embeddings.md gives the method.
#pragma once

#include <functional>
#include <optional>

#include "embedding/embedders/spectral/axis_finder.h"
#include "embedding/embedders/spectral/graph_filters.h"
#include "embedding/embeddings.h"

namespace edgestep {

struct SpectralSettings {
  Index dimension;
  Index hops;         ///< the steps of smoothing, in all, for the whitened views
  Index region_hops;  ///< the further steps for the views of a node's region; 0 leaves those out
  std::uint64_t seed;
};

/// Embeds one graph, once. Nothing is allocated on the device before run().
class SpectralMethod {
 public:
  SpectralMethod(Backend& backend, const Graph& graph, const SpectralSettings& settings);

  const MemoryPlan& plan() const { return plan_; }
  /// How many of the embeddings' columns are not 0. A small graph cannot fill them all.
  Index filled_columns() const { return std::min(settings_.dimension, 3 * axes_); }

  /// Begins from `start`, or from random vectors if that is empty. Calls `pause` between products.
  Embeddings run(Embeddings start, std::function<void()> pause);

 private:
  /// A table that is being filtered, and the room for its next state.
  struct Work {
    Matrix<float> current;
    Matrix<float> spare;
  };
  using Views = AxisFinder::Views;

  bool has_region() const { return settings_.region_hops > 0; }
  Matrix<float> table_in(const Buffer<float>& buffer, Index columns) const {
    return as_matrix(buffer.view(), graph_.nodes, columns);
  }

  void smooth(Work& work, Index steps);
  void whiten(Work& work, double power, Index axes);
  void keep(const Work& work, Matrix<float> view);

  void fill_start(Matrix<float> table, const Embeddings& start);
  Views whitened_views(Embeddings start);
  Views add_region(const Views& whitened);
  Embeddings project(const Views& views);

  Backend& backend_;
  const Graph& graph_;
  SpectralSettings settings_;
  Index axes_;          ///< the columns that are worked on
  Index width_;         ///< those columns and their padding
  Index filled_width_;  ///< the filled columns and their padding
  Index region_axes_;
  Index region_width_;
  std::function<void()> pause_;
  MemoryPlan plan_;
  std::optional<GraphFilters> filters_;
  Buffer<float> views_;  ///< three side by side, of which the last is worked in until it is due
  Buffer<float> extra_;
  std::optional<AxisFinder> finder_;
  SharedScratch scratch_;
};

}  // namespace edgestep
