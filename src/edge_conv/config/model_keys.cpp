#include "edge_conv/config/model_keys.h"

#include <fmt/format.h>

#include "base/text.h"

namespace edgestep {
namespace {

using namespace codec;

constexpr Index widest = Index{1} << 16;
/// Dropout's random numbers have room for this many layers.
constexpr std::size_t most_hidden_layers = 1024;

Codec<std::vector<Index>> widths() {
  return or_empty(list_of(integer(1, widest), "a list of whole numbers from 1 to 65536"));
}

Codec<EdgeNetwork> edge_network() {
  return {"",
          [](const Value& value) -> std::optional<EdgeNetwork> {
            const auto listed = widths().parse(value);
            if (!listed || listed->empty()) return std::nullopt;
            return value.kind == Value::Kind::list ? EdgeNetwork::of(*listed) : listed->front();
          },
          [](const EdgeNetwork& network) {
            const Value list = widths().format(network.widths);
            return network.is_dgl ? list.items.front() : list;
          }};
}

Codec<Pooling> pooling() {
  return choice<Pooling>({{"mean", Pooling::mean},
                          {"max", Pooling::max},
                          {"min", Pooling::min},
                          {"sum", Pooling::sum}});
}

/// false and true are an enum's first two values, and `word` is its third.
template <class Enum>
Codec<Enum> flag_or(const std::string& word, Enum third) {
  return {"true, false or " + word,
          [=](const Value& value) -> std::optional<Enum> {
            if (const auto on = flag().parse(value)) return static_cast<Enum>(*on);
            return lower_case(value.text) == word ? std::optional(third) : std::nullopt;
          },
          [=](Enum chosen) {
            return chosen == third ? scalar(word) : flag().format(chosen != Enum{});
          }};
}

/// The key is left out while it is false.
Codec<NodeContext> node_context() {
  Codec<NodeContext> codec = flag_or("beside_layers", NodeContext::beside_layers);
  codec.format = [format = codec.format](NodeContext chosen) {
    return chosen == NodeContext::none ? Value() : format(chosen);
  };
  return codec;
}

/// One share is written without its list.
Codec<std::vector<double>> dropouts() {
  auto codec = list_of(fraction(), fraction().expected + ", or a list of them");
  codec.format = [format = codec.format](const std::vector<double>& shares) {
    return shares.size() == 1 ? fraction().format(shares.front()) : format(shares);
  };
  return codec;
}

void add_edges(Schema& schema, EdgeConvSettings& model) {
  schema.add(
      "graph.dynamic", model.dynamic,
      flag_or_list(integer(0, widest - 1), "true, false or a list of channels"),
      "Each later layer finds its own neighbours, in all of its input or in these channels.");
  schema.add("graph.pad", model.pad, flag(),
             "In a graph of too few nodes, makes up each node's k neighbours with ones whose "
             "features are 0. "
             "The weights' layout weaver turns it on.");
  schema.add("graph.homophily", model.homophily,
             or_empty(list_of(integer(0), "a list of features, numbered from 0")),
             "For each of these features, gives every node one more: the share of its graph's "
             "edges whose ends are equal in it.");
}

void add_layers(Schema& schema, EdgeConvSettings& model) {
  using Kind = Activation::Kind;
  schema.add(
      "model.widths", model.layers,
      list_of(edge_network(), "a list of widths from 1 to 65536, or of lists of them"),
      "For each layer: a width for DGL's, or a list of widths for an edge network like PyG's.");
  schema.add(
      "model.activation", model.activation_kind,
      choice<Kind>({{"tanh", Kind::tanh}, {"relu", Kind::relu}, {"leaky_relu", Kind::leaky_relu}}),
      "The activation that follows each linear map, except those of the shortcuts and the "
      "outputs.");
  schema.add("model.negative_slope", model.negative_slope, fraction(),
             "The slope of leaky_relu below 0.");
  schema.add("model.aggregation", model.aggregation, pooling(),
             "How a node combines its neighbours' messages.");
  schema.add(
      "model.activate", model.activate,
      choice<Activate>({{"messages", Activate::messages},
                        {"outputs", Activate::outputs},
                        {"none", Activate::none}}),
      "Whether a layer's last activation comes before its aggregation, after it, or not at all.");
  schema.add("model.bias", model.bias, flag(), "Whether the maps before the pooling have biases.");
  schema.add("model.batch_norm", model.batch_norm, flag(),
             "Puts a batch norm after each linear map before the pooling.");
  schema.add("model.plain_last", model.plain_last, or_unset(flag()),
             "Gives the last map of each edge network, and of model.node_widths, neither a batch "
             "norm nor an activation, as PyG's MLP does.");
  schema.add("model.input_norm", model.input_norm, flag(), "Applies a batch norm to the features.");
  schema.add("model.shortcut", model.shortcut, flag(),
             "Adds a linear map of each layer's input to its output, and activates the sum.");
}

void add_readout(Schema& schema, EdgeConvSettings& model) {
  schema.add("model.concatenate", model.concatenate, flag_or("with_input", Concatenate::with_input),
             "Passes on all the layers' outputs side by side, not only the last. With with_input, "
             "the first layer's input comes before them.");
  schema.add("model.node_widths", model.node_widths, widths(),
             "The widths of linear maps of each node, between the layers and the pooling.");
  schema.add("model.pooling", model.poolings,
             list_of(pooling(), "mean, max, min or sum, or a list of them"),
             "How a graph's nodes are combined into one row.");
  schema.add("model.node_context", model.node_context, node_context(),
             "With data.per_node, also gives each node its graph's pooled features. With "
             "beside_layers, model.node_widths serves only that pooling, as in DGCNN.");
  schema.add("model.head.widths", model.head.widths, widths(),
             "The widths of the hidden layers before the outputs.");
  schema.add("model.head.batch_norm", model.head.batch_norm, flag(),
             "Puts a batch norm in each hidden layer of the head.");
  schema.add("model.head.dropout", model.head.dropout, dropouts(),
             "The share of channels that training drops after each hidden layer of the head: one "
             "share for all, or one for each.");
}

void check_dynamic(const Schema& schema, const EdgeConvSettings& model, Index k) {
  schema.needs("graph.dynamic", model.dynamic.has_value(), k > 0, "graph.k");
  for (const Index channel : model.dynamic.value_or(std::vector<Index>())) {
    for (std::size_t i = 0; i + 1 < model.layers.size(); ++i) {
      const Index width = model.layers[i].widths.back();
      if (channel < width) continue;
      schema.reject("graph.dynamic",
                    fmt::format("names channel {}, but layer {} has those from 0 to {}", channel,
                                i + 1, width - 1));
    }
  }
}

void check_head(const Schema& schema, const HeadSettings& head) {
  const bool hidden = !head.widths.empty();
  schema.needs("model.head.batch_norm", head.batch_norm, hidden, "model.head.widths");
  schema.needs("model.head.dropout", head.dropout != HeadSettings().dropout, hidden,
               "model.head.widths");
  if (head.dropout.size() > 1 && head.dropout.size() != head.widths.size()) {
    schema.reject("model.head.dropout",
                  fmt::format("has {} shares, but model.head.widths has {}; give one share for all "
                              "the layers, or one for each",
                              head.dropout.size(), count_of(std::ssize(head.widths), "layer")));
  }
  if (head.widths.size() > most_hidden_layers) {
    schema.reject("model.head.widths", fmt::format("may have up to {} layers", most_hidden_layers));
  }
}

}  // namespace

void add_architecture(Schema& schema, EdgeConvSettings& model) {
  add_edges(schema, model);
  add_layers(schema, model);
  add_readout(schema, model);
}

void check_architecture(const Schema& schema, const EdgeConvSettings& model,
                        const GraphSetSource& data) {
  check_dynamic(schema, model, data.k);
  schema.needs("graph.pad", model.pad, data.k > 0, "graph.k");
  const bool has_context = model.node_context != NodeContext::none;
  const bool of_nodes = data.truth_level == Level::node;
  schema.needs("model.node_context", has_context, of_nodes, "data.per_node");
  if (model.node_context == NodeContext::beside_layers && model.node_widths.empty())
    schema.reject("model.node_context",
                  "is beside_layers, which needs model.node_widths; without those, set it to true");
  schema.needs("model.pooling", model.poolings != EdgeConvSettings().poolings,
               !of_nodes || has_context, "model.node_context");
  schema.needs("model.negative_slope", model.negative_slope != EdgeConvSettings().negative_slope,
               model.activation_kind == Activation::Kind::leaky_relu,
               "model.activation: leaky_relu");
  check_head(schema, model.head);
}

}  // namespace edgestep
