#include "edge_conv/network/maps.h"

#include <fmt/format.h>

#include <regex>

#include "edge_conv/network/architecture.h"
#include "edgestep/error.h"

namespace edgestep {
namespace {

/// What all the maps of one nn.Sequential have in common.
struct Sequential {
  std::string name;
  bool has_bias = true;
  bool has_norm = false;
  Activation activation;
  bool plain_last = false;      ///< whether the last map has neither a batch norm nor an activation
  std::vector<float> dropouts;  ///< one for each map, or none

  /// PyTorch numbers the modules in order: a map, its norm, its activation and its dropout.
  std::vector<LinearMap> maps(const std::vector<Index>& widths) const {
    std::vector<LinearMap> maps;
    Index number = 0;
    const auto next_name = [&] { return name + '.' + std::to_string(number++); };
    for (const Index width : widths) {
      const float dropout = dropouts.empty() ? 0 : dropouts[maps.size()];
      maps.push_back({next_name(), width, has_bias, std::nullopt, activation, dropout});
      if (has_norm) maps.back().norm = next_name();
      number += dropout > 0 ? 2 : 1;
    }
    if (plain_last && !maps.empty()) {
      maps.back().norm.reset();
      maps.back().activation = {};
    }
    return maps;
  }
};

Sequential before_pooling(const EdgeConvSettings& settings, const std::string& name) {
  return {name, settings.bias, settings.batch_norm, settings.activation(), settings.plain_last};
}

std::vector<LinearMap> lower_head(const EdgeConvSettings& settings) {
  const HeadSettings& head = settings.head;
  Sequential hidden{"head", true, head.batch_norm, settings.activation()};
  for (Index i = 0; i < std::ssize(head.widths); ++i)
    hidden.dropouts.push_back(static_cast<float>(head.dropout_of(i)));
  return hidden.maps(head.widths);
}

void check_homophily(const Architecture& architecture) {
  for (const Index feature : architecture.settings.homophily) {
    if (feature < architecture.features) continue;
    throw InputError(fmt::format(
        "graph.homophily names feature {}, but data.features gives only those from 0 to {}; "
        "list some of those, or none with []",
        feature, architecture.features - 1));
  }
}

LayerMaps lower_layer(const Architecture& architecture, Index number) {
  const EdgeConvSettings& settings = architecture.settings;
  const EdgeNetwork& network = settings.layers[number];
  const std::string name = "conv" + std::to_string(number + 1);
  LayerMaps layer{.edge_network = before_pooling(settings, name + ".nn").maps(network.widths),
                  .aggregation = settings.aggregation,
                  .pads = architecture.wiring.pads};
  if (network.is_dgl) {
    LinearMap& phi = layer.edge_network.front();
    phi.name = name + ".phi";
    if (phi.norm) phi.norm = name + ".bn";
    layer.theta = name + ".theta";
  }

  Activation& of_messages = layer.edge_network.back().activation;
  if (settings.activate != Activate::messages) of_messages = {};
  if (settings.shortcut) {
    const Sequential shortcut{name + ".shortcut", settings.bias, settings.batch_norm};
    layer.shortcut = shortcut.maps({layer.width()}).front();
    layer.activation = of_messages;
  }
  if (settings.activate == Activate::outputs) layer.activation = settings.activation();
  if (number > 0) layer.neighbour_channels = settings.dynamic;
  return layer;
}

}  // namespace

NetworkMaps lower_to_maps(const Architecture& architecture) {
  const EdgeConvSettings& settings = architecture.settings;
  check_homophily(architecture);
  NetworkMaps maps{.homophily = settings.homophily};
  if (settings.input_norm) maps.input_norm = "input_norm";
  for (Index i = 0; i < std::ssize(settings.layers); ++i)
    maps.layers.push_back(lower_layer(architecture, i));
  maps.concatenates = settings.concatenate != Concatenate::none;
  maps.concatenates_input = settings.concatenate == Concatenate::with_input;
  maps.node_network = before_pooling(settings, "nodes").maps(settings.node_widths);
  maps.node_network_only_pools = settings.node_context == NodeContext::beside_layers;
  if (architecture.pools()) maps.poolings = settings.poolings;
  maps.head = {lower_head(settings), {"clf", architecture.outputs}};
  return maps;
}

bool has_own_name(const std::string& tensor) {
  static const std::regex own(
      R"((input_norm|conv\d+\.(theta|phi|bn|(nn|shortcut)\.\d+)|(nodes|head)\.\d+|clf)\.\w+)");
  return std::regex_match(tensor, own);
}

bool is_in_head(std::string_view tensor) {
  return tensor.starts_with("head.") || is_in_output_map(tensor);
}

bool is_in_output_map(std::string_view tensor) { return tensor.starts_with("clf."); }

}  // namespace edgestep
