// Splitting a line of a text table into fields.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace edgestep {

/// The delimiter that stands for any run of spaces and tabs.
inline constexpr char blanks = ' ';

/// The delimiter of a table of one column.
inline constexpr char no_delimiter = '\n';

/// The delimiter that stands for "::".
inline constexpr char double_colon = '\x1F';

inline bool is_blank(char c) { return c == ' ' || c == '\t'; }

class Fields {
 public:
  /// Drops the blanks around each field, and undoes quoting as in CSV. The fields last until the
  /// next call, and no longer than `line`. Returns false if a quotation is malformed.
  bool split(std::string_view line, char delimiter);

  std::size_t size() const { return fields_.size(); }
  std::string_view operator[](std::size_t i) const { return fields_[i]; }
  auto begin() const { return fields_.begin(); }
  auto end() const { return fields_.end(); }

 private:
  bool take_quoted(std::string_view& rest);
  bool take_with_doubled_quotes(std::string_view& rest);
  std::string_view respell_double_colons(std::string_view line);

  std::vector<std::string_view> fields_;
  std::string unquoted_;
  std::string respelt_;
};

/// A delimiter's name in messages, such as "commas" or "spaces".
std::string delimiter_name(char delimiter);

}  // namespace edgestep
