#include "edge_conv/config/chosen_network.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace edgestep {
namespace {

/// The more examples there are, the wider a network they can fill.
struct Tier {
  Index least_examples;
  const char* widths;
  Index head_width;
  Index batch_size;
  double learning_rate;
};

constexpr std::array tiers{
    Tier{100'000, "[64, 128, 128]", 128, 128, 0.002}, Tier{10'000, "[64, 64, 128]", 128, 64, 0.003},
    Tier{500, "[32, 64, 64]", 64, 32, 0.003}, Tier{0, "[32, 32, 32]", 64, 16, 0.005}};

/// The nodes of one graph are much alike, so this many of their labels count as one example.
constexpr Index nodes_per_example = 32;
/// With batch norm a batch stays whole, and this many nodes take under a gigabyte.
constexpr Index most_batch_nodes = Index{1} << 18;
/// Statistics over fewer graphs differ too much from the running ones that predictions use.
constexpr Index least_normalised_batch = 4;
constexpr Index longest_epoch = 100'000;

class NetworkChooser {
 public:
  NetworkChooser(const NetworkConfig& asked, const SetSize& size)
      : asked_(asked),
        size_(size),
        graphs_(std::max<Index>(1, size.training_graphs)),
        of_nodes_(asked.data.truth_level == Level::node) {}

  std::vector<Value> assignments() && {
    const Index examples =
        graphs_ * (of_nodes_ ? divide_up(size_.nodes_per_graph, nodes_per_example) : 1);
    const Tier& tier = *std::ranges::find_if(
        tiers, [&](const Tier& one) { return examples >= one.least_examples; });
    const Index batch =
        is_given("train.batch_size") ? asked_.training.batch_size : batch_size(tier);
    if (graphs_ == size_.training_graphs) set("data.standardise", "geometric");
    choose_layers(tier, batch >= least_normalised_batch);
    set("train.batch_size", batch);
    choose_length();
    set("train.learning_rate", tier.learning_rate);
    set("train.schedule", "cosine");
    return std::move(assignments_);
  }

 private:
  bool is_given(const std::string& key) const { return asked_.given_keys.contains(key); }

  template <class T>
  void set(const std::string& key, const T& value) {
    if (is_given(key)) return;
    assignments_.push_back(parse_assignment(fmt::format("{}={}", key, value)));
    assignments_.back().origin = "edgestep's own choice";
  }

  Index batch_size(const Tier& tier) const {
    const Index fitting = most_batch_nodes / std::max<Index>(1, size_.nodes_per_graph);
    const Index most = std::min({tier.batch_size, std::max(least_normalised_batch, graphs_ / 4),
                                 std::max<Index>(1, fitting)});
    // Equal batches leave no tiny last one, whose statistics would be noise.
    return std::max(std::min(most, least_normalised_batch),
                    divide_up(graphs_, divide_up(graphs_, most)));
  }

  void choose_layers(const Tier& tier, bool can_normalise) {
    const HeadSettings& head = asked_.model.head;
    const bool has_head = !is_given("model.head.widths") || !head.widths.empty();
    const bool normalises_head =
        has_head && (is_given("model.head.batch_norm") ? head.batch_norm : can_normalise);
    set("model.widths", tier.widths);
    set("model.activation", "relu");
    // A maximum cannot count, and the degrees of a graph's own edges say much about it.
    const bool normalises = is_given("model.batch_norm") ? asked_.model.batch_norm : can_normalise;
    if (asked_.data.k == 0 && normalises) set("model.aggregation", "sum");
    if (normalises) set("model.batch_norm", true);
    set("model.concatenate", true);
    if (of_nodes_) set("model.node_context", true);
    // A sum over thousands of nodes swamps the head, unless a batch norm scales it down.
    if (!of_nodes_ || !is_given("model.node_context"))
      set("model.pooling", normalises_head && !of_nodes_ ? "[mean, max, sum]" : "[mean, max]");
    set("model.head.widths", fmt::format("[{}]", tier.head_width));
    if (normalises_head) set("model.head.batch_norm", true);
  }

  /// Eight times the graphs get half as many passes. Long passes are cut into epochs, each of which
  /// takes several times as long as the validation after it.
  void choose_length() {
    if (is_given("train.epochs")) return;
    const auto graphs = static_cast<double>(graphs_);
    const double passes = std::clamp(60 * std::cbrt(256 / graphs), 3.0, 100.0);
    Index epoch = asked_.training.epoch_size(graphs_);
    if (const Index enough = std::max(longest_epoch, 2 * size_.validation_graphs);
        !is_given("train.graphs_per_epoch") && enough < graphs_)
      set("train.graphs_per_epoch", epoch = enough);
    set("train.epochs", std::max(1L, std::lround(passes * graphs / static_cast<double>(epoch))));
  }

  const NetworkConfig& asked_;
  const SetSize& size_;
  Index graphs_;
  bool of_nodes_;
  std::vector<Value> assignments_;
};

}  // namespace

std::vector<Value> choose_network(const NetworkConfig& asked, const SetSize& size) {
  return asked.is_chosen ? NetworkChooser(asked, size).assignments() : std::vector<Value>();
}

std::string describe_choice(const std::vector<Value>& choice) {
  std::string text;
  for (const std::string section : {"data.", "model.", "train."}) {
    std::vector<std::string> keys;
    for (const Value& value : choice) {
      if (value.key.starts_with(section))
        keys.push_back(fmt::format("{}: {}", value.key.substr(section.size()), to_yaml(value)));
    }
    if (!keys.empty())
      text += fmt::format("chosen {}: {{{}}}\n", section.substr(0, section.size() - 1),
                          fmt::join(keys, ", "));
  }
  return text;
}

}  // namespace edgestep
