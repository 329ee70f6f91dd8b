#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "data/device/wiring.h"
#include "data/graph_sets/level.h"
#include "ops/edge_conv/activation.h"
#include "ops/edge_conv/pool.h"

namespace edgestep {

/// What a layer computes on each edge.
struct EdgeNetwork {
  /// DGL's edge network, Θ(x[i] − x[j]) + Φ x[i].
  EdgeNetwork(Index width) : widths{width} {}
  /// PyG's edge network: linear maps of these widths, the first of them on [x[i], x[j] − x[i]].
  static EdgeNetwork of(std::vector<Index> widths) {
    EdgeNetwork network(0);
    network.widths = std::move(widths);
    network.is_dgl = false;
    return network;
  }

  std::vector<Index> widths;
  bool is_dgl = true;
};

/// Where the last activation of an edge network acts.
enum class Activate { messages, outputs, none };

/// What goes on from the layers: the last one's output, or side by side those of all of them, or
/// the first one's input and then those.
enum class Concatenate { none, layers, with_input };

/// Whether a node's row for the head has its graph's poolings too. They stand beside the output of
/// the node network, or beside that of the layers, so that the node network serves the poolings
/// alone.
enum class NodeContext { none, beside_node_network, beside_layers };

struct HeadSettings {
  std::vector<Index> widths;  ///< the widths of the hidden layers
  bool batch_norm = false;
  std::vector<double> dropout{0};  ///< a share for each hidden layer, or one for all of them

  double dropout_of(Index layer) const { return dropout.at(dropout.size() > 1 ? layer : 0); }
};

struct EdgeConvSettings {
  std::vector<EdgeNetwork> layers{16, 32, 64, 128};
  Activation::Kind activation_kind = Activation::Kind::tanh;
  double negative_slope = 0.01;
  std::vector<Pooling> poolings{Pooling::mean};
  Pooling aggregation = Pooling::max;
  Activate activate = Activate::messages;
  bool bias = true;
  bool batch_norm = false;
  bool input_norm = false;
  bool shortcut = false;
  Concatenate concatenate = Concatenate::none;
  /// If set, each layer after the first finds its own neighbours in these channels, or in all of
  /// them if the list is empty.
  std::optional<std::vector<Index>> dynamic;
  std::vector<Index> node_widths;
  HeadSettings head;
  NodeContext node_context = NodeContext::none;
  /// Whether the last map of each edge network, and of the node network, has neither a batch norm
  /// nor an activation.
  bool plain_last = false;
  bool pad = false;              ///< what Wiring::pads is, wherever nearest neighbours are found
  std::vector<Index> homophily;  ///< the features whose homophily each node is given

  Activation activation() const { return {activation_kind, static_cast<float>(negative_slope)}; }
  /// How many layers could keep products for the backward pass. That is all of them if any has a
  /// map beyond its first, and otherwise none.
  Index layers_with_products() const {
    const auto is_deep = [](const EdgeNetwork& network) { return network.widths.size() > 1; };
    return shortcut || std::ranges::any_of(layers, is_deep) ? std::ssize(layers) : 0;
  }

  /// Whether any part has a batch norm, so that a graph's gradient depends on the rest of its
  /// batch.
  bool has_batch_norm() const { return batch_norm || input_norm || head.batch_norm; }
};

/// A network's settings, with the sizes that the data decides. lower_to_maps() interprets them.
struct Architecture {
  EdgeConvSettings settings;
  Wiring wiring;
  Index features = 0;
  Index outputs = 0;  ///< the columns of all the outputs together
  Index graph_features = 0;
  Level level = Level::graph;  ///< what a row of the outputs belongs to

  /// How many rows the head has in a batch of this shape.
  Index rows(const BatchShape& shape) const {
    return level == Level::node ? shape.nodes : shape.graphs;
  }
  bool pools() const { return level == Level::graph || settings.node_context != NodeContext::none; }
};

}  // namespace edgestep
