// A tile is held with a column for each source and a row for each node. The next power of T is then
// Tᵀ times the last one, and a sparse product reads whole rows.
#include <algorithm>

#include "embedding/embedders/watch_your_step/gradient_method.h"

namespace edgestep {
namespace {

class ExactMethod final : public GradientMethod {
 public:
  explicit ExactMethod(const MethodSetup& setup)
      : setup_(setup),
        graph_(setup.backend, setup.plan, setup.size.graph, DeviceGraph::Use::powers),
        tile_sources_(std::min(setup.slicing[0].count,
                               setup.backend.tile_sources(setup.slicing.nodes, setup.hops))) {
    MemoryPlan& plan = setup.plan;
    const Index nodes = setup.slicing.nodes;
    const Index arcs = setup.size.graph.arcs;
    offsets_ = plan.reserve<Index>("graph", nodes + 1);
    rows_ = plan.reserve<Node>("graph", arcs);
    columns_ = plan.reserve<Node>("graph", arcs);
    values_ = plan.reserve<float>("graph", arcs);
    scales_ = plan.reserve<float>("graph", nodes);
    powers_ =
        plan.reserve<float>("tiles", setup.hops, round_up(nodes * tile_sources_, row_alignment));
    scores_ = plan.reserve<float>("tiles", nodes, tile_sources_);

    Backend& backend = setup.backend;
    Index bytes = std::max(backend.transpose_scratch_bytes(arcs),
                           backend.tile_loss_scratch_bytes(nodes, setup.hops));
    // A slice's last tile may be narrower, and a library may want more room for that.
    const auto last_tile = [&](Index slice) {
      return std::max<Index>(0, backend.ranks().share_of(setup.slicing[slice].count).count - 1) %
                 tile_sources_ +
             1;
    };
    for (const Index sources : {tile_sources_, last_tile(0), last_tile(setup.slicing.slices - 1)}) {
      bytes = std::max({bytes, backend.spmm_scratch_bytes(nodes, arcs, sources),
                        backend.gemm_scratch_bytes(nodes, sources, setup.width),
                        backend.gemm_scratch_bytes(sources, setup.width, nodes),
                        backend.gemm_scratch_bytes(nodes, setup.width, sources)});
    }
    scratch_ = plan.reserve_scratch(bytes);
  }

  void start(const Graph& graph, const LossWeights& weights) override {
    graph_.start(graph);
    negative_weight_ = static_cast<float>(weights.negative);
    setup_.backend.zero(powers_.view());
    setup_.backend.transpose(graph_.csr(), transposed(), scratch_.get());
    const std::vector<float> scales(weights.positive.begin(), weights.positive.end());
    setup_.backend.upload(scales.data(), scales_.view());
  }

  Csr graph() const override { return graph_.csr(); }

  void differentiate(Index /*epoch*/, Index slice, const Tables& tables,
                     const TableGradients& gradients, View<double> terms) override {
    Backend& backend = setup_.backend;
    const StageRange range(backend, Stage::gradients);
    const Scratch scratch = scratch_.get();
    const RowRange all = setup_.slicing[slice];
    const RowRange own = backend.ranks().share_of(all.count);
    const Index end = own.first + own.count;
    const View<float> of_left{gradients.left.data, gradients.left.size()};
    const View<float> of_right{gradients.right.data, gradients.right.size()};
    if (own.count < all.count) backend.zero(of_left);
    if (own.count == 0) backend.zero(of_right);
    // TF32 is stored as float32.
    const Precision precision =
        backend.precision() == Precision::tf32 ? Precision::tf32 : Precision::float32;
    const auto multiply = [&](Product product, Matrix<float> out) {
      product.a.precision = product.b.precision = precision;
      backend.gemm(product, out, scratch);
    };
    for (Index first = own.first; first < end; first += tile_sources_) {
      const RowRange sources{all[first], std::min(tile_sources_, end - first), all.step};
      const ConstMixed left = tables.left.with_rows({first, sources.count});
      const Matrix<float> scores = as_matrix(scores_.view(), tables.right.rows, sources.count);

      multiply({.a = tables.right, .b = left, .transpose_b = true}, scores);
      backend.tile_loss(
          {sources, powers_of(sources), tables.attention, graph_.sides(), negative_weight_}, scores,
          terms, scratch);
      multiply({.a = scores, .b = tables.right, .transpose_a = true},
               gradients.left.with_rows({first, sources.count}));
      multiply({.a = scores, .b = left, .accumulate = first > own.first}, gradients.right);
    }
    backend.all_reduce(of_left);
    backend.all_reduce(of_right);
    backend.all_reduce(terms);
  }

  View<const std::uint8_t> complete(ConstMixed /*left*/, const TargetBlock& /*block*/) override {
    return {};
  }

 private:
  SparseMatrix transposed() const {
    return {offsets_.view(), rows_.view(), columns_.view(), values_.view()};
  }

  /// w(u) · T^k[u, v] for every hop k.
  Matrix<const float> powers_of(RowRange sources) {
    const Index nodes = setup_.slicing.nodes;
    const Matrix<float> powers = powers_.matrix().with_columns(0, nodes * sources.count);
    const auto power = [&](Index hop) {
      return Matrix<float>{powers.row(hop), nodes, sources.count};
    };
    setup_.backend.transition_rows(graph_.csr(), sources, scales_.view(), power(0));
    for (Index hop = 1; hop < setup_.hops; ++hop) {
      setup_.backend.spmm(transposed(), power(hop - 1), power(hop), scratch_.get());
    }
    return powers;
  }

  MethodSetup setup_;
  DeviceGraph graph_;
  Index tile_sources_;
  float negative_weight_ = 0;
  Buffer<Index> offsets_;
  Buffer<Node> rows_;
  Buffer<Node> columns_;
  Buffer<float> values_;
  Buffer<float> scales_;
  Buffer<float> powers_;
  Buffer<float> scores_;
  SharedScratch scratch_;
};

}  // namespace

std::unique_ptr<GradientMethod> make_exact_method(const MethodSetup& setup) {
  return std::make_unique<ExactMethod>(setup);
}

}  // namespace edgestep
