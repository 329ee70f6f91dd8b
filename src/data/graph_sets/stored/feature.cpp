#include "data/graph_sets/stored/feature.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "data/graph_sets/stored/columns.h"

namespace edgestep {
namespace {

constexpr Index most_bytes_of_several_tables = Index{8} << 20;

std::vector<double> for_each_column(const Array& array, const char* key,
                                    const std::vector<double>& given, std::size_t columns) {
  if (given.size() == 1) return std::vector(columns, given.front());
  if (given.size() == columns) return given;
  array.fail(fmt::format("`{}` has {} numbers for {}; give one, or one for each", key, given.size(),
                         count_of(static_cast<Index>(columns), "column")));
}

}  // namespace

Feature::Feature(FeatureSource source)
    : source_(std::move(source)), seeking_(source_.one_hot && source_.one_hot->empty()) {
  if (source_.file.empty()) return;
  const std::unique_ptr<ArraySource> file = open_array_source(source_.file);
  const Array& array = (*file)[source_.values.dataset];
  choose(array, 1);
  own_table_ = array.read_all();
  add_table(array, own_table_);
}

const std::string& Feature::node_dataset() const {
  return (has_table() ? source_.rows : source_.values).dataset;
}

void Feature::choose(const Array& array, Index dimensions) {
  if (!columns_.empty() && array.width(dimensions) != stride_) {
    array.fail(fmt::format("its shape is {}, but in the first file it has {}", array.shape_text(),
                           count_of(stride_, "column")));
  }
  stride_ = array.width(dimensions);
  columns_ = source_.one_hot ? std::vector{choose_column(array, source_.values.columns, dimensions)}
                             : choose_columns(array, source_.values.columns, dimensions);
  scale_ = for_each_column(array, "scale", source_.scale, columns_.size());
  shift_ = for_each_column(array, "shift", source_.shift, columns_.size());
}

RowRange Feature::add_table(const Array& array, const NumberTable& whole) {
  std::vector<double> chosen;
  for (Index row = 0; row < array.rows(); ++row) {
    for (const Index column : columns_) chosen.push_back(whole.values[row * stride_ + column]);
  }
  const Index width = std::ssize(columns_);
  const View<double> last =
      view_of(table_).part(last_table_.first * width, last_table_.count * width);
  if (bytes_of(last) == bytes_of(view_of(chosen))) return last_table_;

  last_table_ = {std::ssize(table_) / width, array.rows()};
  if (last_table_.count > INT32_MAX)
    array.fail("the look-up table has over 2³¹ − 1 rows; store the values for each node");
  table_.insert(table_.end(), chosen.begin(), chosen.end());
  return last_table_;
}

void Feature::meet(ArraySource& file, const Layout& layout) {
  const Array& nodes = file[node_dataset()];
  layout.check(nodes);
  files_.push_back({&nodes, last_table_});
  if (!has_table()) return choose(nodes, layout.dimensions());
  files_.back().row_column = choose_column(nodes, source_.rows.columns, layout.dimensions());
  if (!source_.file.empty()) return;
  const Array& table = file[source_.values.dataset];
  choose(table, 1);
  files_.back().table = &table;
  files_.back().table_rows =
      has_dropped_tables_ ? RowRange{0, table.rows()} : add_table(table, table.read_all());
  if (last_table_.first == 0 || view_of(table_).bytes() <= most_bytes_of_several_tables) return;
  has_dropped_tables_ = true;
  table_ = std::vector<double>();
  for (InFile& each : files_) each.table_rows.first = 0;
}

void Feature::fail_at_node(const GraphRange& range, Index node, std::string_view cause) const {
  Index graph = range.first_graph;
  while (node >= range.layout.sizes[graph]) node -= range.layout.sizes[graph++];
  files_[range.file].nodes->fail(fmt::format("graph {}, node {}: {}", graph, node, cause));
}

void Feature::fail(const GraphRange& range, Index node, std::string_view cause) const {
  if (!has_table()) fail_at_node(range, node, cause);
  fail_at_node(range, node, fmt::format("its row of {}: {}", quote(source_.values.dataset), cause));
}

std::vector<Index> Feature::checked_rows(const GraphRange& range) const {
  const auto& [nodes, table_rows, column, table] = files_[range.file];
  std::vector<double> stored(range.nodes);
  range.read(*nodes, {&column, 1}, stored.data());
  std::vector<Index> rows(range.nodes);
  for (Index node = 0; node < range.nodes; ++node) {
    const double row = stored[node];
    if (!(row >= 0 && row < static_cast<double>(table_rows.count) && is_exact_integer(row))) {
      fail_at_node(range, node,
                   fmt::format("{} is not a row of {}, whose rows are numbered from 0 to {}", row,
                               quote(source_.values.dataset), table_rows.count - 1));
    }
    rows[node] = table_rows[static_cast<Index>(row)];
  }
  return rows;
}

std::vector<double> Feature::values(const GraphRange& range) const {
  std::vector<double> values(range.nodes);
  if (holds_tables()) {
    std::ranges::transform(checked_rows(range), values.begin(),
                           [&](Index row) { return table_[row * columns_.size()]; });
  } else if (has_table()) {
    look_up(range, view_of(columns_).part(0, 1), values.data());
  } else {
    range.read(*files_[range.file].nodes, view_of(columns_).part(0, 1), values.data());
  }
  return values;
}

void Feature::look_up(const GraphRange& range, View<const Index> columns, double* out) const {
  if (range.nodes == 0) return;
  const std::vector<Index> rows = checked_rows(range);
  const auto [first, last] = std::ranges::minmax(rows);
  const auto part = std::make_unique_for_overwrite<double[]>((last + 1 - first) * stride_);
  files_[range.file].table->read_into(first, last + 1 - first, part.get());
  for (const Index row : rows) {
    for (const Index column : columns) *out++ = part[(row - first) * stride_ + column];
  }
}

void Feature::add_one_hot_value(const GraphRange& range, Index node, double value) {
  if (!std::isfinite(value)) fail(range, node, fmt::format("it holds {}", value));
  std::vector<double>& values = source_.one_hot.value();
  const auto place = std::lower_bound(values.begin(), values.end(), value);
  if (place == values.end() || *place != value) values.insert(place, value);
  if (values.size() > most_one_hot_values)
    fail(range, node, fmt::format("over {} values are too many for one_hot", most_one_hot_values));
}

}  // namespace edgestep
