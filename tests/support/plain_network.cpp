#include "support/plain_network.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/graph_sets.h"

namespace edgestep::test {
namespace {

using Row = std::vector<double>;
using Lists = std::vector<std::vector<Node>>;

template <class Combine>
Dense combined(Dense a, const Dense& b, Combine combine) {
  for (std::size_t i = 0; i < a.size(); ++i) {
    std::transform(a[i].begin(), a[i].end(), b[i].begin(), a[i].begin(), combine);
  }
  return a;
}

Dense side_by_side(Dense a, const Dense& b) {
  a.resize(b.size());
  for (std::size_t i = 0; i < a.size(); ++i) a[i].insert(a[i].end(), b[i].begin(), b[i].end());
  return a;
}

Dense pooled(const Dense& rows, const std::vector<Index>& offsets, Pooling kind, Index width) {
  Dense out(offsets.size() - 1, Row(width));
  for (std::size_t group = 0; group < out.size(); ++group) {
    const auto size = static_cast<double>(offsets[group + 1] - offsets[group]);
    for (Index row = offsets[group]; row < offsets[group + 1]; ++row) {
      for (Index c = 0; c < width; ++c) {
        const double value = rows[row][c] / (kind == Pooling::mean ? size : 1);
        double& result = out[group][c];
        if (row == offsets[group] || !has_winners(kind)) {
          result += value;
        } else {
          result = kind == Pooling::max ? std::max(result, value) : std::min(result, value);
        }
      }
    }
  }
  return out;
}

struct Evaluation {
  const EdgeConvSettings& settings;
  const Doubles& weights;
  bool training;

  Dense linear(const std::string& name, Dense rows) const {
    const Row& matrix = weights.at(name + ".weight");
    const auto bias = weights.find(name + ".bias");
    for (Row& row : rows) {
      Row out = bias != weights.end() ? bias->second : Row(matrix.size() / row.size());
      for (std::size_t i = 0; i < out.size(); ++i) {
        out[i] = std::inner_product(row.begin(), row.end(), &matrix[i * row.size()], out[i]);
      }
      row = out;
    }
    return rows;
  }

  Dense normalised(const std::string& name, Dense rows, bool wanted) const {
    if (!wanted) return rows;
    const Row& weight = weights.at(name + ".weight");
    const Row& bias = weights.at(name + ".bias");
    const auto count = static_cast<double>(rows.size());
    for (std::size_t c = 0; c < weight.size(); ++c) {
      double mean = weights.at(name + ".running_mean")[c];
      double variance = weights.at(name + ".running_var")[c];
      if (training && rows.size() > 1) {
        mean = variance = 0;
        for (const Row& row : rows) mean += row[c] / count;
        for (const Row& row : rows) variance += std::pow(row[c] - mean, 2) / count;
      }
      for (Row& row : rows)
        row[c] = weight[c] * (row[c] - mean) / std::sqrt(variance + 1e-5) + bias[c];
    }
    return rows;
  }

  Dense activated(Dense rows, bool wanted = true) const {
    using Kind = Activation::Kind;
    if (!wanted) return rows;
    const double slope = settings.activation_kind == Kind::relu ? 0 : settings.negative_slope;
    for (Row& row : rows) {
      for (double& x : row)
        x = settings.activation_kind == Kind::tanh ? std::tanh(x) : std::max(x, slope * x);
    }
    return rows;
  }

  /// Applies the module `number` and, for a batch norm, the next one.
  Dense map(const std::string& sequence, int number, const Dense& rows, bool batch_norm) const {
    const auto module = [&](int i) { return sequence + '.' + std::to_string(i); };
    return normalised(module(number + 1), linear(module(number), rows), batch_norm);
  }

  Dense maps(const std::string& sequence, std::size_t count, Dense rows) const {
    for (int i = 0; i < static_cast<int>(count); ++i) {
      rows = map(sequence, i * (settings.batch_norm ? 3 : 2), activated(rows, i > 0),
                 settings.batch_norm);
    }
    return rows;
  }

  Dense layer(const std::string& name, const EdgeNetwork& network, const Dense& x,
              const Lists& lists, std::size_t padded_length) const {
    Dense centres;
    Dense sources;
    std::vector<Index> offsets{0};
    for (std::size_t i = 0; i < x.size(); ++i) {
      for (const Node j : lists[i]) sources.push_back(x[j]);
      sources.resize(std::max(sources.size(), (i + 1) * padded_length), Row(x[i].size()));
      centres.resize(sources.size(), x[i]);
      offsets.push_back(std::ssize(sources));
    }
    const Dense messages =
        network.is_dgl
            ? normalised(
                  name + ".bn",
                  combined(linear(name + ".theta", combined(centres, sources, std::minus<>())),
                           linear(name + ".phi", centres), std::plus<>()),
                  settings.batch_norm)
            : maps(name + ".nn", network.widths.size(),
                   side_by_side(centres, combined(sources, centres, std::minus<>())));
    const Dense out = pooled(activated(messages, settings.activate == Activate::messages), offsets,
                             settings.aggregation, network.widths.back());
    if (!settings.shortcut) return activated(out, settings.activate == Activate::outputs);
    return activated(combined(out, maps(name + ".shortcut", 1, x), std::plus<>()),
                     settings.activate != Activate::none);
  }
};

Lists neighbours_of(const PlainBatch& batch, const Wiring& wiring) {
  if (wiring.k == 0) return stored_neighbours(batch);
  Lists lists = nearest_by_brute_force(batch, wiring.k - (wiring.with_self ? 1 : 0));
  for (Node node = 0; wiring.with_self && node < batch.nodes(); ++node) lists[node].push_back(node);
  return lists;
}

/// Each node's features, and then its graph's homophily in some of them.
Dense inputs_of(const PlainBatch& batch, const Architecture& architecture) {
  Dense x;
  for (auto row = batch.features.begin(); row != batch.features.end(); row += batch.feature_count) {
    x.emplace_back(row, row + batch.feature_count);
  }
  for (const Index feature : architecture.settings.homophily) {
    const Lists lists = neighbours_of(batch, architecture.wiring);
    for (Index graph = 0; graph < batch.size(); ++graph) {
      const Index first = batch.graph_offsets[graph];
      const Index end = batch.graph_offsets[graph + 1];
      double equal = 0;
      double edges = 0;
      for (Index i = first; i < end; ++i) {
        for (const Node j : lists[i]) equal += x[j][feature] == x[i][feature] ? 1 : 0;
        edges += static_cast<double>(lists[i].size());
      }
      for (Index i = first; i < end; ++i) x[i].push_back(equal / std::max(edges, 1.0));
    }
  }
  return x;
}

PlainBatch with_points(PlainBatch batch, const Dense& x, std::vector<Index> channels) {
  if (channels.empty() && !x.empty()) {
    channels.resize(x[0].size());
    std::iota(channels.begin(), channels.end(), 0);
  }
  batch.coordinate_count = std::ssize(channels);
  batch.coordinates.clear();
  for (const Row& row : x) {
    for (const Index channel : channels)
      batch.coordinates.push_back(static_cast<float>(row[channel]));
  }
  return batch;
}

}  // namespace

Dense PlainNetwork::logits(const PlainBatch& batch, bool training,
                           const std::vector<Dense>& kept) const {
  const EdgeConvSettings& settings = architecture.settings;
  const Evaluation evaluate{settings, weights, training};
  const Wiring& wiring = architecture.wiring;
  Dense x = evaluate.normalised("input_norm", inputs_of(batch, architecture), settings.input_norm);

  const bool concatenates = settings.concatenate != Concatenate::none;
  const bool with_input = settings.concatenate == Concatenate::with_input;
  Dense nodes = with_input ? x : Dense();
  Index width = with_input ? batch.feature_count + std::ssize(settings.homophily) : 0;
  for (std::size_t i = 0; i < settings.layers.size(); ++i) {
    const Lists lists = neighbours_of(
        i > 0 && settings.dynamic ? with_points(batch, x, *settings.dynamic) : batch, wiring);
    x = evaluate.layer("conv" + std::to_string(i + 1), settings.layers[i], x, lists,
                       wiring.pads ? wiring.k : 0);
    nodes = concatenates ? side_by_side(nodes, x) : x;
    width = settings.layers[i].widths.back() + (concatenates ? width : 0);
  }
  if (!settings.node_widths.empty()) {
    nodes = evaluate.activated(evaluate.maps("nodes", settings.node_widths.size(), nodes));
    width = settings.node_widths.back();
  }

  Dense graphs;
  for (const Pooling kind : settings.poolings)
    graphs = side_by_side(graphs, pooled(nodes, batch.graph_offsets, kind, width));
  const HeadSettings& head = settings.head;
  for (int i = 0, module = 0; i < std::ssize(head.widths); ++i) {
    graphs = evaluate.activated(evaluate.map("head", module, graphs, head.batch_norm));
    module += 2 + (head.batch_norm ? 1 : 0) + (head.dropout_of(i) > 0 ? 1 : 0);
    if (!kept.empty()) graphs = combined(graphs, kept[i], std::multiplies<>());
  }
  return evaluate.linear("clf", graphs);
}

double mean_cross_entropy(const Dense& logits, const std::vector<int>& labels, double smoothing) {
  double loss = 0;
  for (std::size_t graph = 0; graph < logits.size(); ++graph) {
    const Row& row = logits[graph];
    double sum = 0;
    for (const double logit : row) sum += std::exp(logit);
    const double mean =
        std::accumulate(row.begin(), row.end(), 0.0) / static_cast<double>(row.size());
    loss += std::log(sum) - (1 - smoothing) * row[labels[graph]] - smoothing * mean;
  }
  return loss / static_cast<double>(logits.size());
}

}  // namespace edgestep::test
