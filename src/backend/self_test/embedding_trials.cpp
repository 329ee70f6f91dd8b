// The operations of embeddings, and the optimisers.
#include <algorithm>
#include <numeric>

#include "backend/self_test/workbench.h"

namespace edgestep {
namespace {

constexpr Index table_width = 64;
constexpr Index hops = 3;
constexpr RandomStream stream{1, RandomUse::walks};

/// Tries build_csr, and returns a weighted graph in which node 0 is a hub.
Csr try_building(Workbench& bench, Index nodes) {
  Backend& backend = bench.backend();
  std::vector<Edge> list;
  for (Node node = 1; node < nodes; ++node) list.push_back({0, node});
  for (Node node = 1; node < nodes; ++node) {
    for (Index other = node + 1; other < nodes; other += 1 + bench.random_below(nodes / 4)) {
      list.push_back({node, static_cast<Node>(other)});
    }
  }
  const Index count = std::ssize(list);
  std::vector<float> weights(count);
  for (float& weight : weights) weight = 1 + static_cast<float>(bench.random_below(1000)) / 1000;
  const EdgesView edges{view_of(list), view_of(weights)};
  const Csr graph{bench.zeros<Index>(nodes + 1), bench.zeros<Node>(2 * count),
                  bench.zeros<float>(2 * count), bench.zeros<std::uint32_t>(2 * count)};
  const Scratch scratch = bench.scratch(backend.build_csr_scratch_bytes(nodes, count));
  bench.run("build_csr", [&] { backend.build_csr(edges, graph, scratch); }, {},
            {graph.offsets, graph.targets, graph.probabilities, graph.thresholds});
  return graph;
}

SparseMatrix try_transposing(Workbench& bench, const Csr& graph, Scratch scratch) {
  const Index arcs = graph.targets.size;
  const SparseMatrix sparse{bench.zeros<Index>(graph.offsets.size), bench.zeros<Node>(arcs),
                            bench.zeros<Node>(arcs), bench.zeros<float>(arcs)};
  bench.run("transpose", [&] { bench.backend().transpose(graph, sparse, scratch); },
            {graph.targets, graph.probabilities},
            {sparse.offsets, sparse.rows, sparse.columns, sparse.values});
  return sparse;
}

/// The second trial shows what a GPU's library gains over our own kernel.
void try_spmm(Workbench& bench, const std::string& suffix, const SparseMatrix& sparse,
              Matrix<float> dense, Matrix<float> out, Scratch scratch) {
  Backend& backend = bench.backend();
  bench.run("spmm" + suffix, [&] { backend.spmm(sparse, dense, out, scratch); },
            {sparse.rows, sparse.columns, sparse.values, dense}, {out});
  bench.run("spmm_of_any_size" + suffix,
            [&] { backend.spmm_of_any_size(sparse, dense, out, scratch); },
            {sparse.rows, sparse.columns, sparse.values, dense}, {out});
}

/// Tries the operations on the attention, and returns the attention.
View<float> try_attention(Workbench& bench) {
  Backend& backend = bench.backend();
  const View<float> logits{bench.random(1, hops).data, hops};
  const View<float> attention = bench.zeros<float>(hops);
  const View<float> gradient = bench.zeros<float>(hops);
  const View<double> total = bench.zeros<double>(1);
  const AttentionLoss loss{logits, attention, bench.given<double>({1, 2, 4, 8}), {0.5, 0.1}};
  bench.run("softmax", [&] { backend.softmax(logits, attention); }, {logits}, {attention});
  bench.run("attention_gradient", [&] { backend.attention_gradient(loss, gradient, total); },
            {logits}, {gradient, total});
  return attention;
}

void try_pairs(Workbench& bench, const Pairs& pairs, const Tables& tables) {
  Backend& backend = bench.backend();
  const PairCounts counts = pairs.counts(tables);
  const std::string suffix = tables.left.is_bfloat16() ? " in bfloat16" : "";
  const Matrix<float> left = bench.zeros(counts.nodes, table_width);
  const TargetBlock right{0, bench.zeros(counts.nodes, table_width),
                          bench.zeros<std::uint8_t>(counts.nodes)};
  const View<double> terms = bench.zeros<double>(hops + 1);
  const Scratch scratch = bench.scratch(backend.pair_gradients_scratch_bytes(counts));
  tables.left.visit([&](auto table) {  // `table` stands for the size of either table.
    bench.run("source_gradients" + suffix,
              [&] { backend.source_gradients(pairs, tables, left, terms, scratch); },
              {table, table, pairs.visited, pairs.negatives}, {left, terms});
    bench.run("target_gradients" + suffix,
              [&] { backend.target_gradients(counts, table, right, scratch); },
              {table, pairs.visited, pairs.negatives}, {right.gradient, right.touched});
  });
}

}  // namespace

void try_walks(Workbench& bench, Index nodes) {
  Backend& backend = bench.backend();
  const Csr graph = try_building(bench, nodes);
  std::vector<Index> offsets(nodes + 1);
  std::iota(offsets.begin(), offsets.end(), 0);
  const View<Node> starts = bench.given(std::vector<Node>(offsets.begin(), offsets.end() - 1));
  const Matrix<Node> visited = bench.zeros<Node>(nodes, hops);
  const Matrix<Node> negatives = bench.zeros<Node>(nodes, 5);
  bench.run("walk",
            [&] {
              backend.walk(graph, {starts, 0, stream}, visited);
            },
            {starts}, {visited});
  bench.run("draw_negatives",
            [&] {
              backend.draw_negatives(graph, {{0, nodes}, {}, stream}, negatives);
            },
            {}, {negatives});

  const Matrix<float> left = bench.random(nodes, table_width);
  const Matrix<float> right = bench.random(nodes, table_width);
  const Tables tables{left, right, try_attention(bench)};
  const View<float> weights{bench.random(1, nodes, 1, 2).data, nodes};
  const Pairs pairs{{0, nodes}, bench.given(offsets), starts, visited, negatives, weights, weights};
  try_pairs(bench, pairs, tables);
  const Matrix<Bfloat16> narrow = bench.zeros<Bfloat16>(nodes, table_width);
  backend.copy(left, narrow);
  try_pairs(bench, pairs, {narrow, narrow, tables.attention});
  const Matrix<float> means = bench.zeros(nodes, table_width);
  bench.run("average_neighbours", [&] { backend.average_neighbours(graph, left, 0, means); },
            {graph.targets, left}, {means});
  const View<Node> drawn{negatives.data, negatives.size()};
  bench.run("locate_nodes",
            [&] {
              backend.locate_nodes({1, nodes / 2, 2}, drawn);
            },
            {drawn}, {drawn});
}

void try_powers(Workbench& bench, Index nodes) {
  constexpr RowRange sources{1, 16, 2};
  Backend& backend = bench.backend();
  const Csr graph = try_building(bench, nodes);
  const Index arcs = graph.targets.size;
  const Scratch scratch =
      bench.scratch(std::max({backend.transpose_scratch_bytes(arcs),
                              backend.spmm_scratch_bytes(nodes, arcs, sources.count),
                              backend.tile_loss_scratch_bytes(nodes, hops),
                              backend.gemm_scratch_bytes(nodes, sources.count, table_width)}));

  const SparseMatrix sparse = try_transposing(bench, graph, scratch);

  const Matrix<float> powers = bench.zeros(hops, nodes * sources.count);
  const Matrix<float> first{powers.row(0), nodes, sources.count};
  const Matrix<float> second{powers.row(1), nodes, sources.count};
  const View<float> scales{bench.random(1, nodes, 1, 2).data, nodes};
  bench.run("transition_rows", [&] { backend.transition_rows(graph, sources, scales, first); }, {},
            {first});
  try_spmm(bench, "", sparse, first, second, scratch);

  const Product product{bench.random(nodes, table_width), bench.random(sources.count, table_width),
                        false, true};
  const Matrix<float> scores = bench.zeros(nodes, sources.count);
  bench.run("gemm", [&] { backend.gemm(product, scores, scratch); }, {product.a.as<float>()},
            {scores});
  const Tile tile{sources, powers, try_attention(bench)};
  const View<double> terms = bench.zeros<double>(hops + 1);
  bench.run("tile_loss", [&] { backend.tile_loss(tile, scores, terms, scratch); }, {powers, scores},
            {scores, terms});
}

void try_spectra(Workbench& bench, Index nodes) {
  Backend& backend = bench.backend();
  const Csr graph = try_building(bench, nodes);
  const Index arcs = graph.targets.size;
  const Scratch scratch = bench.scratch(std::max(
      {backend.transpose_scratch_bytes(arcs), backend.spmm_scratch_bytes(nodes, arcs, table_width),
       backend.gemm_scratch_bytes(table_width, table_width, nodes),
       backend.sum_rows_scratch_bytes(table_width)}));
  const SparseMatrix sparse = try_transposing(bench, graph, scratch);
  const Matrix<float> start = bench.random(nodes, table_width);
  const Matrix<float> rows = bench.zeros(nodes, table_width);
  const Matrix<float> sums = bench.zeros(1, table_width);
  const Matrix<float> moments = bench.zeros(table_width, table_width);
  try_spmm(bench, " of whole rows", sparse, start, rows, scratch);
  bench.run("unit_rows", [&] { backend.unit_rows(rows); }, {rows}, {rows});
  bench.run("sum_rows of a table", [&] { backend.sum_rows(rows, sums.data, scratch); }, {rows},
            {sums});
  bench.run("gemm for moments",
            [&] {
              backend.gemm({rows, rows, true}, moments, scratch);
            },
            {rows}, {moments});
}

void try_rankings(Workbench& bench, Index nodes) {
  constexpr Index top = 20;
  Backend& backend = bench.backend();
  const Index queries = std::min<Index>(nodes / 25, 1024);
  constexpr Index most_arcs = 8;
  const Index total_reach = queries * top * most_arcs;
  const Csr graph = try_building(bench, nodes);
  const Scratch scratch =
      bench.scratch(std::max(backend.propagate_scratch_bytes(nodes, queries, total_reach),
                             backend.best_rows_scratch_bytes({queries, nodes, table_width, top})));
  std::vector<Node> numbers(nodes + 1);
  std::iota(numbers.begin(), numbers.end(), 0);
  const View<Node> all = bench.given(numbers).part(0, nodes);
  const Rankings best{bench.zeros<Node>(queries, top), bench.zeros(queries, top)};

  // Small whole numbers make the scores exact, so that every device has the same ranking.
  const auto whole_numbers = [&](Index count) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(1 + bench.random_below(9));
    return bench.given(values);
  };
  const Matrix<float> table = as_matrix(whole_numbers(nodes * table_width), nodes, table_width);
  const View<Index> one_each = bench.given(std::vector<Index>(numbers.begin(), numbers.end()));
  const RowSearch search{
      table.top(queries), table, all, whole_numbers(nodes), {one_each.part(0, queries + 1), all}};
  bench.run("best_rows", [&] { backend.best_rows(search, best, scratch); }, {table},
            {best.nodes, best.scores});

  // Each query steps from as many nodes as it has best rows.
  const auto multiples_of = [&](Index step) {
    std::vector<Index> offsets(queries + 1);
    for (Index i = 0; i <= queries; ++i) offsets[i] = i * step;
    return bench.given(offsets);
  };
  const View<Index> lists_of_top = multiples_of(top);
  const View<Node> starts{best.nodes.data, best.nodes.size()};
  const WalkStep step{{graph.offsets, graph.targets, whole_numbers(graph.targets.size)},
                      most_arcs,
                      true,
                      search.scales};
  const StepLists lists{{lists_of_top, starts, whole_numbers(starts.size)},
                        multiples_of(top * most_arcs),
                        total_reach,
                        nodes,
                        lists_of_top,
                        bench.zeros<Node>(starts.size),
                        bench.zeros<float>(starts.size)};
  bench.run("propagate", [&] { backend.propagate(step, lists, scratch); },
            {starts, lists.from.values}, {lists.to_nodes, lists.to_scores});

  const Matrix<float> products = bench.zeros(starts.size, 4);
  const RowPairs pairs{table, table, starts, all.part(0, starts.size)};
  bench.run("band_products", [&] { backend.band_products(pairs, products); }, {table}, {products});
}

void try_optimisers(Workbench& bench, Index nodes) {
  Backend& backend = bench.backend();
  const Matrix<float> values = bench.zeros(nodes, table_width);
  const Update update{values, bench.random(nodes, table_width)};
  const Moments moments{bench.random(nodes, table_width), bench.random(nodes, table_width, 1, 2)};
  bench.run("fill_uniform",
            [&] {
              backend.fill_uniform(values, 1, stream, {3, values.rows, 2});
            },
            {}, {values});
  bench.run("adam",
            [&] {
              backend.adam(update, moments, {0.1F, 0.5F, 3});
            },
            {values, update.gradient, moments.first, moments.second},
            {values, moments.first, moments.second});
  bench.run("sgd",
            [&] {
              backend.sgd(update, moments.first, {0.1F, 0.01F, 0.9F});
            },
            {values, update.gradient, moments.first}, {values, moments.first});
  const Matrix<float> state = bench.random(nodes, RowRms::state_floats, 1, 2);
  bench.run("row_rms",
            [&] {
              backend.row_rms(update, state, {0.1F, 0.9F});
            },
            {values, update.gradient, state}, {values, state});
  const Update away_from_zero{bench.random(nodes, table_width, 1, 2), update.gradient};
  bench.run("percent_delta", [&] { backend.percent_delta(away_from_zero, {0.1F}); },
            {away_from_zero.values, update.gradient}, {away_from_zero.values});
  bench.run("add", [&] { backend.add(update.gradient, values); }, {update.gradient, values},
            {values});
  bench.run("copy", [&] { backend.copy(update.gradient, values); }, {update.gradient}, {values});
}

}  // namespace edgestep
