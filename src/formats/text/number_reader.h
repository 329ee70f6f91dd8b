#pragma once

#include <optional>
#include <string_view>

namespace edgestep {

/// A column's numbers as spreadsheets write them: with a decimal point or comma, and perhaps in
/// groups of thousands. "1,234" is read as the column's other numbers prove it should be.
class NumberReader {
 public:
  struct Reading {
    std::optional<double> value;
    bool is_ambiguous = false;  ///< whether there is no value because the text could be two numbers
  };

  explicit NumberReader(std::optional<char> decimal_mark = std::nullopt) : given_(decimal_mark) {}

  /// Notes which decimal mark the text proves, if any.
  void learn(std::string_view text);
  Reading read(std::string_view text);
  /// Whether read() would now take the text as parse_number() does, if that can read it.
  bool reads_plainly(std::string_view text) const;

 private:
  std::optional<char> given_;
  bool proved_point_ = false;
  bool proved_comma_ = false;
  bool assumed_point_ = false;
};

/// Whether the text is a number, with either a decimal point or a decimal comma.
bool is_number(std::string_view text);

}  // namespace edgestep
