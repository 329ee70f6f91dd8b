#include "embedding/ranking/fold_in.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <utility>

#include "backend/device.h"
#include "base/parallel.h"
#include "edgestep/error.h"
#include "embedding/embedders/spectral/principal_axes.h"

namespace edgestep {
namespace {

/// The ridge, as a share of the sums' mean variance. On validation edges of three graphs, the
/// recall hardly changed from a tenth of this to ten times it.
constexpr float ridge = 0.01F;
constexpr Index sources_per_column = 32;
/// The fit takes the cube of the dimension.
constexpr Index largest_dimension = 2048;

/// An even sample of the side's nodes that have an arc out.
std::vector<Node> sample_sources(const LinkModel& model, std::uint8_t side) {
  std::vector<Node> all;
  const NodeLists& arcs = model.structure().out().lists;
  for (Node node = 0; node < arcs.size(); ++node) {
    if (model.side_of(node) == side && arcs.length(node) > 0) all.push_back(node);
  }
  const Index wanted =
      std::clamp<Index>(sources_per_column * model.embeddings().dimension, 4096, 16384);
  std::vector<Node> sample(std::min(wanted, std::ssize(all)));
  for (Index i = 0; i < std::ssize(sample); ++i)
    sample[i] = all[i * std::ssize(all) / std::ssize(sample)];
  return sample;
}

/// Returns op(a) · op(b), for matrices that have `size` columns, as the result has.
std::vector<float> square_product(const std::vector<float>& a, bool transpose_a,
                                  const std::vector<float>& b, bool transpose_b, Index size) {
  const Index rows = std::ssize(a) / size;
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  MemoryPlan plan;
  const SharedScratch scratch = plan.reserve_scratch(cpu->gemm_scratch_bytes(size, size, rows));
  plan.allocate(*cpu);
  std::vector<float> product(size * size);
  cpu->gemm({as_matrix(view_of(a), rows, size), as_matrix(view_of(b), rows, size), transpose_a,
             transpose_b},
            as_matrix(view_of(product), size, size), scratch.get());
  return product;
}

}  // namespace

FoldIn::FoldIn(const LinkModel& model, std::uint8_t side)
    : model_(model), side_(side), dimension_(model.embeddings().dimension) {
  if (dimension_ > largest_dimension) {
    throw InputError(fmt::format(
        "a history or an explanation needs a model.dimension of at most {}, but these embeddings "
        "have {}; train with fewer, or add new nodes with extend",
        largest_dimension, dimension_));
  }
  const std::vector<Node> nodes = sample_sources(model, side);
  const Sources sample = describe_nodes(model, RankBy::product, view_of(nodes));
  const std::vector<float> sums = sums_of(sample.out);
  std::vector<float> moments = square_product(sums, true, sums, false, dimension_);
  double trace = 0;
  for (Index i = 0; i < dimension_; ++i) trace += moments[i * (dimension_ + 1)];
  for (Index i = 0; i < dimension_; ++i)
    moments[i * (dimension_ + 1)] +=
        ridge * static_cast<float>(trace / static_cast<double>(dimension_));
  const std::vector<float> whitening = principal_axes(
      as_matrix(view_of(moments), dimension_, dimension_), 1, 0.5, dimension_, dimension_);
  map_ = square_product(square_product(whitening, false, whitening, true, dimension_), false,
                        square_product(sums, true, sample.queries, false, dimension_), false,
                        dimension_);
}

float FoldIn::scale_of(const float* row) const {
  return model_.goes_by_cosine(RankBy::product) ? inverse_length(row, dimension_) : 1;
}

std::vector<float> FoldIn::terms_of(const NodeLists& arcs, Index source,
                                    const NodeRows& rows) const {
  const View<const float> weights = arcs.values_of(source);
  // The weights count relative to each other, so that a source's unit does not matter.
  const auto scale = static_cast<float>(std::sqrt(static_cast<double>(weights.size)) /
                                        std::accumulate(weights.begin(), weights.end(), 0.0));
  std::vector<float> terms(weights.size * dimension_);
  for (Index arc = 0; arc < weights.size; ++arc) {
    const float* const row = rows[arcs.nodes_of(source)[arc]];
    const float weight = scale * weights[arc] * scale_of(row);
    for (Index i = 0; i < dimension_; ++i) terms[arc * dimension_ + i] = weight * row[i];
  }
  return terms;
}

std::vector<float> FoldIn::sums_of(const NodeLists& arcs) const {
  const NodeRows rows(model_, NodeTable::embeddings, arcs.nodes);
  std::vector<float> sums(arcs.size() * dimension_);
  parallel_each(arcs.size(), 64, [&](Index source) {
    const std::vector<float> terms = terms_of(arcs, source, rows);
    for (Index first = 0; first < std::ssize(terms); first += dimension_) {
      for (Index i = 0; i < dimension_; ++i) sums[source * dimension_ + i] += terms[first + i];
    }
  });
  return sums;
}

void FoldIn::apply_map(const float* sum, float* query) const {
  std::fill_n(query, dimension_, 0.0F);
  for (Index row = 0; row < dimension_; ++row) {
    for (Index i = 0; i < dimension_; ++i) query[i] += sum[row] * map_[row * dimension_ + i];
  }
}

Sources FoldIn::describe(std::vector<Node> nodes, NodeLists edges) const {
  const Index count = edges.size();
  for (Index i = 0; i < count; ++i)
    soften_weights(view_of(edges.values).part(edges.offsets[i], edges.length(i)));
  const std::vector<float> sums = sums_of(edges);
  Sources sources{std::move(nodes),
                  std::vector<std::uint8_t>(count, side_),
                  std::move(edges),
                  {std::vector<Index>(count + 1)},
                  std::vector<float>(sums.size())};
  parallel_each(count, 16, [&](Index source) {
    float* const query = &sources.queries[source * dimension_];
    apply_map(&sums[source * dimension_], query);
    const float scale = scale_of(query);
    for (Index i = 0; i < dimension_; ++i) query[i] *= scale;
  });
  sources.rule_out();
  return sources;
}

std::vector<float> FoldIn::split(const NodeLists& arcs, Index source, View<const Node> targets,
                                 const NodeRows& rows) const {
  const std::vector<float> terms = terms_of(arcs, source, rows);
  std::vector<float> parts(arcs.length(source) * targets.size);
  // A term meets the map and then the target, so the last two are multiplied first, and only once.
  std::vector<float> mapped(dimension_);
  for (Index target = 0; target < targets.size; ++target) {
    const float* const row = rows[targets[target]];
    const float scale = scale_of(row);
    for (Index i = 0; i < dimension_; ++i)
      mapped[i] = scale * static_cast<float>(dot_product(&map_[i * dimension_], row, dimension_));
    for (Index arc = 0; arc < arcs.length(source); ++arc) {
      parts[arc * targets.size + target] =
          static_cast<float>(dot_product(&terms[arc * dimension_], mapped.data(), dimension_));
    }
  }
  return parts;
}

}  // namespace edgestep
