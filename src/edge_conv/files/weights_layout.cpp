// Other programs name a network's modules in their own ways, but use them in the same order. So
// each of our modules takes the first of theirs that is of its kind and shape.
#include "edge_conv/files/weights_layout.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <regex>
#include <span>

#include "base/text.h"

namespace edgestep {
namespace {

struct ForeignLayout {
  WeightsLayout layout;
  const char* name;
  const char* telltale;  ///< matches the name of a tensor that only this layout has
  const char* body;      ///< matches the modules that come before the head, where their names tell
  const char* last = "head|clf|classif|out";  ///< matches the modules that come after all others
};

constexpr std::array foreign_layouts{
    ForeignLayout{WeightsLayout::dgcnn, "dgcnn", R"((^|\.)conv1\.0\.weight$)", R"((^|\.)conv\d)"},
    ForeignLayout{WeightsLayout::weaver, "weaver", R"((^|\.)edge_convs\.)",
                  "bn_fts|edge_convs|fusion_block"},
    ForeignLayout{WeightsLayout::graphnet, "graphnet", R"((^|\.)_conv_layers\.)",
                  "_conv_layers|_post_processing", "_affine"},
    ForeignLayout{WeightsLayout::pyg, "pyg", R"(\.lins\.|\.module\.|^convs\.|^(lin|fc|mlp))",
                  R"(conv|\.nn\.)"}};

/// A linear map or a batch norm.
struct Module {
  std::string name;
  Weights tensors;  ///< keyed by the last part of their names

  bool is_norm() const { return tensors.contains("running_mean"); }
  std::vector<Index> shape() const {
    return tensors.contains("weight") ? tensors.at("weight").shape : std::vector<Index>();
  }
  bool fits(const Module& other) const {
    return is_norm() == other.is_norm() && shape() == other.shape();
  }
  std::string describe() const {
    return fmt::format("{} [{}]", quote(name), fmt::join(shape(), ", "));
  }
};

/// Compares numbers within the names by their values.
bool is_named_earlier(const Module& a, const Module& b) {
  return strverscmp(a.name.c_str(), b.name.c_str()) < 0;
}

std::vector<Module> modules_of(const Weights& weights) {
  std::vector<Module> modules;
  for (auto [name, tensor] : weights) {
    const std::size_t dot = name.rfind('.');
    auto module = std::ranges::find(modules, name.substr(0, dot), &Module::name);
    if (module == modules.end()) module = modules.insert(module, {name.substr(0, dot)});
    // A convolution of size 1 is a linear map.
    while (tensor.shape.size() > 2 && tensor.shape.back() == 1) tensor.shape.pop_back();
    module->tensors[name.substr(dot + 1)] = std::move(tensor);
  }
  return modules;
}

bool has_name_like(const Weights& weights, const char* pattern) {
  const std::regex wanted(pattern);
  return std::ranges::any_of(
      weights, [&](const auto& named) { return std::regex_search(named.first, wanted); });
}

bool has_own_names(const Weights& weights) {
  return std::ranges::all_of(weights, [](const auto& named) { return has_own_name(named.first); });
}

/// Moves the columns [middle, end) of a map's weight before the columns [first, middle).
void rotate_columns(Tensor& weight, Index first, Index middle, Index end) {
  for (auto row = weight.values.begin(); row != weight.values.end(); row += weight.shape[1])
    std::rotate(row + first, row + middle, row + end);
}

const LinearMap& map_after_readout(const NetworkMaps& maps) {
  return maps.head.hidden.empty() ? maps.head.output : maps.head.hidden.front();
}

/// DGCNN's edge maps take [x[j] − x[i], x[i]]. Its head for segmentation takes the graph's row
/// before the node's own channels.
void reorder_dgcnn(Weights& weights, const NetworkMaps& maps) {
  for (const LayerMaps& layer : maps.layers) {
    if (layer.theta) continue;
    Tensor& weight = weights.at(layer.edge_network.front().name + ".weight");
    rotate_columns(weight, 0, weight.shape[1] / 2, weight.shape[1]);
  }
  if (!maps.node_network_only_pools) return;
  const auto head = weights.find(map_after_readout(maps).name + ".weight");
  if (head == weights.end()) return;
  const Index columns = head->second.shape[1];
  const Index own = weights.at(maps.node_network.front().name + ".weight").shape[1];
  rotate_columns(head->second, 0, columns - own, columns);
}

/// GraphNeT's input ends in the homophilies and then the logarithm of the number of nodes. That
/// logarithm is our last feature, and so comes before the homophilies.
void reorder_graphnet(Weights& weights, const NetworkMaps& maps) {
  const auto reorder = [&](Tensor& weight, Index end) {
    rotate_columns(weight, end - 1 - std::ssize(maps.homophily), end - 1, end);
  };
  Tensor& first = weights.at(maps.layers.front().edge_network.front().name + ".weight");
  const Index inputs = first.shape[1] / 2;
  reorder(first, inputs);
  reorder(first, 2 * inputs);
  reorder(weights.at(maps.node_network.front().name + ".weight"), inputs);
}

/// A dropout has a number in its Sequential, so the names of a head's maps depend on which layers
/// have one. This gives the head's modules the network's own numbers, in their order.
void renumber_head(Weights& weights, const Weights& fresh) {
  const auto hidden_modules = [](const Weights& all) {
    std::vector<Module> modules = modules_of(all);
    std::erase_if(modules, [](const Module& module) { return !module.name.starts_with("head."); });
    std::ranges::sort(modules, is_named_earlier);
    return modules;
  };
  const std::vector<Module> theirs = hidden_modules(weights);
  const std::vector<Module> own = hidden_modules(fresh);
  if (!std::ranges::equal(theirs, own, &Module::fits)) return;
  std::erase_if(weights, [](const auto& named) { return named.first.starts_with("head."); });
  for (std::size_t i = 0; i < own.size(); ++i) {
    for (const auto& [part, tensor] : theirs[i].tensors)
      weights[fmt::format("{}.{}", own[i].name, part)] = tensor;
  }
}

class Translator {
 public:
  Translator(const Context& context, const WeightsSource& source, const Weights& weights,
             const Weights& fresh)
      : context_(context),
        source_(source),
        layout_(*std::ranges::find(foreign_layouts, source.layout, &ForeignLayout::layout)),
        body_(layout_.body),
        last_(layout_.last),
        own_(modules_of(fresh)),
        unused_(modules_of(weights)) {
    if (source.layout == WeightsLayout::dgcnn) {
      // DGCNN stores the batch norm of each convolution twice, as bnN and as convN.1.
      const std::regex second_name(R"((.*)bn(\d+))");
      std::erase_if(unused_, [&](const Module& module) {
        return std::regex_match(module.name, second_name) &&
               weights.contains(std::regex_replace(module.name, second_name, "$1conv$2.1.weight"));
      });
    }
    std::ranges::sort(unused_, [&](const Module& a, const Module& b) {
      return place_of(a) != place_of(b) ? place_of(a) < place_of(b) : is_named_earlier(a, b);
    });
  }

  Weights translate(const NetworkMaps& maps) {
    if (source_.layout == WeightsLayout::graphnet) require_dyn_edge(maps);
    if (maps.input_norm) take_module(*maps.input_norm);
    for (const LayerMaps& layer : maps.layers) {
      take_map(layer.edge_network.front(), layer.theta);
      take_maps(std::span(layer.edge_network).subspan(1));
      if (layer.shortcut) take_map(*layer.shortcut);
    }
    take_maps(maps.node_network);
    if (!source_.has_new_head) {
      take_maps(maps.head.hidden);
      take_map(maps.head.output);
    }
    if (source_.layout == WeightsLayout::dgcnn) reorder_dgcnn(translated_, maps);
    if (source_.layout == WeightsLayout::graphnet) reorder_graphnet(translated_, maps);
    if (unused_.empty()) return translated_;
    if (!source_.has_new_head ||
        (is_body(unused_.front()) && !starts_dgcnns_head(unused_.front(), maps)))
      refuse("the model has no place for " + describe_unused());
    context_.note("the head is new, in place of {}", describe_unused());
    return translated_;
  }

 private:
  void take_maps(std::span<const LinearMap> maps) {
    for (const LinearMap& map : maps) take_map(map);
  }

  void take_map(const LinearMap& map, const std::optional<std::string>& theta = std::nullopt) {
    const std::string norm = map.norm ? take_module(*map.norm) : "";
    if (theta) require_next_to(take_module(*theta), norm);
    require_next_to(take_module(map.name), norm);
  }

  /// Gives our module of this name the tensors of one of theirs, whose name it returns.
  std::string take_module(const std::string& name) {
    const Module& own = *std::ranges::find(own_, name, &Module::name);
    const auto found =
        std::ranges::find_if(unused_, [&](const Module& module) { return module.fits(own); });
    if (found == unused_.end()) {
      refuse(fmt::format("it has no {} for the model's {}{}",
                         own.is_norm() ? "batch norm" : "linear map", own.describe(),
                         unused_.empty() ? "" : ", but it still has " + describe_unused()));
    }
    Weights& tensors = found->tensors;
    if (own.tensors.contains("bias")) {
      const Index outputs = own.shape().front();
      tensors.try_emplace("bias", Tensor{{outputs}, std::vector<float>(outputs)});
    }
    for (auto& [part, tensor] : tensors)
      translated_[fmt::format("{}.{}", name, part)] = std::move(tensor);
    // PyG's users choose the names of a head themselves, so the match rests on the order of the
    // alphabet, and is shown.
    if (source_.layout == WeightsLayout::pyg && !is_body(*found))
      context_.note("taking {} for {}", quote(found->name), name);
    std::string taken = found->name;
    unused_.erase(found);
    return taken;
  }

  /// Ranks a module by how late it comes in the network, as far as its name tells.
  int place_of(const Module& module) const {
    return is_body(module) ? 0 : std::regex_search(module.name, last_) ? 2 : 1;
  }
  bool is_body(const Module& module) const { return std::regex_search(module.name, body_); }

  /// DGCNN names its head for segmentation like its body. That head is known by its first map,
  /// which reads both the input of the node network and its pooled output.
  bool starts_dgcnns_head(const Module& module, const NetworkMaps& maps) const {
    if (source_.layout != WeightsLayout::dgcnn || maps.node_network.empty()) return false;
    const Index reads = translated_.at(maps.node_network.front().name + ".weight").shape[1];
    const std::vector<Index> shape = module.shape();
    return shape.size() == 2 && shape[1] == reads + maps.node_network.back().width;
  }

  /// Refuses a network whose weights have DynEdge's shapes and would still compute something else.
  void require_dyn_edge(const NetworkMaps& maps) const {
    const auto is_like_dyn_edges = [](const LayerMaps& layer) {
      return !layer.theta && layer.aggregation == Pooling::sum;
    };
    if (maps.homophily == std::vector<Index>{0, 1, 2, 3} && maps.concatenates_input &&
        !maps.node_network.empty() && std::ranges::all_of(maps.layers, is_like_dyn_edges))
      return;
    throw InputError(fmt::format(
        "{}, in the layout graphnet: DynEdge needs graph.homophily: [0, 1, 2, 3], "
        "model.concatenate: with_input, model.aggregation: sum, model.node_widths, and lists in "
        "model.widths; start from dyn_edge.yaml",
        source_.file.string()));
  }

  /// Refuses a batch norm that follows its map's activation, which a gap between their numbers in a
  /// Sequential shows.
  void require_next_to(const std::string& map, const std::string& norm) const {
    const std::size_t start = map.rfind('.') + 1;
    const auto number = parse_number<Index>(map.substr(start));
    if (!number || norm != fmt::format("{}{}", map.substr(0, start), *number + 2)) return;
    throw InputError(
        fmt::format("{}: the batch norm {} seems to follow the activation of {}, but edgestep's "
                    "comes before it, so these weights cannot be used",
                    source_.file.string(), quote(norm), quote(map)));
  }

  std::string describe_unused() const {
    std::vector<std::string> names;
    for (const Module& module : view_of(unused_).part(0, std::min<Index>(6, std::ssize(unused_))))
      names.push_back(module.describe());
    return fmt::format("{}{}", fmt::join(names, ", "),
                       unused_.size() > names.size() ? " and more" : "");
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw InputError(fmt::format(
        "{}, in the layout {}: {}; check the model's keys{}, the features and the classes{}",
        source_.file.string(), layout_.name, cause,
        source_.layout == WeightsLayout::pyg ? " (PyG's MLP needs model.plain_last)" : "",
        source_.has_new_head ? "" : ", or set model.weights.head to new"));
  }

  const Context& context_;
  const WeightsSource& source_;
  const ForeignLayout& layout_;
  std::regex body_;
  std::regex last_;
  std::vector<Module> own_;
  std::vector<Module> unused_;
  Weights translated_;
};

void refuse_foreign_names(const Weights& weights, const WeightsSource& source) {
  for (const ForeignLayout& layout : foreign_layouts) {
    if (!has_name_like(weights, layout.telltale)) continue;
    throw InputError(fmt::format(
        "{} has other names than edgestep's; if they are {}'s, set model.weights.layout to {}",
        source.file.string(), layout.name, layout.name));
  }
}

}  // namespace

void refuse_doubtful_weights(const Weights& weights, const WeightsSource& source,
                             const EdgeConvSettings& settings) {
  if (source.layout == WeightsLayout::dgcnn && has_own_names(weights)) {
    throw InputError(
        fmt::format("{} has edgestep's names, but model.weights.layout is dgcnn, so the order of "
                    "its columns is in doubt; keep DGCNN's own names, or remove that key",
                    source.file.string()));
  }
  // In a model with batch norms, their number shows whether the last map is plain.
  if (source.layout != WeightsLayout::edgestep && has_name_like(weights, R"(\.nn\.lins\.)") &&
      !settings.batch_norm && !source.states_last_activation) {
    throw InputError(
        fmt::format("{} does not show whether PyG's MLP activates its last map; set "
                    "model.plain_last to true, or to false if it was built with plain_last=False",
                    source.file.string()));
  }
}

void match_outputs(Weights& weights, const WeightsSource& source,
                   const std::vector<std::string>& stored, const std::vector<std::string>& wanted) {
  std::map<std::string_view, Index> rows;
  for (const std::string& name : stored) rows.emplace(name, rows.size());
  for (const std::string& name : wanted) {
    if (rows.contains(name)) continue;
    throw InputError(
        fmt::format("{} has no output for {}, but for {}; give it one of those names, with "
                    "data.labels.map or a target's `name`, or set model.weights.head to new",
                    source.file.string(), quote(name), quote_all(stored)));
  }
  for (auto& [tensor_name, tensor] : weights) {
    // A tensor that does not fit is left for the network to refuse.
    if (!is_in_output_map(tensor_name) || tensor.shape.empty() ||
        tensor.shape.front() != std::ssize(stored))
      continue;
    const Index width = std::ssize(tensor.values) / tensor.shape.front();
    std::vector<float> values;
    for (const std::string& name : wanted)
      std::copy_n(tensor.values.begin() + rows.at(name) * width, width, std::back_inserter(values));
    tensor.shape.front() = std::ssize(wanted);
    tensor.values = std::move(values);
  }
}

Weights adapt_weights(const Context& context, Weights weights, const WeightsSource& source,
                      const ParameterLayout& network, const Weights& fresh) {
  if (source.layout == WeightsLayout::edgestep) {
    refuse_foreign_names(weights, source);
  } else if (!has_own_names(weights)) {
    weights = Translator(context, source, weights, fresh).translate(network.maps());
  }
  if (!source.has_new_head) {
    renumber_head(weights, fresh);
    return weights;
  }
  std::erase_if(weights, [](const auto& named) { return is_in_head(named.first); });
  std::ranges::copy_if(fresh, std::inserter(weights, weights.end()),
                       [](const auto& named) { return is_in_head(named.first); });
  return weights;
}

}  // namespace edgestep
