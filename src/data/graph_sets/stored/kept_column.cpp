#include "data/graph_sets/stored/kept_column.h"

#include <fmt/format.h>

#include "base/text.h"

namespace edgestep {
namespace {

std::vector<std::string> spell_rows(const Array& array, Index first, Index count) {
  if (array.holds_text() || array.format().is_integer()) return array.read_text(first, count);
  std::vector<double> values;
  array.read(first, count, values);
  std::vector<std::string> texts(values.size());
  std::ranges::transform(values, texts.begin(), [&](double value) {
    return array.fits_float32() ? fmt::to_string(static_cast<float>(value)) : fmt::to_string(value);
  });
  return texts;
}

}  // namespace

void KeptColumn::meet(ArraySource& file, const Layout& layout) {
  const Array& array = *arrays_.emplace_back(&file[name_]);
  // Where there are as many rows as graphs, the first file's reading holds.
  if (arrays_.size() == 1) {
    is_stored_by_node_ = layout.fits(array) && (allows_nodes_ || array.rows() != layout.graphs());
    width_ = array.width(is_stored_by_node_ ? layout.dimensions() : 1);
    if (!array.holds_text()) format_ = array.format();
  }
  if (is_stored_by_node_ ? !layout.fits(array) : array.rows() != layout.graphs()) {
    array.fail(
        fmt::format("data.keep needs a row for each of {} or for each node, but its shape is {}",
                    count_of(layout.graphs(), "graph"), array.shape_text()));
  }
  if (array.holds_text() == format_.has_value() ||
      (format_ && array.format().kind != format_->kind) ||
      array.width(is_stored_by_node_ ? layout.dimensions() : 1) != width_) {
    array.fail(
        "its type or its width differs from the first file's, so data.keep cannot join them");
  }
  if (format_) format_->bytes = std::max(format_->bytes, array.format().bytes);
}

void KeptColumn::read(const GraphRange& range, std::vector<std::string>& values) const {
  const Array& array = *arrays_[range.file];
  if (!is_stored_by_node_) {
    std::ranges::move(spell_rows(array, range.first_graph, range.graphs),
                      std::back_inserter(values));
    return;
  }
  const std::vector<std::string> cells = spell_rows(array, range.first_row(), range.rows());
  const auto add = [&](Index cell) {
    std::copy_n(cells.begin() + cell * width_, width_, std::back_inserter(values));
  };
  if (is_of_nodes()) {
    for (Index node = 0; node < range.nodes; ++node) add(range.cell_of(node));
    return;
  }

  // Such as the graph ids, which a flat table repeats in every row.
  for (Index i = 0; i < range.graphs; ++i) {
    const auto first = cells.begin() + range.first_cell(i) * width_;
    const auto end = cells.begin() + range.first_cell(i + 1) * width_;
    if (first == end || !std::equal(first + width_, end, first)) {
      array.fail(fmt::format("graph {} has {} in it, but data.keep needs one for each graph",
                             range.first_graph + i, first == end ? "no value" : "several values"));
    }
    add(range.first_cell(i));
  }
}

}  // namespace edgestep
