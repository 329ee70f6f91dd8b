#include "embedding/model/device_graph.h"

namespace edgestep {
namespace {

/// The edge list is needed only to build the CSR, so it borrows scratch memory.
struct EdgeList {
  EdgeList(Scratch& scratch, const Graph& graph)
      : edges(scratch.take<Edge>(std::ssize(graph.edges))),
        weights(scratch.take<float>(std::ssize(graph.weights))) {}

  View<Edge> edges;
  View<float> weights;
};

}  // namespace

DeviceGraph::DeviceGraph(Backend& backend, MemoryPlan& plan, const Graph& graph, Use use)
    : backend_(backend),
      graph_(graph),
      offsets_(plan.reserve<Index>("graph", graph.nodes + 1)),
      targets_(plan.reserve<Node>("graph", graph.arcs())),
      side_of_node_(plan.reserve<std::uint8_t>("graph", std::ssize(graph.sides))),
      nodes_by_side_(plan.reserve<Node>("graph", std::ssize(graph.sides))),
      scratch_(plan.reserve_scratch(
          Scratch::bytes_for<EdgeList>(graph) +
          backend.build_csr_scratch_bytes(std::ssize(graph.edges), graph.directed))) {
  const Index arcs = targets_.view().size;
  if (use == Use::powers) {
    probabilities_ = plan.reserve<float>("graph", arcs);
  } else if (!graph.weights.empty()) {
    thresholds_ = plan.reserve<std::uint32_t>("graph", arcs);
  }
}

void DeviceGraph::start() {
  Scratch scratch = scratch_.get();
  const EdgeList list(scratch, graph_);
  backend_.upload(graph_.edges.data(), list.edges);
  backend_.upload(graph_.weights.data(), list.weights);
  backend_.build_csr({list.edges, list.weights, graph_.directed}, csr(), scratch);

  std::vector<Node> by_side = graph_.side(0);
  first_side_size_ = std::ssize(by_side);
  const std::vector<Node> second_side = graph_.side(1);
  by_side.insert(by_side.end(), second_side.begin(), second_side.end());
  backend_.upload(graph_.sides.data(), side_of_node_.view());
  backend_.upload(by_side.data(), nodes_by_side_.view());
}

}  // namespace edgestep
