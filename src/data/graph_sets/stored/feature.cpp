#include "data/graph_sets/stored/feature.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "data/graph_sets/stored/columns.h"
#include "data/graph_sets/stored/looked_up_array.h"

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
  if (source_.formula) {
    formula_.emplace(*source_.formula);
    columns_ = {0};
    scale_ = source_.scale;
    shift_ = source_.shift;
  }
  if (source_.file.empty()) return;
  const std::unique_ptr<ArraySource> file =
      source_.table ? nullptr : open_array_source(source_.file);
  const Array& array = source_.table ? *source_.table : (*file)[source_.values.dataset];
  if (!formula_) choose(array, 1);
  own_table_ = array.read_all();
  if (!formula_) add_table(array, own_table_);
}

std::vector<const Array*> Feature::arrays(Index file) const {
  if (!formula_) return {files_[file].nodes};
  std::vector<const Array*> all = formula_->arrays(file);
  if (!looked_up_.empty()) std::ranges::replace(all, looked_up_[file].get(), files_[file].nodes);
  return all;
}

InputColumn Feature::scaling(Index i) const {
  InputColumn column{.scale = scale_[i], .shift = shift_[i]};
  if (source_.clip.empty()) return column;
  column.least = static_cast<float>(source_.clip[0]);
  column.most = static_cast<float>(source_.clip[1]);
  return column;
}

std::vector<std::string> Feature::names() const {
  const std::string& stem = !source_.name.empty() ? source_.name
                            : source_.formula     ? source_.formula->text()
                                                  : source_.values.dataset;
  if (width() == 1 && (stride_ <= 1 || !source_.name.empty())) return {stem};
  std::vector<std::string> all(width());
  for (Index i = 0; i < width(); ++i) {
    all[i] = source_.one_hot ? fmt::format("{}_{}", stem, (*source_.one_hot)[i])
                             : fmt::format("{}_{}", stem, source_.name.empty() ? columns_[i] : i);
  }
  return all;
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

void Feature::add_to_formula(ArraySource& file, const Layout& layout) {
  InFile& own = files_.emplace_back();
  if (!source_.rows.given()) return formula_.value().add_file(file, layout);
  const Array& rows = file[source_.rows.dataset];
  layout.check(rows);
  const Index table_rows = own_table_.shape.front();
  own = {&rows, {0, table_rows}, choose_column(rows, source_.rows.columns, layout.dimensions())};
  const Matrix<const double> table =
      as_matrix(view_of(own_table_.values), table_rows,
                std::ssize(own_table_.values) / std::max<Index>(1, table_rows));
  looked_up_.push_back(
      std::make_unique<LookedUpArray>(table, rows, layout.dimensions(), own.row_column));
  formula_.value().add_file(file, layout, {source_.table_in_formula(), looked_up_.back().get()});
}

void Feature::add_file(ArraySource& file, const Layout& layout) {
  if (formula_) return add_to_formula(file, layout);
  const Array& nodes = file[source_.datasets().front()];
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
  const Array& array = *files_[range.file].nodes;
  // A padded row may have nulls that are no nodes, and so are not the cause.
  if (!range.layout.padded) array.refuse_nulls(range.first_row() + range.cell_of(node), 1);
  array.fail(fmt::format("{}: {}", range.describe(node), cause));
}

void Feature::fail(const GraphRange& range, Index node, std::string_view cause) const {
  if (formula_) formula_->fail(range, node, cause);
  if (!has_table()) fail_at_node(range, node, cause);
  fail_at_node(range, node, fmt::format("its row of {}: {}", quote(source_.values.dataset), cause));
}

void Feature::fail_for_size(const GraphRange& range, Index node, Index i, double value) const {
  const char* const cut = range.layout.has_row_per_graph ? "data.select" : "data.select_nodes";
  fail(range, node,
       fmt::format(
           "{} {}; {}", formula_ ? "it gives" : fmt::format("column {} holds", columns_[i]), value,
           std::isfinite(value)
               ? "scale it into the range of float32"
               : fmt::format("features and targets must be finite, so mend it or cut it with {}",
                             cut)));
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
  const Index width = std::ssize(columns_);
  std::vector<double> values(range.nodes * width);
  if (!holds_tables()) {
    read(range, view_of(columns_), values.data());
    return values;
  }
  for (auto next = values.begin(); const Index row : checked_rows(range))
    next = std::copy_n(&table_[row * width], width, next);
  return values;
}

void Feature::read(const GraphRange& range, View<const Index> columns, double* out) const {
  if (formula_) {
    if (source_.rows.given()) checked_rows(range);
    formula_->evaluate(range, out);
  } else if (has_table()) {
    look_up(range, columns, out);
  } else {
    range.read(*files_[range.file].nodes, columns, out);
  }
  for (const double ignored : source_.ignore)
    std::replace(out, out + range.nodes * columns.size, ignored, double{NAN});
}

Index Feature::place_of(const GraphRange& range, Index node, double value) const {
  const std::vector<double>& listed = source_.one_hot.value();
  const auto found = std::ranges::find(listed, value);
  if (found == listed.end())
    fail(range, node, fmt::format("{} is not among the values of one_hot", value));
  return found - listed.begin();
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
    fail(range, node,
         fmt::format("over {} values are too many for one_hot or for labels", most_one_hot_values));
}

}  // namespace edgestep
