#include "formats/text/fields.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "base/text.h"
#include "formats/text/byte_search.h"

namespace edgestep {

bool Fields::take_quoted(std::string_view& rest) {
  const std::size_t close =
      find_marked(rest, 1, [](std::uint64_t word) { return mark_equal(word, '"'); });
  if (close == rest.size()) return false;
  if (close + 1 < rest.size() && rest[close + 1] == '"') return take_with_doubled_quotes(rest);
  fields_.emplace_back(rest.data() + 1, close - 1);
  rest.remove_prefix(close + 1);
  return true;
}

[[gnu::noinline]] bool Fields::take_with_doubled_quotes(std::string_view& rest) {
  const std::size_t start = unquoted_.size();
  if (start == 0) unquoted_.reserve(rest.size());  // Fields point into it, so it must not move.
  do {
    const std::size_t close = rest.find('"', 1);
    if (close == std::string_view::npos) return false;
    unquoted_ += rest.substr(1, close - 1);
    rest.remove_prefix(close + 1);
    if (rest.starts_with('"')) unquoted_ += '"';
  } while (rest.starts_with('"'));
  fields_.push_back(std::string_view(unquoted_).substr(start));
  return true;
}

[[gnu::noinline]] std::string_view Fields::respell_double_colons(std::string_view line) {
  respelt_ = line;
  boost::replace_all(respelt_, "::", std::string(1, double_colon));
  return respelt_;
}

bool Fields::split(std::string_view line, char delimiter) {
  if (delimiter == double_colon) line = respell_double_colons(line);
  const std::string_view whole = line;
  fields_.clear();
  unquoted_.clear();
  const bool by_blanks = delimiter == blanks;
  const auto is_padding = [&](char c) { return is_blank(c) && (by_blanks || c != delimiter); };
  const auto ends_field = [&](char c) { return by_blanks ? is_blank(c) : c == delimiter; };
  const auto mark_end = [&](std::uint64_t word) {
    return mark_equal(word, delimiter) | (by_blanks ? mark_equal(word, '\t') : 0);
  };
  const auto skip_padding = [&] {
    while (!line.empty() && is_padding(line.front())) line.remove_prefix(1);
  };

  while (true) {
    skip_padding();
    if (by_blanks && line.empty()) return true;
    if (by_blanks && fields_.size() >= 2 && (line.front() == '#' || line.front() == '{')) {
      // A remark, or NetworkX's dictionary of attributes, runs to the end of the line.
      if (line.front() == '{') fields_.push_back(line);
      return true;
    }
    if (!line.empty() && line.front() == '"') {
      if (!take_quoted(line)) return false;
      if (!by_blanks) skip_padding();
      if (!line.empty() && !ends_field(line.front())) return false;
    } else {
      const std::size_t start = whole.size() - line.size();
      std::string_view field = line.substr(0, find_marked(whole, start, mark_end) - start);
      line.remove_prefix(field.size());
      while (!field.empty() && is_blank(field.back())) field.remove_suffix(1);
      fields_.emplace_back(field.data(), field.size());
    }
    if (line.empty()) return true;
    line.remove_prefix(1);
  }
}

std::string delimiter_name(char delimiter) {
  switch (delimiter) {
    case blanks:
      return "spaces";
    case '\t':
      return "tabs";
    case double_colon:
      return "'::'";
    case ',':
      return "commas";
    case ';':
      return "semicolons";
    default:
      return quote({&delimiter, 1});
  }
}

}  // namespace edgestep
