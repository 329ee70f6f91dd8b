// Joins attributes with vectors that the edges gave. docs/reference/embeddings.md has the method.
#pragma once

#include "embedding/attributes/attribute_products.h"
#include "embedding/embedders/spectral/axis_finder.h"
#include "embedding/embedders/spectral/graph_filters.h"
#include "embedding/embeddings.h"

namespace edgestep {

/// The correlation of neighbours' rows, from 0 to 1, among the nodes that have attributes. In a
/// bipartite graph it compares two nodes that share a neighbour.
double measure_agreement(const Graph& graph, const Attributes& attributes,
                         Matrix<const float> rows);

/// Joins once. Nothing is allocated on the device before run().
class AttributeJoin {
 public:
  /// The graph has only the listed nodes. It and the attributes must outlive the join.
  AttributeJoin(Backend& backend, const Graph& graph, const Attributes& attributes,
                Index dimension);

  const MemoryPlan& plan() const { return plan_; }
  /// Replaces the embeddings' values, and returns how well neighbours' attributes agree.
  double run(Embeddings& embeddings, std::uint64_t seed);

 private:
  enum Part { own, near, far, structure };

  Matrix<float> view(Part part) const;
  void upload_means();
  void project();
  void refine_axes();
  Matrix<const float> download_own();
  void add_surroundings();

  Backend& backend_;
  const Graph& graph_;
  const Attributes& attributes_;
  Index dimension_;
  Index axes_;   ///< the columns that the attributes are reduced to
  Index width_;  ///< those columns and their padding
  MemoryPlan plan_;
  AttributeProducts products_;
  GraphFilters filters_;
  Buffer<float> views_;
  AxisFinder finder_;
  Buffer<float> extra_;
  Buffer<float> means_;  ///< for each side, the negative of the encoded columns' means
  Buffer<float> map_;    ///< from the attributes' columns to the axes
  Buffer<float> next_map_;
  SharedScratch scratch_;
  std::vector<float> own_on_host_;
};

}  // namespace edgestep
