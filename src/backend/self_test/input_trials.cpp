// The operations that make a network's input.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "backend/self_test/workbench.h"

namespace edgestep {
namespace {

constexpr Index table_rows = 50;

/// Each node has a float, and then a row of the table.
std::vector<std::byte> random_planes(Workbench& bench, Index nodes) {
  std::vector<std::byte> planes(nodes * 8);
  for (Index node = 0; node < nodes; ++node) {
    const auto value = static_cast<float>(bench.random_below(1000));
    const auto row = static_cast<std::int32_t>(bench.random_below(table_rows));
    std::memcpy(&planes[node * 4], &value, 4);
    std::memcpy(&planes[(nodes + node) * 4], &row, 4);
  }
  return planes;
}

}  // namespace

void try_input(Workbench& bench, Index nodes) {
  using Kind = InputColumn::Kind;
  Backend& backend = bench.backend();
  const Index graphs = std::max<Index>(2, nodes / 4096);
  const auto even_offsets = [&](Index total) {
    std::vector<Index> offsets(graphs + 1);
    for (Index i = 0; i <= graphs; ++i) offsets[i] = i * total / graphs;
    return bench.given(offsets);
  };
  const auto counting = [&](Index count) {
    std::vector<double> values(count);
    std::iota(values.begin(), values.end(), 1);
    return bench.given(values);
  };

  const Subsets subsets{
      {}, even_offsets(graphs).part(0, graphs), even_offsets(2 * nodes), even_offsets(nodes)};
  const View<Node> chosen = bench.zeros<Node>(nodes);
  const View<Index> draws = bench.zeros<Index>(graphs);
  bench.run("choose_nodes", [&] { backend.choose_nodes(subsets, chosen, draws); }, {},
            {chosen, draws});

  const InputColumn x{Kind::table, 4, 2, 0};
  const InputColumn y{Kind::table, 4, 2, 1};
  const Assembly assembly{
      bench.given(std::vector<InputColumn>{
          x, y, {Kind::float32, 0, 1, 0, 0, 0.1, -3}, {Kind::one_hot, 4, 1, 7}, x, y}),
      counting(2 * table_rows),
      bench.given(random_planes(bench, 2 * nodes)),
      2 * nodes,
      as_matrix(counting(graphs), graphs, 1),
      subsets.kept_offsets,
      chosen};
  const Matrix<float> features = bench.zeros(nodes, 4);
  const Matrix<float> points = bench.zeros(nodes, 2);
  bench.run("assemble", [&] { backend.assemble(assembly, features, points); }, {chosen},
            {features, points});

  const Moves moves{{},
                    subsets.graphs,
                    subsets.kept_offsets,
                    draws,
                    2,
                    true,
                    0.9,
                    1.1,
                    5,
                    1,
                    bench.given(std::vector<Index>{0, 1})};
  bench.run("move_points", [&] { backend.move_points(moves, points, features); }, {points},
            {points, features});
  const View<double> moments = counting(features.columns);
  bench.run("standardise", [&] { backend.standardise(moments, moments, features); }, {features},
            {features});
  bench.run("centre_graphs",
            [&] { backend.centre_graphs(subsets.kept_offsets, moments, features); }, {features},
            {features});

  const Offsets offsets{even_offsets(30 * nodes), subsets.kept_offsets};
  const View<Index> listed = bench.zeros<Index>(nodes + 1);
  bench.run("list_offsets", [&] { backend.list_offsets(offsets, listed); }, {}, {listed});
}

}  // namespace edgestep
