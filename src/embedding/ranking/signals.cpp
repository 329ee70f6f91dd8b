#include "embedding/ranking/signals.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "embedding/ranking/factors.h"

namespace edgestep {
namespace {

/// A singular vector's entry counts with degree^0.4 at a target, and with degree^−0.4 at a source's
/// own targets. These are the powers of
/// √degree that do so for the stored rows.
constexpr float target_power = 1.8F;
constexpr float own_power = 0.2F;

/// A node that lies outside all the singular vectors has a row of rounding errors, whose direction
/// must count for nothing. This is added to the length of its entries, which is at most 1.
constexpr float least_length = 1e-3F;

float length_of(const float* row, Index columns) {
  const float inverse = inverse_length(row, columns);
  return inverse > 0 ? 1 / inverse : 0;
}

/// The signals that come last. They let the others count differently for popular targets and for
/// busy sources, and were chosen on validation edges.
constexpr std::array derived_names{"log cosine",
                                   "log length",
                                   "popularity squared",
                                   "popularity by cosine",
                                   "popularity by closest",
                                   "popularity by peers",
                                   "activity by popularity",
                                   "activity by cosine"};

/// `popularity` and `activity` are the target's and the source's log degrees, each measured from
/// that of an average node. `length` is that of the target's scaled factors.
std::array<float, derived_names.size()> derive_signals(const float* signals, float popularity,
                                                       float activity, float length) {
  const float cosine =
      std::accumulate(signals + first_band_signal, signals + first_route_signal, 0.0F);
  // Every kind of graph has these routes, in their places in the enum.
  const auto log_share = [&](Route route) {
    return signals[first_route_signal + 2 * static_cast<Index>(route) + 1];
  };
  return {std::log(std::max(cosine, 0.0F) + 0.02F),
          std::log(length),
          popularity * popularity / 3,
          popularity * cosine,
          popularity * log_share(Route::closest) / 3,
          popularity * log_share(Route::peers) / 3,
          activity * popularity / 3,
          activity * cosine};
}

}  // namespace

std::vector<std::string> signal_names(const Graph& graph) {
  std::vector<std::string> names{"product", "log degree", "factors"};
  for (Index band = 1; band <= factor_bands; ++band) names.push_back(fmt::format("band {}", band));
  for (const Route route : routes_of(graph))
    names.insert(names.end(), {name_of(route), "log " + name_of(route)});
  names.insert(names.end(), derived_names.begin(), derived_names.end());
  return names;
}

/// The blend was fitted on nodes that have edges, and for others its weights can even have the
/// wrong sign. Such a node is known only by the vector and the factors that its attributes gave it.
/// Nothing tells how such a target compares with those that have edges, so it comes after them.
double score_signals(const LinkModel& model, const Sources& sources, Index source, Node target,
                     const float* signals) {
  constexpr double cosine_weight = 4;
  constexpr double after_the_others = -100;
  const Embeddings& embeddings = model.embeddings();
  const double product = signals[product_signal];
  if (embeddings.has_attributes && model.structure().has_no_edges(target)) {
    return after_the_others + product +
           cosine_weight *
               std::accumulate(signals + first_band_signal, signals + first_route_signal, 0.0);
  }
  // A source with neither edges nor attributes has only zeros, and the blend gives it what is
  // popular.
  const bool has_edges = sources.out.length(source) + sources.in.length(source) > 0;
  if (embeddings.has_attributes && !has_edges && product != 0) return product;
  return blend_signals(embeddings.blend, signals);
}

SignalMeter::SignalMeter(Backend& backend, MemoryPlan& plan, const Graph& graph, Index dimension,
                         Index most_sources)
    : backend_(backend),
      width_(std::ssize(signal_names(graph))),
      most_pairs_(std::max<Index>(most_sources * std::min<Index>(graph.nodes, 160), 4096)),
      walker_(backend, plan, graph, most_sources),
      marks_(plan, graph.nodes, most_sources),
      embeddings_{{backend, plan, "embeddings", graph.nodes * dimension},
                  {backend, plan, "rankings", most_sources * dimension}},
      factors_{{backend, plan, "factors", graph.nodes * rank_for(graph, dimension)},
               {backend, plan, "rankings", most_sources * rank_for(graph, dimension)}},
      shown_queries_(backend, plan, "rankings", most_pairs_),
      shown_rows_(backend, plan, "rankings", most_pairs_),
      products_(plan.reserve<float>("rankings", most_pairs_, factor_bands)) {
  const Index rank = rank_for(graph, dimension);
  plan.count_on_host((graph.nodes * (rank + 4) + most_sources * (dimension + rank) +
                      most_pairs_ * (factor_bands + 4)) *
                     Index{sizeof(float)});
}

void SignalMeter::start(const LinkModel& model) {
  model_ = &model;
  walker_.start(model.structure());
  log_mean_degree_ = std::log(static_cast<float>(model.structure().out().lists.nodes.size()) /
                              static_cast<float>(model.graph().nodes));
  if (model.holds_tables()) show_tables({});
}

/// `nodes` matters only if the model does not hold its tables.
void SignalMeter::show_tables(const std::vector<Node>& nodes) {
  for (const NodeTable name : {NodeTable::embeddings, NodeTable::factors}) {
    Table& table = name == NodeTable::factors ? factors_ : embeddings_;
    table.on_host = NodeRows(*model_, name, nodes);
    const Matrix<const float> rows = table.on_host.matrix();
    table.on_device =
        as_matrix(table.mirror.show({rows.data, rows.size()}), rows.rows, rows.columns);
    table.lengths.resize(rows.rows);
  }
  target_scales_.assign(factors_.on_device.rows, 0);
}

/// Only the rows that are needed are measured, so that one source does not pay for all the nodes.
void SignalMeter::measure_new_rows() {
  std::vector<Node> rows;
  for (const Node row : row_of_) {
    if (target_scales_[row] > 0) continue;
    target_scales_[row] = 1;
    rows.push_back(row);
  }
  const RouteArcs& in = model_->structure().in();
  const bool by_cosine = model_->embeddings().scoring == Scoring::cosine;
  parallel_each(std::ssize(rows), 256, [&](Index i) {
    const Node row = rows[i];
    const Node node = factors_.on_host.node_of(row);
    const auto length_in = [&](const Table& table) {
      return length_of(table.on_host.matrix().row(row), table.on_device.columns);
    };
    target_scales_[row] = std::pow(in.roots[node], target_power);
    factors_.lengths[row] = length_in(factors_) + least_length * in.inverse_roots[node];
    embeddings_.lengths[row] = by_cosine ? length_in(embeddings_) : 1;
  });
}

const std::vector<NodeLists>& SignalMeter::walk(const Sources& sources) {
  sources_ = &sources;
  ends_ = &walker_.walk(sources, marks_);
  return *ends_;
}

/// What the factors of an own target count for. `arc` is its place among all the batch's arcs.
float SignalMeter::own_weight(Index arc) const {
  const NodeLists& own = sources_->out;
  return own.values[arc] * std::pow(model_->structure().in().roots[own.nodes[arc]], own_power);
}

/// Writes the sum of the factors of the source's own targets, at unit length. Returns what it has
/// divided the sum by.
float SignalMeter::write_factor_query(Index source, float* query) const {
  const NodeLists& own = sources_->out;
  const Index rank = factors_.on_device.columns;
  float floor = 0;
  for (Index arc = own.offsets[source]; arc < own.offsets[source + 1]; ++arc) {
    const Node target = own.nodes[arc];
    const float weight = own_weight(arc);
    const float* row = factors_.on_host[target];
    for (Index i = 0; i < rank; ++i) query[i] += weight * row[i];
    floor = std::max(floor, weight * least_length * model_->structure().in().inverse_roots[target]);
  }
  const float length = length_of(query, rank) + floor;
  for (Index i = 0; i < rank && length > 0; ++i) query[i] /= length;
  return length;
}

void SignalMeter::subtract_factors(Index source, Index arc, Node target, float* signals) const {
  arc += sources_->out.offsets[source];
  const float weight = -own_weight(arc) / query_lengths_[source];
  const float* const own = factors_.on_host[sources_->out.nodes[arc]];
  const float* const other = factors_.on_host[target];
  const RowPairs pairs{.table = factors_.on_device};
  for (Index band = 0, first = 0; band < factor_bands; ++band) {
    const Index end = pairs.band_end(band, factor_bands);
    const auto product = static_cast<float>(dot_product(own + first, other + first, end - first));
    add_band(band, row_of(target), weight * product, signals);
    first = end;
  }
}

void SignalMeter::add_band(Index band, Node row, float product, float* signals) const {
  signals[factors_signal] += product * target_scales_[row];
  signals[first_band_signal + band] += product / factors_.lengths[row];
}

void SignalMeter::derive(Index source, Node target, float* signals) const {
  const Index first_derived = width_ - std::ssize(derived_names);
  for (Index signal = first_route_signal; signal < first_derived; signal += 2)
    signals[signal + 1] = signals[signal] > 0 ? std::log(1 + 50 * signals[signal]) : 0;
  const auto own_edges = static_cast<float>(sources_->out.length(source));
  const float activity = std::log(std::max(1.0F, own_edges)) - log_mean_degree_;
  const Node row = row_of(target);
  std::ranges::copy(derive_signals(signals, signals[degree_signal] - log_mean_degree_, activity,
                                   factors_.lengths[row] * target_scales_[row]),
                    signals + first_derived);
}

void SignalMeter::multiply(Table& table, const std::vector<float>& queries, Index bands) {
  const Index pairs = std::ssize(row_of_);
  const Matrix<const float> shown =
      as_matrix(table.queries.show(queries), sources_->size(), table.on_device.columns);
  table.products.resize(pairs * bands);
  for (Index first = 0; first < pairs; first += most_pairs_) {
    const Index count = std::min(most_pairs_, pairs - first);
    backend_.band_products(
        {shown, table.on_device, shown_queries_.show(view_of(query_of_).part(first, count)),
         shown_rows_.show(view_of(row_of_).part(first, count))},
        as_matrix(products_.view(), count, bands));
    backend_.download(products_.view().part(0, count * bands), &table.products[first * bands]);
  }
}

void SignalMeter::measure(const std::vector<std::vector<Node>>& targets, const Visit& visit) {
  measure_with_marks(targets, [&](Index source, View<const Node> own, Matrix<const float> signals,
                                  float* /*marks*/) { visit(source, own, signals); });
}

void SignalMeter::measure_with_marks(const std::vector<std::vector<Node>>& targets,
                                     const MarkingVisit& visit) {
  const Index count = sources_->size();
  const Index rank = model_->embeddings().rank;
  const LinkModel::Structure& structure = model_->structure();
  if (!model_->holds_tables()) {
    std::vector<Node> needed = sources_->out.nodes;
    needed.push_back(0);  // The tables then have at least one row.
    for (const std::vector<Node>& own : targets)
      needed.insert(needed.end(), own.begin(), own.end());
    show_tables(needed);
  }
  std::vector<Index> offsets{0};
  query_of_.clear();
  row_of_.clear();
  for (Node i = 0; i < count; ++i) {
    for (const Node target : targets[i]) row_of_.push_back(row_of(target));
    query_of_.resize(row_of_.size(), i);
    offsets.push_back(std::ssize(row_of_));
  }
  measure_new_rows();

  std::vector<float> factor_queries(count * rank);
  query_lengths_.resize(count);
  parallel_each(count, 16, [&](Index i) {
    query_lengths_[i] = write_factor_query(i, &factor_queries[i * rank]);
  });
  multiply(embeddings_, sources_->queries, 1);
  multiply(factors_, factor_queries, factor_bands);

  marks_.for_each(count, [&](Index i, float* shares) {
    const View<const Node> own = view_of(targets[i]);
    std::vector<float> values(own.size * width_);
    const Matrix<float> signals = as_matrix(view_of(values), own.size, width_);
    for (Index target = 0; target < own.size; ++target) {
      const Index pair = offsets[i] + target;
      const Node row = row_of_[pair];
      const float length = embeddings_.lengths[row];
      signals(target, product_signal) = length > 0 ? embeddings_.products[pair] / length : 0;
      signals(target, degree_signal) = structure.log_degrees[own[target]];
      for (Index band = 0; band < factor_bands; ++band)
        add_band(band, row, factors_.products[pair * factor_bands + band], signals.row(target));
    }
    for (Index signal = first_route_signal; const NodeLists& end : *ends_) {
      for (Index at = end.offsets[i]; at < end.offsets[i + 1]; ++at)
        shares[end.nodes[at]] = end.values[at];
      for (Index target = 0; target < own.size; ++target)
        signals(target, signal) = shares[own[target]];
      for (const Node node : end.nodes_of(i)) shares[node] = 0;
      signal += 2;
    }
    for (Index target = 0; target < own.size; ++target) derive(i, own[target], signals.row(target));
    visit(i, own, signals, shares);
  });
}

}  // namespace edgestep
