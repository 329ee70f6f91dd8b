#include "edge_conv/jobs/vector_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.h"

namespace edgestep {
namespace {

constexpr Index most_sample_graphs = 64;
constexpr Index most_sample_nodes = 64;
/// Directions are often stored with few digits.
constexpr double length_tolerance = 0.01;

/// Some rows of the features, of the graphs' features, or of the targets.
struct SampledColumns {
  std::vector<std::string> names;
  std::vector<RowRange> entries;  ///< the columns of each entry of the configuration's list
  std::vector<float> values;

  explicit SampledColumns(const std::vector<const Feature*>& features) {
    for (const Feature* feature : features) {
      entries.push_back({width(), feature->width()});
      std::ranges::copy(feature->names(), std::back_inserter(names));
    }
  }

  Index width() const { return std::ssize(names); }

  void add_graph(Matrix<const float> table, Index graph) {
    std::copy_n(table.row(graph), table.columns, std::back_inserter(values));
  }

  void add_nodes(const InputMapping& mapping, const GraphBatch& graph, Index first_column) {
    const Index rows = std::min(graph.nodes(), most_sample_nodes);
    values.resize(values.size() + rows * width());
    const View<float> added =
        view_of(values).part(std::ssize(values) - rows * width(), rows * width());
    mapping.assembly(graph).fill(0, 0, first_column, as_matrix(added, rows, width()));
  }

  /// Whether these columns have the length 1 in every row that is known and not all zeros. Flags
  /// and one-hot columns do too, so with `is_oblique` some row must lie along no axis.
  bool has_unit_length(const std::vector<Index>& columns, bool is_oblique) const {
    bool has_oblique_row = false;
    for (Index first = 0; first < std::ssize(values); first += width()) {
      double squares = 0;
      double largest = 0;
      for (const Index column : columns) {
        const double value = values[first + column];
        squares += value * value;
        largest = std::max(largest, std::abs(value));
      }
      if (std::isnan(squares) || squares == 0) continue;
      if (std::abs(std::sqrt(squares) - 1) > length_tolerance) return false;
      has_oblique_row = has_oblique_row || largest < 1 - 2 * length_tolerance;
    }
    return has_oblique_row || !is_oblique;
  }
};

struct SampledSet {
  SampledColumns features;
  SampledColumns graph_features;
  std::vector<SampledColumns> targets;  ///< by output
};

SampledSet sample_training_set(const LabelledGraphs& data) {
  const StoredGraphs& set = data.set();
  SampledSet sample{SampledColumns(set.columns(tag::node_features)),
                    SampledColumns(set.columns(tag::graph_features))};
  const Targets& truth = data.targets();
  for (Index i = 0; i < truth.outputs.size(); ++i) sample.targets.emplace_back(set.targets(i));
  const std::vector<Index> graphs = data.split().train;
  const Index count = std::min(std::ssize(graphs), most_sample_graphs);
  GraphBatch batch;
  for (const Index& graph : view_of(graphs).part(0, count)) {
    set.read({&graph, 1}, batch);
    sample.features.add_nodes(set.mapping(), batch, 0);
    sample.graph_features.add_graph(set.tables().features.table(), graph);
    for (Index i = 0; i < truth.outputs.size(); ++i) {
      if (truth.level() == Level::node) {
        const Index first = set.mapping().first_target() + truth.truths[i].columns.first;
        sample.targets[i].add_nodes(set.mapping(), batch, first);
      } else {
        sample.targets[i].add_graph(set.tables().outputs[i].targets.table(), graph);
      }
    }
  }
  return sample;
}

std::vector<Index> columns_from(Index first, Index count) {
  std::vector<Index> columns(count);
  std::iota(columns.begin(), columns.end(), first);
  return columns;
}

/// Whether one of the name's words, which anything but a letter separates, is among these.
bool has_word_among(const std::string& name, std::initializer_list<std::string_view> words) {
  std::string word;
  for (const char letter : lower_case(name) + ' ') {
    if (letter >= 'a' && letter <= 'z') {
      word += letter;
    } else if (std::ranges::count(words, std::exchange(word, {})) > 0) {
      return true;
    }
  }
  return false;
}

void check_direction(const OutputSource& output, const SampledColumns& targets) {
  const Index axes = targets.width();
  if (targets.has_unit_length(columns_from(0, axes), false)) return;
  const auto refuse = [&](const std::string& cause) {
    throw InputError(fmt::format(
        "{} is {}, which takes all of {} for the axes of one vector, but {}; list only the axes, "
        "scaled to the length 1, or take another loss",
        output.key("loss"), output.loss, output.key("targets"), cause));
  };
  for (Index odd = 0; odd < axes; ++odd) {
    const std::string& name = targets.names[odd];
    std::vector<Index> others = columns_from(0, axes);
    others.erase(others.begin() + odd);
    if (axes <= 4 && targets.has_unit_length(others, true))
      refuse(fmt::format("they are a unit vector without {}", quote(name)));
    if (has_word_among(name, {"energy", "zenith", "azimuth", "theta", "phi", "eta"}) &&
        !has_word_among(name, {"sin", "cos", "sinh", "x", "y", "z"}) &&
        targets.entries.size() == targets.names.size())
      refuse(fmt::format("{} is named like an energy or an angle", quote(name)));
  }
  if (axes > 3) refuse(fmt::format("there are {}: {}", axes, quote_all(targets.names)));
}

/// Whether another column has the same name with y for an x, as px has py.
bool has_y_partner(const std::vector<std::string>& names, const std::string& name) {
  for (std::size_t at = 0; (at = name.find_first_of("xX", at)) != std::string::npos; ++at) {
    std::string partner = name;
    ++partner[at];
    if (std::ranges::count(names, partner) > 0) return true;
  }
  return false;
}

/// The first column of each vector that the values or the names betray. An entry of `axes` columns
/// counts as one too. The `coordinates` are turned, and so are left out.
std::vector<Index> find_vectors(const SampledColumns& sample, const std::vector<Index>& coordinates,
                                Index axes) {
  const auto is_free = [&](Index first, Index count) {
    return first + count <= sample.width() && std::ranges::none_of(coordinates, [&](Index column) {
             return column >= first && column < first + count;
           });
  };
  std::vector<Index> firsts;
  for (Index first = 0; first < sample.width(); ++first) {
    const auto is_unit = [&](Index count) {
      return is_free(first, count) && sample.has_unit_length(columns_from(first, count), true);
    };
    const std::string& name = sample.names[first];
    const auto entry = std::ranges::find(sample.entries, first, &RowRange::first);
    const Index count = entry == sample.entries.end() ? 0 : entry->count;
    const bool is_named = has_word_among(name, {"axis", "dir", "direction", "directions", "normal",
                                                "normals", "momentum", "velocity", "force"});
    if (is_unit(2) || is_unit(3) || (is_free(first, 1) && has_y_partner(sample.names, name)) ||
        ((count == 2 || count == 3) && is_free(first, count) && (is_named || count == axes)))
      firsts.push_back(first);
  }
  return firsts;
}

void check_rotation(const NetworkConfig& config, const SampledSet& sample,
                    std::vector<Index> coordinates) {
  coordinates.resize(std::min<std::size_t>(coordinates.size(), 3));
  const auto check = [&](const std::string& key, const SampledColumns& columns,
                         const std::vector<Index>& firsts) {
    for (const Index first : firsts) {
      const std::string& name = columns.names[first];
      if (std::ranges::count(config.invariant_columns, name) > 0) continue;
      throw InputError(fmt::format(
          "train.augment.rotate turns only the coordinates, but {0} has a vector that starts at "
          "{1}, which would then point the wrong way; remove the rotation or that vector. If it "
          "must not turn with the points, list {1} in train.augment.invariant",
          key, quote(name)));
    }
  };
  for (auto targets = sample.targets.begin(); const OutputSource& output : config.data.outputs()) {
    const OutputKind kind = loss_of(output).kind;
    if (kind == OutputKind::direction) check(output.key("targets"), *targets, {0});
    if (kind == OutputKind::numbers)
      check(output.key("targets"), *targets, find_vectors(*targets, {}, std::ssize(coordinates)));
    ++targets;
  }
  check("data.features", sample.features, find_vectors(sample.features, coordinates, 0));
  check("data.graph_features", sample.graph_features, find_vectors(sample.graph_features, {}, 0));
}

}  // namespace

void check_vectors(const NetworkConfig& config, const LabelledGraphs& data) {
  const auto is_direction = [](const OutputSource& output) {
    return loss_of(output).kind == OutputKind::direction;
  };
  // Coordinates that are not features only choose neighbours, which no rotation changes.
  const std::vector<Index>& coordinates = data.set().coordinate_columns();
  const bool turns = config.training.augmentation.rotate && !coordinates.empty();
  if (std::ranges::none_of(config.data.outputs(), is_direction) && !turns) return;
  const SampledSet sample = sample_training_set(data);
  for (auto targets = sample.targets.begin(); const OutputSource& output : config.data.outputs()) {
    if (is_direction(output)) check_direction(output, *targets);
    ++targets;
  }
  if (turns) check_rotation(config, sample, coordinates);
}

}  // namespace edgestep
