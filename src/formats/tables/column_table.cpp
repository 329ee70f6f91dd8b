#include "formats/tables/column_table.h"

#include <algorithm>

#include "base/text.h"
#include "edgestep/error.h"

namespace edgestep {
namespace {

bool holds_lists(const Array& array) {
  return array.width() != 1 || array.piece_offsets() != nullptr;
}

/// Spells some rows of a column. A null becomes an empty text.
std::vector<std::string> spell(const Array& array, Index first, Index count) {
  std::vector<std::string> cells = array.read_cells(first, count);
  if (array.float_bytes() > 0) std::ranges::replace(cells, std::string("nan"), std::string());
  return cells;
}

std::vector<std::string> spell_sample(const Array& array) {
  const Index rows = std::min(sample_rows, array.rows());
  if (holds_lists(array)) return {};
  std::vector<std::string> cells = spell(array, 0, rows);
  std::erase(cells, "");
  return cells;
}

}  // namespace

ColumnTable::ColumnTable(ArraySource& file, std::string table, std::string key)
    : file_(file), table_(std::move(table)), key_(std::move(key)) {
  std::vector<std::string> names = file.members(table_);
  const auto is_table = [&](const std::string& name) { return table_.empty() && !file.has(name); };
  if (names.size() == 1 && is_table(names[0])) names = file.members(table_ = names[0]);
  if (names.empty() || std::ranges::all_of(names, is_table)) {
    throw InputError(fmt::format("{} has the tables {}; name one in {}.dataset",
                                 file.path().string(), quote_all(file.members("")), key_));
  }
  std::erase_if(names, is_table);
  outline_ = TableOutline::of_names(file.path().string(), names);
  for (OutlinedColumn& column : outline_.columns) {
    try {
      const Array& array = file[member_name(table_, column.name)];
      column.is_typed_as_time = array.holds_times();
      column.sample = spell_sample(array);
    } catch (const InputError&) {
      continue;  // A column that cannot be read is an error only once it is chosen.
    }
  }
}

void ColumnTable::select(std::vector<ChosenColumn> chosen) {
  chosen_ = std::move(chosen);
  for (const auto& [role, position, may_be_empty, is_one_of_many] : chosen_) {
    const Array& array = file_[member_name(table_, outline_.columns.at(position).name)];
    if (holds_lists(array) && is_one_of_many) {
      array.fail(fmt::format(
          "it holds lists; leave it out of {0}.columns, or name it alone in {0}.dataset", key_));
    }
    if (holds_lists(array)) {
      array.fail(fmt::format("it holds lists; give each {0} a row of its own, or set {1}.{0}", role,
                             key_));
    }
    arrays_.push_back(&array);
  }
}

std::string ColumnTable::description() const {
  return (table_.empty() ? "a table" : "the table " + quote(table_)) +
         describe_choice(outline_, chosen_);
}

void ColumnTable::for_each_row(
    const std::function<void(Index, View<const std::string_view>)>& visit) const {
  constexpr Index block = Index{1} << 14;
  std::vector<std::vector<std::string>> columns(arrays_.size());
  std::vector<std::string_view> cells(arrays_.size());
  for (Index first = 0; first < arrays_[0]->rows(); first += block) {
    const Index count = std::min(block, arrays_[0]->rows() - first);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const Array& array = *arrays_[i];
      columns[i] =
          chosen_[i].may_be_empty ? spell(array, first, count) : array.read_text(first, count);
    }
    for (Index row = 0; row < count; ++row) {
      for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = columns[i][row];
      visit(first + row, view_of(cells));
    }
  }
}

}  // namespace edgestep
