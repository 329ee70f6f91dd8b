// How the cells of a table's column become numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/heartbeat.h"
#include "embedding/attributes/layout.h"

namespace edgestep {

/// A column's texts, end to end. Only the whole column can tell what kind it is.
class TableCells {
 public:
  void add(std::string_view cell) {
    text_ += cell;
    lengths_.push_back(static_cast<std::uint32_t>(cell.size()));
  }

  /// Calls visit(row, cell) in order.
  template <class Visit>
  void for_each(const Visit& visit) const {
    const char* start = text_.data();
    for (Node row = 0; row < std::ssize(lengths_); start += lengths_[row++]) {
      heartbeat_in_loop(row);
      visit(row, std::string_view(start, lengths_[row]));
    }
  }

 private:
  std::string text_;
  std::vector<std::uint32_t> lengths_;
};

/// Finds the kind of a column, and its terms. A term that only one row has is left out, since it
/// relates no two nodes. A column that has nothing else gets the width 0.
AttributeField describe_field(std::string name, const TableCells& cells, bool holds_codes);

struct FieldValue {
  Node row;
  Node column;  ///< within the field
  float value;
};

/// A missing number or date gives a NaN, and a term that the field lacks gives nothing. `ids` and
/// `place` are for messages.
std::vector<FieldValue> read_field(const AttributeField& field, const TableCells& cells,
                                   std::optional<char> decimal_mark,
                                   const std::vector<std::string>& ids, const std::string& place);

}  // namespace edgestep
