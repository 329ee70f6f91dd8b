#include "onnx_edges.h"

#include <cmath>

namespace edgestep {

const char* reduction_for(Pooling kind) {
  return kind == Pooling::max   ? "ReduceMax"
         : kind == Pooling::min ? "ReduceMin"
         : kind == Pooling::sum ? "ReduceSum"
                                : "ReduceMean";
}

OnnxEdges::OnnxEdges(OnnxGraph& graph, const Wiring& wiring, Name nodes, const Name& edges_input)
    : graph_(graph), wiring_(wiring), nodes_(std::move(nodes)) {
  if (wiring.k == 0) {
    const Name ends = graph.input(edges_input, onnx::TensorProto::INT64, {2, "edges"});
    sources_ = graph.apply("Gather", {ends, graph.integer(0)});
    targets_ = graph.apply("Gather", {ends, graph.integer(1)});
    const Name shape = graph.apply("Shape", {graph.unsqueeze(targets_, 1)});
    degrees_ = scatter(graph.apply("Expand", {graph.scalar(1), shape}), 1, 0, "add");
    has_edges_ = graph.apply("Greater", {degrees_, graph.scalar(0)});
    return;
  }
  const Name others = graph.apply("Sub", {nodes_, graph.integers({wiring.with_self ? 0 : 1})});
  degrees_ = graph.apply("Clip", {others, graph.integer(0), graph.integer(wiring.k)});
  has_edges_ = graph.apply("Greater", {degrees_, graph.integer(0)});
  const Name numbers = graph.apply("Range", {graph.integer(0), nodes_, graph.integer(1)});
  is_self_ = graph.apply("Equal", {graph.unsqueeze(numbers, 1), numbers});
}

// A few coordinates are subtracted, and many are multiplied, as edgestep itself does.
OnnxEdges::Name OnnxEdges::squared_distances(const Name& points, Index width) const {
  OnnxGraph& graph = graph_;
  const auto between_all = [&](const char* kind, const Name& column) {
    return graph.apply(kind, {column, graph.apply("Transpose", {column})});
  };
  if (width == 0) {
    const Name steps = graph.apply("Sub", {graph.unsqueeze(points, 1), points});
    return graph.apply("ReduceSumSquare", {steps, graph.integers({2})}, {{"keepdims", 0}});
  }
  if (width > most_exact_coordinates) {
    const Name mean = graph.apply("ReduceMean", {points, graph.integers({0})});
    const Name centred = graph.apply("Sub", {points, mean});
    const Name squares = graph.apply("ReduceSumSquare", {centred, graph.integers({1})});
    return graph.apply("Gemm", {centred, centred, between_all("Add", squares)},
                       {{"alpha", -2.0F}, {"transB", 1}});
  }
  Name sum;
  for (Index column = 0; column < width; ++column) {
    const Name steps = between_all("Sub", graph.columns(points, {column}));
    const Name squares = graph.apply("Mul", {steps, steps});
    sum = column == 0 ? squares : graph.apply("Add", {sum, squares});
  }
  return sum;
}

void OnnxEdges::find_nearest(const Name& points, Index width) {
  const Name own = graph_.scalar(wiring_.with_self ? -INFINITY : INFINITY);
  const Name distances = graph_.apply("Where", {is_self_, own, squared_distances(points, width)});
  sources_ = graph_.apply("TopK", {distances, degrees_}, {{"largest", 0}}, 2);
}

OnnxEdges::Name OnnxEdges::at_sources(const Name& rows, Index width) const {
  OnnxGraph& graph = graph_;
  if (!wiring_.pads) return graph.apply("Gather", {rows, sources_});
  const Name zeros = graph.constant({{1, width}, std::vector<float>(width)});
  const Name lacking = graph.apply("Sub", {graph.integers({wiring_.k}), degrees_});
  const Name shape = graph.apply("Concat", {graph.unsqueeze(nodes_, 0), lacking}, {{"axis", 0}});
  return graph.apply("Gather",
                     {graph.apply("Concat", {rows, zeros}, {{"axis", 0}}),
                      graph.side_by_side({sources_, graph.apply("Expand", {nodes_, shape})})});
}

OnnxEdges::Name OnnxEdges::homophily(const Name& rows, Index width) const {
  OnnxGraph& graph = graph_;
  constexpr auto type = onnx::TensorProto::FLOAT;
  const Name are_equal =
      graph.apply("Equal", {graph.apply("Gather", {rows, sources_}), at_centres(rows)});
  const Name by_edge =
      graph.apply("Reshape", {graph.cast(are_equal, type), graph.integers({-1, width})});
  const Name edges = graph.cast(graph.apply("Size", {sources_}), type);
  return graph.apply("Div", {graph.apply("ReduceSum", {by_edge, graph.integers({0})}),
                             graph.apply("Max", {edges, graph.scalar(1)})});
}

OnnxEdges::Name OnnxEdges::at_centres(const Name& rows) const {
  return wiring_.k > 0 ? graph_.unsqueeze(rows, 1) : graph_.apply("Gather", {rows, targets_});
}

OnnxEdges::Name OnnxEdges::scatter(const Name& rows, Index width, float start,
                                   const char* reduction) const {
  OnnxGraph& graph = graph_;
  const Name shape =
      graph.apply("Concat", {graph.unsqueeze(nodes_, 0), graph.integers({width})}, {{"axis", 0}});
  const Name places =
      graph.apply("Expand", {graph.unsqueeze(targets_, 1), graph.integers({1, width})});
  return graph.apply("ScatterElements",
                     {graph.apply("Expand", {graph.scalar(start), shape}), places, rows},
                     {{"reduction", reduction}});
}

OnnxEdges::Name OnnxEdges::aggregate(const Name& messages, Pooling kind, Index width) const {
  if (wiring_.k > 0)
    return graph_.apply(reduction_for(kind), {messages, graph_.integers({1})}, {{"keepdims", 0}});
  if (kind == Pooling::max) return scatter(messages, width, -INFINITY, "max");
  if (kind == Pooling::min) return scatter(messages, width, INFINITY, "min");
  const Name sums = scatter(messages, width, 0, "add");
  return kind == Pooling::sum ? sums : graph_.apply("Div", {sums, degrees_});
}

OnnxEdges::Name OnnxEdges::zero_without_edges(const Name& rows) const {
  return wiring_.pads ? rows : graph_.apply("Where", {has_edges_, rows, graph_.scalar(0)});
}

}  // namespace edgestep
