#include "embedding/attributes/encoding.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_set>

namespace edgestep {
namespace {

/// Hashed words may have far more columns than values, so nothing else is sized by the columns.
std::vector<Node> columns_in_use(const SparseRows& values) {
  std::unordered_set<Node> distinct;
  for (const Node column : values.indices) distinct.insert(column);
  std::vector<Node> columns(distinct.begin(), distinct.end());
  std::ranges::sort(columns);
  return columns;
}

/// Each entry's place among the sorted `columns`, or no_node.
std::vector<Node> places_among(const std::vector<Node>& columns, const SparseRows& values) {
  std::vector<Node> places(values.entries());
  parallel_each(values.entries(), 1 << 14, [&](Index at) {
    const Node column = values.indices[at];
    if (column < std::ssize(columns) && columns[column] == column) {
      places[at] = column;
      return;
    }
    const auto found = std::ranges::lower_bound(columns, column);
    places[at] = found != columns.end() && *found == column
                     ? static_cast<Node>(found - columns.begin())
                     : no_node;
  });
  return places;
}

double median_of(std::vector<double>& values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

struct ColumnScale {
  double centre = 0;
  double spread = 1;
  double weight = 0;  ///< 0 if the column is not kept
  Index others = 0;   ///< how many values differ from the centre
};

ColumnScale scale_of(View<const float> stored, Index rows, bool counts_a_term) {
  std::vector<double> values;
  std::copy_if(stored.begin(), stored.end(), std::back_inserter(values),
               [](float value) { return !std::isnan(value); });
  const Index zeros = rows - stored.size;
  const Index known = zeros + std::ssize(values);
  ColumnScale scale;
  if (2 * zeros < known && (!counts_a_term || zeros == 0)) {
    values.resize(known);
    scale.centre = median_of(values);
    std::erase(values, scale.centre);
  }
  scale.others = std::ssize(values);
  if (scale.others < 2) return {};
  for (double& value : values) value = std::abs(value - scale.centre);
  scale.spread = std::clamp(median_of(values), 1e-37, 1e38);
  scale.weight =
      1 + std::log(static_cast<double>(1 + known) / static_cast<double>(1 + scale.others));
  return scale;
}

/// A column of rare categories would otherwise outweigh all the numbers beside it. A cell of n
/// terms gets a mean square of about 2 √n, where a number has 1.
void balance_terms(View<ColumnScale> scales, Index rows) {
  double terms = 0;
  double square = 0;
  for (const ColumnScale& scale : scales) {
    const double share = static_cast<double>(scale.others) / static_cast<double>(rows);
    terms += share;
    square += share * scale.weight * scale.weight;
  }
  if (square == 0) return;
  const double factor = std::sqrt(2 * std::min(terms, std::sqrt(terms)) / square) / std::asinh(1.0);
  for (ColumnScale& scale : scales) scale.weight *= factor;
}

}  // namespace

AttributeEncoding AttributeEncoding::fit(const AttributeLayout& layout, const SparseRows& values) {
  const std::vector<Node> used = columns_in_use(values);
  std::vector<Index> offsets(used.size() + 1);
  std::vector<float> by_column(values.entries());
  const std::vector<Node> places = places_among(used, values);
  counting_sort(
      view_of(offsets),
      [&](const auto& emit) {
        for (Index at = 0; at < values.entries(); ++at) emit(places[at], values.values[at]);
      },
      [&](Index at, Node /*place*/, float value) { by_column[at] = value; });

  std::vector<ColumnScale> scales(used.size());
  Index first = 0;
  Index next_column = 0;
  for (const AttributeField& field : layout.fields) {
    const Index end = std::ranges::lower_bound(used, next_column += field.width) - used.begin();
    parallel_each(end - first, 16, [&](Index i) {
      const Index start = offsets[first + i];
      scales[first + i] = scale_of(view_of(by_column).part(start, offsets[first + i + 1] - start),
                                   values.rows(), field.counts_terms());
    });
    if (field.counts_terms())
      balance_terms(view_of(scales).part(first, end - first), values.rows());
    first = end;
  }

  AttributeEncoding encoding;
  for (std::size_t i = 0; i < used.size(); ++i) {
    if (scales[i].weight == 0) continue;
    encoding.columns.push_back(used[i]);
    encoding.centres.push_back(static_cast<float>(scales[i].centre));
    encoding.spreads.push_back(static_cast<float>(scales[i].spread));
    encoding.weights.push_back(static_cast<float>(scales[i].weight));
  }
  return encoding;
}

SparseRows AttributeEncoding::encode(const SparseRows& values) const {
  // In these columns a 0, which is not stored, differs from the centre.
  std::vector<Node> centred;
  for (Node place = 0; place < width(); ++place) {
    if (centres[place] != 0) centred.push_back(place);
  }
  const std::vector<Node> places = places_among(columns, values);
  SparseRows encoded{width()};
  encoded.indices.reserve(values.entries());
  encoded.values.reserve(values.entries());
  const auto add = [&](Node place, float value) {
    if (!std::isnan(value) && value != centres[place]) encoded.add(place, value);
  };
  for (Index row = 0; row < values.rows(); ++row) {
    heartbeat_in_loop(row);
    auto next = centred.begin();
    for (Index at = values.offsets[row]; at < values.offsets[row + 1]; ++at) {
      if (places[at] == no_node) continue;
      for (; next != centred.end() && *next <= places[at]; ++next) {
        if (*next < places[at]) add(*next, 0);
      }
      add(places[at], values.values[at]);
    }
    for (; next != centred.end(); ++next) add(*next, 0);
    encoded.end_row();
  }

  parallel_each(encoded.rows(), 256, [&](Index row) {
    const Index first = encoded.offsets[row];
    const View<float> own = view_of(encoded.values).part(first, encoded.offsets[row + 1] - first);
    for (Index i = 0; i < own.size; ++i) {
      const Node place = encoded.indices[first + i];
      own[i] = weights[place] *
               static_cast<float>(std::asinh((double{own[i]} - centres[place]) / spreads[place]));
    }
    const float length = std::sqrt(std::inner_product(own.begin(), own.end(), own.begin(), 1.0F));
    for (float& value : own) value /= length;
  });
  return encoded;
}

}  // namespace edgestep
