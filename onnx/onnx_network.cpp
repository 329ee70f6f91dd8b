// The forward pass of a network's maps in ONNX's standard operators. Each batch norm is
// folded into the linear map before it.
#include <cmath>
#include <numeric>
#include <span>

#include "edge_conv/deployment/trained_model.h"
#include "onnx_edges.h"
#include "onnx_inputs.h"
#include "ops/edge_conv/norm_operations.h"

namespace edgestep {
namespace {

using Name = OnnxGraph::Name;

/// x · weight + bias
struct AffineMap {
  Tensor weight;            ///< [inputs, outputs]
  std::vector<float> bias;  ///< empty for none
};

/// x · scale + shift, for each channel.
struct ChannelMap {
  std::vector<float> scale;
  std::vector<float> shift;
};

class NetworkWriter {
 public:
  NetworkWriter(const TrainedModel& model, const RawProgram* program)
      : model_(model),
        architecture_(model.architecture),
        maps_(lower_to_maps(architecture_)),
        inputs_(graph_, model, program),
        nodes_(
            graph_.apply("Gather", {graph_.apply("Shape", {inputs_.features}), graph_.integer(0)})),
        edges_(graph_, architecture_.wiring, nodes_, inputs_.edges_input) {}

  std::string write() {
    if (model_.has_own_coordinates()) {
      edges_.find_nearest(inputs_.coordinates, 0);
    } else if (!model_.has_own_edges()) {
      edges_.find_nearest(graph_.columns(inputs_.features, model_.coordinate_columns),
                          std::ssize(model_.coordinate_columns));
    }
    Name rows = standardise(inputs_.features, 0, architecture_.features);
    if (const std::vector<double>& shares = model_.standardisation.centring; !shares.empty()) {
      const Name means = graph_.apply("ReduceMean", {rows, graph_.integers({0})});
      rows = graph_.apply(
          "Sub", {rows, graph_.apply("Mul", {means, vector({shares.begin(), shares.end()})})});
    }
    if (const std::vector<Index>& chosen = maps_.homophily; !chosen.empty())
      rows = beside_each(rows, edges_.homophily(graph_.columns(rows, chosen), std::ssize(chosen)));
    if (const auto norm = batch_norm(maps_.input_norm))
      rows = add(graph_.apply("Mul", {rows, vector(norm->scale)}), norm->shift);
    rows = readout(layers(rows));
    write_outputs(apply(maps_.head.output, apply(maps_.head.hidden, rows)));
    inputs_.add_kept_nodes(architecture_.level);
    graph_.describe("output_names", json_list(model_.prediction_names));
    return graph_.serialise();
  }

 private:
  Name vector(const std::vector<float>& values) {
    return graph_.constant({{std::ssize(values)}, values});
  }
  Name add(const Name& rows, const std::vector<float>& bias) {
    return bias.empty() ? rows : graph_.apply("Add", {rows, vector(bias)});
  }
  Name apply(const AffineMap& map, const Name& rows) {
    return add(graph_.apply("MatMul", {rows, graph_.constant(map.weight)}), map.bias);
  }
  Name apply(const LinearMap& map, const Name& rows) {
    return activate(apply(fold(map), rows), map.activation);
  }
  Name apply(std::span<const LinearMap> maps, Name rows) {
    for (const LinearMap& map : maps) rows = apply(map, rows);
    return rows;
  }

  Name activate(const Name& rows, Activation activation) {
    using Kind = Activation::Kind;
    if (activation.kind == Kind::none) return rows;
    if (activation.kind == Kind::leaky_relu)
      return graph_.apply("LeakyRelu", {rows}, {{"alpha", activation.negative_slope}});
    return graph_.apply(activation.kind == Kind::tanh ? "Tanh" : "Relu", {rows});
  }

  /// Standardises in doubles, so that values far from zero keep their digits.
  Name standardise(const Name& rows, Index first, Index count) {
    const std::vector<double>& mean = model_.standardisation.mean;
    const std::vector<double>& deviation = model_.standardisation.deviation;
    if (mean.empty()) return rows;
    const Name centred = graph_.apply("Sub", {graph_.cast(rows, onnx::TensorProto::DOUBLE),
                                              graph_.doubles(view_of(mean).part(first, count))});
    return graph_.cast(
        graph_.apply("Div", {centred, graph_.doubles(view_of(deviation).part(first, count))}),
        onnx::TensorProto::FLOAT);
  }

  std::optional<ChannelMap> batch_norm(const std::optional<std::string>& name) const {
    if (!name) return std::nullopt;
    const auto values = [&](const char* part) -> const std::vector<float>& {
      return model_.weights.at(*name + part).values;
    };
    ChannelMap map{values(".weight"), values(".bias")};
    for (std::size_t i = 0; i < map.scale.size(); ++i) {
      const double scale = map.scale[i] / std::sqrt(values(".running_var")[i] + NormState::epsilon);
      map.scale[i] = static_cast<float>(scale);
      map.shift[i] = static_cast<float>(map.shift[i] - scale * values(".running_mean")[i]);
    }
    return map;
  }

  /// Folds a map's batch norm into its weights. The norm's shift can be left to another map.
  AffineMap fold(const LinearMap& linear, bool shifts = true) const {
    const Tensor& stored = model_.weights.at(linear.name + ".weight");
    const Index outputs = stored.shape[0];
    const Index inputs = stored.shape[1];
    const std::optional<ChannelMap> norm = batch_norm(linear.norm);
    AffineMap map{{{inputs, outputs}, stored.values}};
    if (linear.has_bias) map.bias = model_.weights.at(linear.name + ".bias").values;
    if (norm) map.bias.resize(outputs);
    for (Index output = 0; output < outputs; ++output) {
      const float scale = norm ? norm->scale[output] : 1;
      for (Index input = 0; input < inputs; ++input)
        map.weight.values[input * outputs + output] =
            scale * stored.values[output * inputs + input];
      if (norm) map.bias[output] = scale * map.bias[output] + (shifts ? norm->shift[output] : 0);
    }
    return map;
  }

  /// A layer's first map gives the sum of a map of the centre and a map of the source, so both are
  /// applied to nodes and not to edges.
  std::pair<AffineMap, AffineMap> first_map(const LayerMaps& layer) const {
    AffineMap centre = fold(layer.edge_network.front());
    AffineMap source;
    if (layer.theta) {
      LinearMap theta = layer.edge_network.front();
      theta.name = *layer.theta;
      source = fold(theta, false);
      for (float& value : source.weight.values) value = -value;
      for (std::size_t i = 0; i < source.bias.size(); ++i) centre.bias[i] += source.bias[i];
      source.bias.clear();
    } else {
      std::vector<float>& both = centre.weight.values;
      centre.weight.shape[0] /= 2;
      source.weight = {centre.weight.shape, {both.begin() + std::ssize(both) / 2, both.end()}};
      both.resize(both.size() / 2);
    }
    for (std::size_t i = 0; i < source.weight.values.size(); ++i)
      centre.weight.values[i] -= source.weight.values[i];
    return {centre, source};
  }

  Name layer(const LayerMaps& maps, const Name& input) {
    const auto [centre_map, source_map] = first_map(maps);
    const Activation first_activation = maps.edge_network.front().activation;
    const Name centres = apply(centre_map, input);
    Name rows = edges_.at_sources(apply(source_map, input), source_map.weight.shape[1]);
    if (maps.is_gather()) {
      // A maximum commutes with every activation.
      rows = graph_.apply("Add", {centres, edges_.aggregate(rows, Pooling::max, maps.width())});
      rows = activate(rows, first_activation);
    } else {
      rows = activate(graph_.apply("Add", {edges_.at_centres(centres), rows}), first_activation);
      rows = apply(std::span(maps.edge_network).subspan(1), rows);
      rows = edges_.aggregate(rows, maps.aggregation, maps.width());
    }
    rows = edges_.zero_without_edges(rows);
    if (maps.shortcut) rows = graph_.apply("Add", {rows, apply(*maps.shortcut, input)});
    return activate(rows, maps.activation);
  }

  Name layers(Name rows) {
    std::vector<Name> outputs;
    if (maps_.concatenates_input) outputs.push_back(rows);
    Index width = architecture_.features + std::ssize(maps_.homophily);
    for (const LayerMaps& maps : maps_.layers) {
      if (const auto& channels = maps.neighbour_channels) {
        edges_.find_nearest(channels->empty() ? rows : graph_.columns(rows, *channels),
                            channels->empty() ? width : std::ssize(*channels));
      }
      outputs.push_back(rows = layer(maps, rows));
      width = maps.width();
    }
    return maps_.concatenates ? graph_.side_by_side(outputs) : rows;
  }

  /// Puts the graph's one row beside each node's.
  Name beside_each(const Name& rows, const Name& of_graph) {
    const Name repeats =
        graph_.apply("Concat", {graph_.unsqueeze(nodes_, 0), graph_.integers({1})}, {{"axis", 0}});
    return graph_.side_by_side({rows, graph_.apply("Tile", {of_graph, repeats})});
  }

  Name readout(const Name& of_layers) {
    Name rows = apply(maps_.node_network, of_layers);
    std::vector<Name> parts;
    for (const Pooling kind : maps_.poolings) {
      const Name pooled = graph_.apply(reduction_for(kind), {rows, graph_.integers({0})});
      const Name has_nodes = graph_.apply("Greater", {nodes_, graph_.integer(0)});
      parts.push_back(graph_.apply("Where", {has_nodes, pooled, graph_.scalar(0)}));
    }
    if (const Index count = architecture_.graph_features; count > 0)
      parts.push_back(standardise(inputs_.graph_features, architecture_.features, count));
    if (architecture_.level == Level::graph) return graph_.side_by_side(parts);
    if (parts.empty()) return rows;
    return beside_each(maps_.node_network_only_pools ? of_layers : rows,
                       graph_.side_by_side(parts));
  }

  void write_output(const Output& output, const Name& rows) {
    const auto give = [&](const char* name, const Name& value) {
      inputs_.add_output(output.prefixed(name), value, output.level, {output.width()});
    };
    if (output.has_classes()) return give("probabilities", graph_.apply("Softmax", {rows}));
    if (output.kind() == OutputKind::binary)
      return give("probabilities", graph_.apply("Sigmoid", {rows}));
    if (output.kind() == OutputKind::numbers) return give("outputs", rows);
    const Name length = graph_.apply("ReduceL2", {rows, graph_.integers({1})});
    give("outputs",
         graph_.apply("Div", {rows, graph_.apply("Max", {length, graph_.scalar(1e-30F)})}));
    if (!output.loss->has_kappa) return;
    inputs_.add_output(output.prefixed("kappa"),
                       graph_.apply("Squeeze", {length, graph_.integers({1})}), output.level, {});
  }

  void write_outputs(Name rows) {
    if (!model_.bias_per_node.empty()) {
      const Name nodes = graph_.cast(nodes_, onnx::TensorProto::FLOAT);
      rows =
          graph_.apply("Add", {rows, graph_.apply("Mul", {nodes, vector(model_.bias_per_node)})});
    }
    const Outputs& outputs = model_.outputs;
    for (Index i = 0; i < outputs.size(); ++i) {
      std::vector<Index> own(outputs.list[i].width());
      std::iota(own.begin(), own.end(), outputs.head_columns(i).first);
      write_output(outputs.list[i], outputs.size() == 1 ? rows : graph_.columns(rows, own));
    }
  }

  const TrainedModel& model_;
  const Architecture& architecture_;
  NetworkMaps maps_;
  OnnxGraph graph_;
  OnnxInputs inputs_;
  Name nodes_;
  OnnxEdges edges_;
};

std::string serialise(const TrainedModel& model, const RawProgram* program) {
  return NetworkWriter(model, program).write();
}

}  // namespace
}  // namespace edgestep

extern "C" __attribute__((visibility("default")))
const edgestep::OnnxModule edgestep_onnx_module{EDGESTEP_VERSION, edgestep::serialise};
