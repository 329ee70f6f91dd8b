#include "edge_conv/deployment/graph_predictor.h"

#include <fmt/format.h>
#include <tbb/task_arena.h>

#include <cmath>

#include "backend/device.h"
#include "base/text.h"
#include "edge_conv/network/edge_conv.h"

namespace edgestep {
namespace {

/// Throws InputError unless the values make a finite matrix of this shape. An input that the model
/// does not take must be empty.
template <class T>
void check_input(const char* name, std::span<const T> values, Index rows, Index columns,
                 bool is_taken) {
  const Index expected = is_taken ? rows * columns : 0;
  if (std::ssize(values) != expected) {
    throw InputError(
        fmt::format("`{}` has {}, but {}", name, count_of(std::ssize(values), "number"),
                    is_taken ? fmt::format("[{}, {}] would have {}", rows, columns, expected)
                             : "this model takes none"));
  }
  for (Index i = 0; i < expected; ++i) {
    if (std::isfinite(values[i])) continue;
    throw InputError(fmt::format("`{}` holds {} in row {}, column {}, but inputs must be finite",
                                 name, values[i], i / columns, i % columns));
  }
}

void add_edges(std::span<const std::int64_t> ends, GraphBatch& batch) {
  const Index edges = std::ssize(ends) / 2;
  const auto node_at = [&](const char* verb, Index first) {
    return [&, verb, first](Index edge) {
      const Index node = ends[first + edge];
      if (node >= 0 && node < batch.nodes()) return node;
      throw InputError(
          fmt::format("`edge_index`: edge {} {} at node {}, but the graph has {}, numbered from 0",
                      edge, verb, node, count_of(batch.nodes(), "node")));
    };
  };
  batch.edge_offsets.resize(1);
  const std::optional<Index> crowded = batch.add_edges(
      batch.nodes(), edges, most_neighbours, node_at("starts", 0), node_at("ends", edges));
  if (!crowded) return;
  throw InputError(fmt::format("`edge_index`: node {} has over {} incoming edges, the most allowed",
                               *crowded, most_neighbours));
}

/// Makes a batch of the one graph, as InputMapping::of_floats() describes it. Returns the number of
/// coordinates that the graph brings of its own.
Index fill_batch(const TrainedModel& model, const GraphInput& graph, GraphBatch& batch) {
  const Architecture& architecture = model.architecture;
  const Index nodes = std::ssize(graph.features) / architecture.features;
  const Index coordinates =
      std::max<Index>(1, std::ssize(graph.coordinates) / std::max<Index>(1, nodes));
  check_input("features", graph.features, nodes, architecture.features, true);
  check_input("coordinates", graph.coordinates, nodes, coordinates, model.has_own_coordinates());
  check_input("edge_index", graph.edge_index, 2, std::ssize(graph.edge_index) / 2,
              model.has_own_edges());
  check_input("graph_features", graph.graph_features, 1, architecture.graph_features,
              architecture.graph_features > 0);

  batch.graphs = {0};
  batch.graph_offsets = {0, nodes};
  batch.bytes.resize(graph.features.size_bytes() + graph.coordinates.size_bytes());
  std::ranges::copy(as_bytes(graph.coordinates),
                    std::ranges::copy(as_bytes(graph.features), batch.bytes.begin()).out);
  batch.graph_features.assign(graph.graph_features.begin(), graph.graph_features.end());
  if (model.has_own_edges()) add_edges(graph.edge_index, batch);
  return model.has_own_coordinates() ? coordinates : 0;
}

}  // namespace

struct GraphPredictor::Workspace {
  /// Plans the network again if it has no room for the batch.
  void fit(const TrainedModel& model, Index own_coordinates) {
    const Index nodes = batch.nodes();
    const Index edges = std::ssize(batch.sources);
    const Index coordinates = own_coordinates + std::ssize(model.coordinate_columns);
    if (network && nodes <= capacity.nodes && edges <= capacity.edges &&
        coordinates == mapping.coordinate_count())
      return;
    network.reset();
    Architecture architecture = model.architecture;
    architecture.wiring.coordinates = coordinates;
    capacity.nodes = std::max(capacity.nodes, nodes + nodes / 4 + 1);
    capacity.edges =
        std::max({capacity.edges, edges * 5 / 4, capacity.nodes * architecture.wiring.k});
    mapping = InputMapping::of_floats(architecture.features, own_coordinates,
                                      architecture.graph_features);
    for (const Index column : model.coordinate_columns)
      mapping.columns.push_back(mapping.columns[column]);
    MemoryPlan plan;
    input.emplace(*backend, plan, mapping, capacity);
    auto planned = std::make_unique<EdgeConv>(
        *backend, plan, architecture, capacity, false,
        Tiling{.rows = backend->grain().tile_rows.enough, .spreads_rows = true});
    plan.allocate(*backend);
    input->start(model.standardisation);
    planned->start();
    network = std::move(planned);
  }

  tbb::task_arena one_thread{1};
  std::unique_ptr<Backend> backend = make_cpu_backend();
  std::vector<float> parameters;
  BatchShape capacity{1};
  InputMapping mapping;
  std::optional<DeviceInput> input;
  std::unique_ptr<EdgeConv> network;
  GraphBatch batch;
};

GraphPredictor::GraphPredictor(const StoredModel& stored) : model_(stored) {}

GraphPredictor::~GraphPredictor() = default;

std::unique_ptr<GraphPredictor::Workspace> GraphPredictor::take_workspace() const {
  std::unique_ptr<Workspace> workspace;
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) {
    workspace = std::make_unique<Workspace>();
    workspace->parameters = model_.parameters;
  } else {
    workspace = std::move(idle_.back());
    idle_.pop_back();
  }
  return workspace;
}

std::vector<float> GraphPredictor::predict(const GraphInput& graph) const {
  std::unique_ptr<Workspace> workspace = take_workspace();
  const Index own_coordinates = fill_batch(model_, graph, workspace->batch);
  Matrix<const float> outputs;
  workspace->one_thread.execute([&] {
    workspace->fit(model_, own_coordinates);
    const NetworkInput input = workspace->input.value().load(workspace->batch);
    outputs = workspace->network->forward(input, view_of(workspace->parameters)).head;
  });
  const bool is_of_graph = model_.outputs.level() == Level::graph;
  const Index width = model_.outputs.prediction_width();
  std::vector<float> predictions(outputs.rows * width);
  for (Index row = 0; row < outputs.rows; ++row) {
    model_.criteria->predict({.values = {outputs.row(row), outputs.columns},
                              .nodes = is_of_graph ? workspace->batch.nodes() : 0},
                             &predictions[row * width]);
  }
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(workspace));
  if (!std::ranges::all_of(predictions, [](float value) { return std::isfinite(value); }))
    throw Error("the prediction overflowed; check that the features are scaled as in training");
  return predictions;
}

}  // namespace edgestep
