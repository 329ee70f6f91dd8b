#include "data/graph_sets/stored/graph_values.h"

#include <cmath>

namespace edgestep {

void for_each_block(Index file, View<const char> is_selected,
                    const std::function<void(const GraphRange&)>& visit) {
  constexpr Index block = Index{1} << 12;
  const Layout layout = Layout::of_graphs(is_selected.size);
  for (Index first = 0; first < is_selected.size; first += block) {
    const Index count = std::min(block, is_selected.size - first);
    std::vector<Index> chosen;
    for (Index i = 0; i < count; ++i) {
      if (is_selected[first + i] != 0) chosen.push_back(i);
    }
    GraphRange range{file, layout, first, count, count};
    range.keep(std::move(chosen));
    heartbeat();
    visit(range);
  }
}

GraphValues::GraphValues(const std::vector<FeatureSource>& sources, bool allows_unknown)
    : features_(sources.begin(), sources.end()),
      allows_unknown_(allows_unknown),
      stored_(sources.size()) {}

void GraphValues::read_block(Index number, const GraphRange& range, double* rows) {
  Feature& feature = features_[number];
  const Index width = std::ssize(feature.columns());
  const std::vector<double> values = feature.values(range);
  const auto may_be_unknown = [&](double value) {
    return allows_unknown_ || (std::isnan(value) && !feature.source().ignore.empty());
  };
  roundings_[number].add(view_of(values), false);
  for (Index node = 0; node < range.nodes; ++node) {
    for (Index i = 0; i < width; ++i) {
      const double value = rows[range.cell_of(node) * width + i] = values[node * width + i];
      if (feature.seeks_values()) {
        feature.add_one_hot_value(range, node, value);
      } else if (feature.source().one_hot) {
        feature.place_of(range, node, value);
      } else if (!std::isfinite(value) ? !may_be_unknown(value)
                                       : !std::isfinite(feature.scaling(i).scaled(value))) {
        feature.fail_for_size(range, node, i, value);
      }
    }
  }
}

void GraphValues::read(ArraySource& file, Index number, View<const char> is_selected) {
  for (auto stored = stored_.begin(); Feature & feature : features_) {
    feature.add_file(file, Layout::of_graphs(is_selected.size));
    if (roundings_.size() < features_.size()) roundings_.emplace_back(feature);
    const Index width = std::ssize(feature.columns());
    stored->resize((graphs_ + is_selected.size) * width);
    for_each_block(number, is_selected, [&](const GraphRange& range) {
      read_block(stored - stored_.begin(), range,
                 &(*stored)[(graphs_ + range.first_graph) * width]);
    });
    ++stored;
  }
  graphs_ += is_selected.size;
}

void GraphValues::finish() {
  for (const Feature& feature : features_) width_ += feature.width();
  table_.resize(graphs_ * width_);
  Index column = 0;
  for (auto stored = stored_.begin(); const Feature& feature : features_) {
    const auto& one_hot = feature.source().one_hot;
    for (Index i = 0; i < feature.width(); ++i, ++column) {
      const InputColumn scaling = feature.scaling(one_hot ? 0 : i);
      for (Index graph = 0; graph < graphs_; ++graph) {
        const double value = (*stored)[one_hot ? graph : graph * feature.width() + i];
        table_[graph * width_ + column] = one_hot                ? (value == (*one_hot)[i] ? 1 : 0)
                                          : std::isfinite(value) ? scaling.scaled(value)
                                                                 : NAN;
      }
    }
    ++stored;
  }
  stored_ = {};
}

}  // namespace edgestep
