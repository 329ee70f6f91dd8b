#include "embedding/attributes/attributed_fit.h"

#include <fmt/format.h>

#include <optional>
#include <utility>

#include "embedding/attributes/attribute_join.h"
#include "embedding/attributes/map_fitting.h"
#include "runtime/activity.h"

namespace edgestep {
namespace {

/// A graph without the nodes that only the attributes know. However many those are, they then take
/// no part in the negatives or in the whitening.
class ListedPart {
 public:
  ListedPart(const Graph& graph, Index nodes) : whole_(graph) {
    if (nodes == graph.nodes) return;
    part_ = graph;
    part_->nodes = nodes;
    if (!graph.sides.empty()) part_->sides.resize(nodes);
  }

  const Graph& graph() const { return part_ ? *part_ : whole_; }
  Index bytes() const {
    return part_ ? view_of(part_->edges).bytes() + view_of(part_->weights).bytes() : 0;
  }

 private:
  const Graph& whole_;
  std::optional<Graph> part_;
};

std::string describe_map(const AttributeMap& map, bool is_bipartite) {
  std::string text;
  for (const int side : {0, 1}) {
    if (!map.codings.at(side).exists()) continue;
    text += fmt::format("{} {:.0f}% of the {}s' vectors", text.empty() ? "" : " and",
                        100 * map.embeddings.explained.at(side),
                        !is_bipartite ? "node"
                        : side == 0   ? "source"
                                      : "target");
  }
  return "on held-out nodes, the attributes explain" + text;
}

/// `values` has a row for each node.
TableMap fit_and_place(Backend& backend, const Graph& graph, const Attributes& attributes,
                       AttributeShare share_of, std::vector<float>& values) {
  const Matrix<float> table =
      as_matrix(view_of(values), graph.nodes, std::ssize(values) / graph.nodes);
  const std::vector<Node> edges = count_edges(graph);
  TableMap map =
      MapFitting(backend, attributes, table.columns).run(edges, table.top(attributes.listed_nodes));
  place_by_attributes(attributes, map, edges, share_of, table);
  return map;
}

class AttributedFit final : public Fit {
 public:
  AttributedFit(std::unique_ptr<Fit> inner, Scoring scoring,
                std::shared_ptr<const Attributes> attributes, std::uint64_t seed)
      : inner_(std::move(inner)),
        joins_(scoring == Scoring::cosine),
        attributes_(std::move(attributes)),
        seed_(seed) {}

  Index dimension() const override { return inner_->dimension(); }
  std::vector<float> attention() const override { return inner_->attention(); }

  MemoryPlan plan(Backend& backend, const Graph& graph) const override {
    const ListedPart listed(graph, attributes_->listed_nodes);
    MemoryPlan plan = inner_->plan(backend, listed.graph());
    if (joins_) {
      plan = larger_plan(backend, plan,
                         AttributeJoin(backend, listed.graph(), *attributes_, dimension()).plan());
    }
    plan = larger_plan(backend, plan, MapFitting(backend, *attributes_, dimension()).plan());
    plan.count_on_host(listed.bytes());
    return plan;
  }

  std::optional<std::string> find_remedy(Index /*nodes*/, const Test& fits) const override {
    return inner_->find_remedy(attributes_->listed_nodes, [&](const Fit& smaller) {
      AttributedFit trial = *this;
      trial.inner_ = {inner_, &smaller};  // The trial only borrows it.
      return fits(trial);
    });
  }

  Embeddings run(Backend& backend, const Graph& graph, FitControl control) const override {
    const ListedPart listed(graph, attributes_->listed_nodes);
    const Context& context = control.context;
    const std::function<void()> stop_if_asked = control.stop_if_asked;
    const auto note = control.note;
    // The join fills the columns that a small graph leaves empty.
    if (joins_) control.note = [](const std::string& /*text*/) {};
    if (!control.start.values.empty())
      control.start.values.resize(listed.graph().nodes * dimension());
    Embeddings embeddings = inner_->run(backend, listed.graph(), std::move(control));
    embeddings.fetch(listed.graph().nodes);
    if (!context.ranks().is_root()) {
      embeddings.values.resize(graph.nodes * dimension());
      return embeddings;
    }

    const Activity activity(context, "using the attributes", stop_if_asked);
    const StageRange range(backend, Stage::products);
    if (joins_) {
      note(fmt::format("neighbours' attributes have a correlation of {:.2f}",
                       AttributeJoin(backend, listed.graph(), *attributes_, dimension())
                           .run(embeddings, seed_)));
    }
    embeddings.values.reserve(graph.nodes * dimension());
    embeddings.values.resize(graph.nodes * dimension());
    embeddings.attribute_map = std::make_shared<AttributeMap>(AttributeMap{
        attributes_->codings,
        fit_and_place(backend, graph, *attributes_,
                      joins_ ? share_if_no_edges : share_beside_training, embeddings.values)});
    embeddings.has_attributes = true;
    note(describe_map(*embeddings.attribute_map, !graph.sides.empty()));
    return embeddings;
  }

 private:
  std::shared_ptr<const Fit> inner_;
  bool joins_;
  std::shared_ptr<const Attributes> attributes_;
  std::uint64_t seed_;
};

}  // namespace

std::unique_ptr<Fit> with_attributes(std::unique_ptr<Fit> fit, Scoring scoring,
                                     std::shared_ptr<const Attributes> attributes,
                                     std::uint64_t seed) {
  if (!attributes) return fit;
  return std::make_unique<AttributedFit>(std::move(fit), scoring, std::move(attributes), seed);
}

MemoryPlan plan_factor_map(Backend& backend, const Attributes& attributes, Index dimension,
                           Index rank) {
  MemoryPlan plan = MapFitting(backend, attributes, rank).plan();
  // The embeddings are held, and for a moment two copies of their map.
  plan.count_on_host((attributes.rows.rows() + 2 * attributes.rows.columns) * dimension *
                     Index{sizeof(float)});
  return plan;
}

void add_factor_map(Backend& backend, const Graph& graph, const Attributes& attributes,
                    Embeddings& embeddings) {
  AttributeMap map = *embeddings.attribute_map;
  map.factors = fit_and_place(backend, graph, attributes, share_if_no_edges, embeddings.factors);
  embeddings.attribute_map = std::make_shared<AttributeMap>(std::move(map));
}

}  // namespace edgestep
