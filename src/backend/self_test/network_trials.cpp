// The operations of EdgeConv.
#include <algorithm>
#include <numeric>

#include "backend/self_test/workbench.h"

namespace edgestep {
namespace {

constexpr Index width = 64;
constexpr Index k = 30;
constexpr Index largest_graph = 4096;
constexpr Activation activation{Activation::Kind::tanh};

Neighbours blank_neighbours(Workbench& bench, Index graphs, Index nodes, Index degree = k) {
  std::vector<Index> graph_offsets(graphs + 1);
  std::vector<Index> offsets(nodes + 1);
  for (Index i = 0; i <= graphs; ++i) graph_offsets[i] = i * nodes / graphs;
  for (Index i = 0; i <= nodes; ++i) offsets[i] = i * degree;
  return {bench.given(graph_offsets),
          bench.given(offsets),
          bench.zeros<Node>(nodes * degree),
          bench.zeros<Node>(nodes),
          false,
          divide_up(nodes, graphs),
          degree};
}

Neighbours try_knn(Workbench& bench, Index nodes) {
  Backend& backend = bench.backend();
  const Index graphs = std::max<Index>(2, nodes / largest_graph);
  const Neighbours neighbours = blank_neighbours(bench, graphs, nodes);
  const Matrix<float> points = bench.random(nodes, 3);
  const Scratch scratch = bench.scratch(backend.knn_scratch_bytes({graphs, nodes, nodes * k}, 3));
  bench.run("knn", [&] { backend.knn(points, neighbours, scratch); }, {points},
            {neighbours.sources});
  return neighbours;
}

/// Pads each list by two places, and compares the neighbours in features that have few values.
void try_padding(Workbench& bench, const Neighbours& unpadded) {
  Backend& backend = bench.backend();
  const Index nodes = unpadded.nodes();
  Neighbours neighbours = blank_neighbours(bench, unpadded.graphs(), nodes, k + 2);
  neighbours.unpadded_offsets = unpadded.offsets;
  bench.run("pad_neighbours", [&] { backend.pad_neighbours(unpadded.sources, neighbours); },
            {unpadded.sources}, {neighbours.sources});

  std::vector<float> values(3 * nodes);
  for (float& value : values) value = static_cast<float>(bench.random_below(4));
  const Homophily homophily{as_matrix(bench.given(values), nodes, 3),
                            bench.given(std::vector<Index>{2, 0}), bench.zeros(nodes, 2)};
  bench.run("homophily", [&] { backend.homophily(neighbours, homophily); },
            {neighbours.sources, homophily.features}, {homophily.out});
}

/// Each point is whole and has its opposite beside it, so the distances are exact on every device.
void try_knn_by_product(Workbench& bench, Index nodes) {
  constexpr Index coordinates = 24;
  Backend& backend = bench.backend();
  const Index size = std::min<Index>(nodes / 2 * 2, 1024);
  const Index graphs = nodes / size;
  nodes = graphs * size;
  std::vector<float> values(nodes * coordinates);
  for (Index i = 0; i < std::ssize(values); ++i)
    values[i] = i / coordinates % 2 == 0 ? static_cast<float>(bench.random_below(19) - 9)
                                         : -values[i - coordinates];
  const Matrix<float> points = as_matrix(bench.given(values), nodes, coordinates);
  const Neighbours neighbours = blank_neighbours(bench, graphs, nodes);
  const Scratch scratch =
      bench.scratch(backend.knn_scratch_bytes({graphs, nodes, nodes * k}, coordinates));
  bench.run("knn by product", [&] { backend.knn(points, neighbours, scratch); }, {points},
            {neighbours.sources});
}

/// Tries the operations in the device's own precision. The operands are exact in it, so the sums
/// agree as in float32.
void try_precision(Workbench& bench, Index nodes, Scratch scratch) {
  Backend& backend = bench.backend();
  const Matrix<float> given = bench.random(nodes + width, width);
  const Matrix<Bfloat16> rounded = bench.zeros<Bfloat16>(given.rows, width);
  bench.run("copy to bfloat16", [&] { backend.copy(given, rounded); }, {given}, {rounded});
  backend.copy(rounded, given);

  ConstMixed operands = backend.precision() == Precision::bfloat16 ? ConstMixed(rounded) : given;
  operands.precision = backend.precision();
  const Product product{operands.top(nodes), operands.with_rows({nodes, width}), false, true};
  const Matrix<float> out = bench.zeros(nodes, width);
  bench.run(std::string("gemm in ") + name_of(backend.precision()),
            [&] { backend.gemm(product, out, scratch); }, {rounded}, {out});

  const Matrix<float> of_weights = bench.zeros(width, width);
  bench.run(std::string("transposed gemm in ") + name_of(backend.precision()),
            [&] {
              backend.gemm({product.a, product.a, true}, of_weights, scratch);
            },
            {rounded}, {of_weights});
}

/// Tries the operations of a batch norm, and returns its coefficients for both passes.
Coefficients try_norms(Workbench& bench, Index nodes, Scratch scratch) {
  Backend& backend = bench.backend();
  const Matrix<float> z = bench.random(nodes, width, 0, 2);
  const Matrix<float> out = bench.zeros(nodes, width);
  const Matrix<float> gradient = bench.random(nodes, width);
  const Matrix<double> sums = bench.zeros<double>(2, width);
  const Matrix<double> partial =
      as_matrix(bench.given(std::vector<double>(2 * width, 0.5)), 2, width);
  const Matrix<float> rows = bench.zeros(Coefficients::count, width);
  const Coefficients of(rows);
  const NormState norm{NormState::Statistics::batch,
                       nodes,
                       bench.random(1, width),
                       bench.random(2, width),
                       bench.random(2, width),
                       sums,
                       of};
  const NormGradients gradients{bench.zeros(1, width), bench.zeros(2, width)};
  bench.run("add_products", [&] { backend.add_products(z, z, sums, scratch); }, {z}, {sums});
  bench.run("fit_norm", [&] { backend.fit_norm(norm); }, {sums}, {rows, norm.running});
  bench.run("differentiate_norm", [&] { backend.differentiate_norm(norm, gradients); }, {sums},
            {rows, gradients.affine});
  bench.run("add_sums", [&] { backend.add_sums(partial, sums); }, {partial}, {sums});
  const Normalised output{z, of, activation};
  bench.run("normalise", [&] { backend.normalise(output, out, false); }, {z}, {out});
  bench.run("add_gradient_sums",
            [&] { backend.add_gradient_sums(output, {gradient}, partial, scratch); }, {z, gradient},
            {partial});
  bench.run("normalise_backward", [&] { backend.normalise_backward(output, {gradient}, gradient); },
            {z, gradient}, {gradient});
  bench.run("activation_backward", [&] { backend.activation_backward(activation, out, gradient); },
            {out, gradient}, {gradient});
  return of;
}

void try_messages(Workbench& bench, const Neighbours& neighbours, Scratch scratch) {
  Backend& backend = bench.backend();
  const Index nodes = neighbours.nodes();
  const View<std::byte> reversed =
      bench.zeros<std::byte>(backend.reversed_bytes({neighbours.graphs(), nodes, nodes * k}));
  // Each device reverses edges in its own way, so only the results of the operations that use them
  // are compared.
  bench.run("reverse", [&] { backend.reverse(neighbours, reversed, scratch); },
            {neighbours.sources}, {});

  const Messages messages{bench.random(nodes, width), bench.random(nodes, width),
                          bench.random(2, width)};
  const Matrix<float> largest = bench.zeros(nodes, width);
  const Maxima maxima{activation, largest,
                      bench.zeros<Winner>(nodes, backend.winner_columns(width))};
  const Matrix<float> gradient = bench.random(nodes, width);
  const MessageGradients out{bench.zeros(nodes, width), bench.zeros(nodes, width)};
  // The winners are not compared, since each device encodes them in its own way.
  bench.run("gather_max", [&] { backend.gather_max(neighbours, messages, maxima, scratch); },
            {neighbours.sources, messages.own, messages.relative}, {largest});
  bench.run("scatter_max",
            [&] {
              backend.scatter_max(neighbours, reversed, maxima, gradient, {out.own, out.relative},
                                  scratch);
            },
            {neighbours.sources, largest, maxima.winners, gradient}, {out.own, out.relative});

  const Matrix<double> sums = bench.zeros<double>(2, width);
  bench.run("add_message_moments",
            [&] { backend.add_message_moments(neighbours, messages, sums, scratch); },
            {neighbours.sources, messages.own, messages.relative}, {sums});
  const Coefficients of = try_norms(bench, nodes, scratch);
  bench.run(
      "message_norm_backward",
      [&] { backend.message_norm_backward(neighbours, reversed, messages, of, out, scratch); },
      {neighbours.sources, messages.own, messages.relative, out.own, out.relative},
      {out.own, out.relative});

  const Index centres = std::min<Index>(nodes / 8, 1024);
  const EdgeTile tile{7, {0, centres}, {0, std::min(nodes, 2 * largest_graph)}};
  const Matrix<float> edges = bench.zeros(centres * k - 10, width);
  bench.run("expand", [&] { backend.expand(neighbours, tile, messages, activation, edges); }, {},
            {edges});
  bench.run("collect",
            [&] {
              backend.collect(neighbours, reversed, tile, {activation, edges, edges}, out);
            },
            {edges}, {out.own.top(centres), out.relative.top(tile.sources.count)});
}

void try_readout(Workbench& bench, const Neighbours& neighbours, Scratch scratch) {
  Backend& backend = bench.backend();
  const Index graphs = neighbours.graphs();
  const Matrix<float> rows = bench.random(neighbours.nodes(), width);
  const Matrix<float> pooled = bench.zeros(graphs, width);
  const Pool pool{Pooling::max, neighbours.graph_offsets, bench.zeros<Node>(graphs, width)};
  const Product product{rows, bench.random(width, width), false, true};
  const Matrix<float> out = bench.zeros(rows.rows, width);
  bench.run("gemm", [&] { backend.gemm(product, out, scratch); }, {rows}, {out});
  bench.run("sum_rows", [&] { backend.sum_rows(rows, pooled.data, scratch); }, {rows}, {pooled});
  bench.run("pool", [&] { backend.pool(pool, {rows}, pooled); }, {rows}, {pooled, pool.winners});
  bench.run("pool_backward", [&] { backend.pool_backward(pool, pooled, out, false); }, {pooled},
            {out});

  const Dropout dropout{0.5F, {}, 1, neighbours.graph_offsets};
  bench.run("dropout", [&] { backend.dropout(dropout, pooled); }, {pooled}, {pooled});
}

void try_task_losses(Workbench& bench, Index rows) {
  constexpr Index outputs = 5;
  Backend& backend = bench.backend();
  const auto positive = [&](Index count) {
    return View<const float>{bench.random(1, count, 1, 2).data, count};
  };
  const LossRows given{bench.random(rows, outputs), bench.random(rows, outputs, -1, outputs),
                       positive(rows)};
  const Matrix<float> gradient = bench.zeros(rows, outputs);
  const Matrix<float> terms = bench.zeros(rows, LossRows::terms);
  const CrossEntropy entropy{given, positive(outputs), 0.1F};
  bench.run("cross_entropy", [&] { backend.cross_entropy(entropy, gradient, terms); },
            {given.outputs}, {gradient, terms});
  const RegressionLoss regression{given, RegressionLoss::Kind::log_cosh,
                                  TargetScales(positive(TargetScales::count * outputs))};
  bench.run("regression_loss", [&] { backend.regression_loss(regression, gradient, terms); },
            {given.outputs, given.targets}, {gradient, terms});

  const View<double> sums = bench.zeros<double>(LossRows::terms);
  const View<double> totals = bench.zeros<double>(LossRows::terms);
  const View<float> flat{gradient.data, gradient.size()};
  bench.run("add_terms", [&] { backend.add_terms(terms, sums); }, {terms}, {sums});
  bench.run("average_step", [&] { backend.average_step(sums, flat, totals); }, {flat},
            {flat, totals});
}

}  // namespace

void try_neighbours(Workbench& bench, Index nodes) {
  try_input(bench, nodes);
  try_knn(bench, nodes);
  try_knn_by_product(bench, nodes);
}

void try_layers(Workbench& bench, Index nodes) {
  try_task_losses(bench, nodes);
  Backend& backend = bench.backend();
  try_input(bench, nodes);
  const Neighbours neighbours = try_knn(bench, nodes);
  const BatchShape shape{neighbours.graphs(), nodes, nodes * k};
  const Scratch scratch = bench.scratch(
      std::max({backend.reverse_scratch_bytes(shape),
                backend.gather_max_scratch_bytes(shape, width, Precision::float32),
                backend.message_norm_scratch_bytes(shape, width),
                backend.gemm_scratch_bytes(nodes, width, width),
                backend.gemm_scratch_bytes(width, width, nodes),
                backend.sum_rows_scratch_bytes(width), Backend::sums_scratch_bytes(width)}));
  try_padding(bench, neighbours);
  try_messages(bench, neighbours, scratch);
  try_readout(bench, neighbours, scratch);
  try_knn_by_product(bench, nodes);
  if (backend.precision() != Precision::float32) try_precision(bench, nodes, scratch);
}

}  // namespace edgestep
