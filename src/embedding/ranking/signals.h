// The signals of a pair, which a blend weighs. docs/reference/embeddings.md has their formulas.
#pragma once

#include <numeric>

#include "embedding/ranking/route_walker.h"

namespace edgestep {

inline constexpr Index product_signal = 0;
inline constexpr Index degree_signal = 1;
inline constexpr Index factors_signal = 2;
/// The cosine of the pair's factors is split into bands, from the leading factors on.
inline constexpr Index first_band_signal = 3;
inline constexpr Index factor_bands = 4;
/// Each route has two signals: its share, and the logarithm of that.
inline constexpr Index first_route_signal = first_band_signal + factor_bands;

std::vector<std::string> signal_names(const Graph& graph);

inline double blend_signals(const std::vector<double>& weights, const float* signals) {
  return std::inner_product(weights.begin(), weights.end(), signals, 0.0);
}

/// The score of a pair, which is the blend of its signals if both its ends have edges. `source` is
/// a number in the batch.
double score_signals(const LinkModel& model, const Sources& sources, Index source, Node target,
                     const float* signals);

/// Measures the signals of a batch of sources and any targets, on a device.
class SignalMeter {
 public:
  static constexpr Index usual_batch = 1024;

  /// Takes a source's number in the batch, its targets, and a row of signals for each of them.
  using Visit = std::function<void(Index, View<const Node>, Matrix<const float>)>;
  /// Takes the same, and marks as NodeMarks::for_each() gives them.
  using MarkingVisit = std::function<void(Index, View<const Node>, Matrix<const float>, float*)>;

  SignalMeter(Backend& backend, MemoryPlan& plan, const Graph& graph, Index dimension,
              Index most_sources);

  /// Call once the plan is allocated. The model must outlive the measurements.
  void start(const LinkModel& model);

  /// Begins a batch, and returns what RouteWalker::walk() gives for it.
  const std::vector<NodeLists>& walk(const Sources& sources);
  /// Takes targets for each source of the batch, and calls `visit` from any thread.
  void measure(const std::vector<std::vector<Node>>& targets, const Visit& visit);
  void measure_with_marks(const std::vector<std::vector<Node>>& targets, const MarkingVisit& visit);

  RouteWalker& walker() { return walker_; }

  // These serve a visit that asks what a pair's signals would be without one of the source's arcs.
  const RouteWalker& walker() const { return walker_; }
  /// Subtracts what the source's arc out of this number adds to the signals of the factors.
  void subtract_factors(Index source, Index arc, Node target, float* signals) const;
  /// Writes the signals that follow from the others.
  void derive(Index source, Node target, float* signals) const;

  /// Others may use the marks between the calls above.
  NodeMarks& marks() { return marks_; }

 private:
  /// One of the model's tables. If that is not in memory, it has only the rows of a batch.
  struct Table {
    Mirror<float> mirror;
    Mirror<float> queries;
    NodeRows on_host;
    Matrix<const float> on_device;
    std::vector<float> lengths;   ///< by row: what its products are divided by
    std::vector<float> products;  ///< by pair, and then by band
  };

  void show_tables(const std::vector<Node>& nodes);
  void measure_new_rows();
  Node row_of(Node node) const { return factors_.on_host.row_of(node); }
  float own_weight(Index arc) const;
  float write_factor_query(Index source, float* query) const;
  void add_band(Index band, Node row, float product, float* signals) const;
  void multiply(Table& table, const std::vector<float>& queries, Index bands);

  Backend& backend_;
  Index width_;
  Index most_pairs_;  ///< in one call of the device
  RouteWalker walker_;
  NodeMarks marks_;
  Table embeddings_;
  Table factors_;
  Mirror<Node> shown_queries_;
  Mirror<Node> shown_rows_;
  Buffer<float> products_;
  const LinkModel* model_ = nullptr;
  std::vector<float> target_scales_;  ///< by row; 0 until the row has been measured
  float log_mean_degree_ = 0;
  const Sources* sources_ = nullptr;
  std::vector<float> query_lengths_;  ///< by source: what the sum of its factors was divided by
  const std::vector<NodeLists>* ends_ = nullptr;
  std::vector<Node> query_of_;  ///< by pair
  std::vector<Node> row_of_;    ///< by pair
};

}  // namespace edgestep
