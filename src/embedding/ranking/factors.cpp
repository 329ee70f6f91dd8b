#include "embedding/ranking/factors.h"

#include <array>
#include <numeric>
#include <optional>

#include "embedding/embedders/spectral/principal_axes.h"
#include "embedding/ranking/routes.h"

namespace edgestep {
namespace {

/// The rounds of subspace iteration. A blend needs the span of the vectors only roughly.
constexpr int iterations = 4;

/// The nodes of the rows of N, or of its columns.
std::vector<Node> nodes_of_side(const Graph& graph, int side) {
  if (!graph.sides.empty()) return graph.side(side);
  std::vector<Node> nodes(graph.nodes);
  std::iota(nodes.begin(), nodes.end(), 0);
  return nodes;
}

/// The sizes of N, the smaller first.
std::pair<Index, Index> sizes_of(const Graph& graph) {
  if (graph.sides.empty()) return {graph.nodes, graph.nodes};
  const Index first = std::ranges::count(graph.sides, 0);
  return std::minmax({first, graph.nodes - first});
}

/// N or its transpose, on a device.
class NormalisedArcs {
 public:
  NormalisedArcs(MemoryPlan& plan, Index most_rows, Index entries)
      : offsets_(plan.reserve<Index>("graph", most_rows + 1)),
        rows_(plan.reserve<Node>("graph", entries)),
        columns_(plan.reserve<Node>("graph", entries)),
        values_(plan.reserve<float>("graph", entries)) {}

  /// `opposite` has the degrees of the nodes that the arcs arrive at.
  SparseMatrix upload_to(Backend& backend, const std::vector<Node>& row_nodes,
                         const RouteArcs& arcs, const RouteArcs& opposite,
                         const std::vector<Node>& place_of) const {
    NodeLists lists = arcs.lists.select(view_of(row_nodes));
    std::vector<Node> rows(lists.nodes.size());
    parallel_each(lists.size(), 1024, [&](Index row) {
      for (Index at = lists.offsets[row]; at < lists.offsets[row + 1]; ++at) {
        lists.values[at] *=
            arcs.inverse_roots[row_nodes[row]] * opposite.inverse_roots[lists.nodes[at]];
        lists.nodes[at] = place_of[lists.nodes[at]];
        rows[at] = static_cast<Node>(row);
      }
    });
    return {upload(backend, lists.offsets, offsets_), upload(backend, rows, rows_),
            upload(backend, lists.nodes, columns_), upload(backend, lists.values, values_)};
  }

 private:
  Buffer<Index> offsets_;
  Buffer<Node> rows_;
  Buffer<Node> columns_;
  Buffer<float> values_;
};

class SubspaceIteration {
 public:
  SubspaceIteration(Backend& backend, const Graph& graph, Index dimension)
      : backend_(backend),
        graph_(graph),
        rank_(rank_for(graph, dimension)),
        width_(round_up(rank_, row_alignment)),
        size_(sizes_of(graph).second),
        entries_(graph.sides.empty() ? graph.arcs() : std::ssize(graph.edges)),
        forward_(plan_, size_, entries_),
        backward_(plan_, size_, entries_),
        current_(plan_.reserve<float>("factors", size_, width_)),
        spare_(plan_.reserve<float>("factors", size_, width_)),
        square_(plan_.reserve<float>("factors", width_, width_)),
        scratch_(
            plan_.reserve_scratch(std::max({backend.spmm_scratch_bytes(size_, entries_, width_),
                                            backend.gemm_scratch_bytes(width_, width_, size_),
                                            backend.gemm_scratch_bytes(size_, width_, width_)}))) {
    // The host's arcs are gone before the result is made. LAPACK's matrices come beside either.
    const Index arcs = (graph.has_two_ways() ? 2 : 1) * RouteArcs::host_bytes(graph) +
                       entries_ * (2 * bytes_per_list_entry + Index{sizeof(Node)});
    plan_.count_on_host(std::max(arcs, graph.nodes * rank_ * Index{sizeof(float)}) +
                        graph.nodes * 5 * Index{sizeof(Node)} +
                        4 * width_ * width_ * Index{sizeof(double)});
  }

  const MemoryPlan& plan() const { return plan_; }

  std::vector<float> run(std::uint64_t seed) {
    plan_.allocate(backend_);
    upload_graph();
    const Index targets = std::ssize(sides_[1].nodes);
    backend_.fill_uniform(current_.matrix().top(targets), 1, {seed, RandomUse::spectral_start},
                          {0, targets});
    for (int round = 0; round < iterations; ++round) {
      cross_to(sides_[0]);
      cross_to(sides_[1]);
      orthonormalise(targets);
    }
    std::vector<float> factors(graph_.nodes * rank_);
    read_into(factors, sides_[1]);
    if (graph_.sides.empty()) return factors;
    cross_to(sides_[0]);
    orthonormalise(std::ssize(sides_[0].nodes));
    read_into(factors, sides_[0]);
    return factors;
  }

 private:
  struct Side {
    std::vector<Node> nodes;
    std::vector<float> inverse_roots;  ///< by node
    SparseMatrix arcs;                 ///< with a row for each of `nodes`
  };

  void upload_graph() {
    std::vector<Node> place_of(graph_.nodes);
    for (int side = 0; side < 2; ++side) {
      sides_.at(side).nodes = nodes_of_side(graph_, side);
      for (Node place = 0; const Node node : sides_.at(side).nodes) place_of[node] = place++;
    }
    const RouteArcs out(graph_, RouteArcs::Way::out);
    std::optional<RouteArcs> reversed;
    const RouteArcs& in =
        graph_.has_two_ways() ? reversed.emplace(graph_, RouteArcs::Way::in) : out;
    sides_[0].arcs = forward_.upload_to(backend_, sides_[0].nodes, out, in, place_of);
    sides_[1].arcs = backward_.upload_to(backend_, sides_[1].nodes, in, out, place_of);
    sides_[0].inverse_roots = out.inverse_roots;
    sides_[1].inverse_roots = in.inverse_roots;
  }

  /// Multiplies the other side's vectors by this side's arcs.
  void cross_to(const Side& side) {
    const Side& other = sides_.at(&side == sides_.data() ? 1 : 0);
    backend_.spmm(side.arcs, current_.matrix().top(std::ssize(other.nodes)),
                  spare_.matrix().top(std::ssize(side.nodes)), scratch_.get());
    std::swap(current_, spare_);
    heartbeat();
  }

  /// Turning onto the principal axes also puts the columns in the order of their singular values.
  void orthonormalise(Index count) {
    const Matrix<float> rows = current_.matrix().top(count);
    backend_.gemm({rows, rows, true}, square_.matrix(), scratch_.get());
    std::vector<float> moments(width_ * width_);
    backend_.download(square_.view(), moments.data());
    upload(backend_,
           principal_axes(as_matrix(view_of(moments), width_, width_), 1, 0.5, rank_, width_),
           square_);
    backend_.gemm({rows, square_.matrix()}, spare_.matrix().top(count), scratch_.get());
    std::swap(current_, spare_);
  }

  void read_into(std::vector<float>& factors, const Side& side) const {
    constexpr Index block_rows = 1024;
    std::vector<float> block(block_rows * rank_);
    for (Index first = 0; first < std::ssize(side.nodes); first += block_rows) {
      const RowRange range{first, std::min(block_rows, std::ssize(side.nodes) - first)};
      const Matrix<float> rows = as_matrix(view_of(block), range.count, rank_);
      backend_.download<float>(current_.matrix().with_rows(range).with_columns(0, rank_), rows);
      for (Index i = 0; i < range.count; ++i) {
        const Node node = side.nodes[range[i]];
        std::transform(rows.row(i), rows.row(i) + rank_, &factors[node * rank_],
                       [scale = side.inverse_roots[node]](float value) { return scale * value; });
      }
    }
  }

  Backend& backend_;
  const Graph& graph_;
  Index rank_;
  Index width_;  ///< the rank and its padding
  Index size_;   ///< the longer side of N
  Index entries_;
  MemoryPlan plan_;
  NormalisedArcs forward_;
  NormalisedArcs backward_;
  Buffer<float> current_;
  Buffer<float> spare_;
  Buffer<float> square_;  ///< the moments, and then the axes
  SharedScratch scratch_;
  std::array<Side, 2> sides_;  ///< the sources and the targets
};

}  // namespace

Index rank_for(const Graph& graph, Index dimension) {
  // Near the full rank, the factors would give back only the edges that a source already has.
  return std::clamp<Index>(std::min(2 * dimension, sizes_of(graph).first / 4), 1, 2048);
}

MemoryPlan plan_factors(Backend& backend, const Graph& graph, Index dimension) {
  return SubspaceIteration(backend, graph, dimension).plan();
}

void add_factors(Backend& backend, const Graph& graph, std::uint64_t seed, Embeddings& embeddings) {
  embeddings.rank = rank_for(graph, embeddings.dimension);
  embeddings.factors = SubspaceIteration(backend, graph, embeddings.dimension).run(seed);
}

}  // namespace edgestep
