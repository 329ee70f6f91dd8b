#include "data/edges/odd_spelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/unicode.h"
#include "formats/arrays/array.h"
#include "formats/text/csv.h"
#include "formats/text/number_reader.h"

namespace edgestep {

std::vector<std::string> other_spellings(std::string_view text) {
  if (!without_guard(text).empty()) return {std::string(without_guard(text))};
  if (const auto value = parse_number<double>(text);
      value && text.find_first_of(".eE") != std::string_view::npos && is_exact_integer(*value))
    return {std::to_string(static_cast<Index>(*value))};
  if (const std::size_t remark = text.find(" #"); remark != std::string_view::npos)
    return {std::string(text.substr(0, remark))};
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 128; }) || !is_utf8(text))
    return {};
  return {compose_accents(text), separate_accents(text), visible_text(text)};
}

bool looks_missing(std::string_view text) {
  constexpr auto placeholders = std::to_array<std::string_view>(
      {"?", ".", "\\N", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "None", "null", "NULL"});
  return std::ranges::count(placeholders, text) > 0 ||
         text.find_first_not_of('-') == std::string_view::npos;
}

std::string doubt_spelling(std::string_view text,
                           const std::function<bool(std::string_view)>& is_another) {
  if (std::ranges::all_of(text, is_digit)) return "";
  if (looks_missing(text)) return fmt::format("{} may stand for a missing one", quote(text));
  if (text.find_first_of("([") == 0 && text.find_first_of(")]") == std::string_view::npos)
    return fmt::format("{} starts a bracket, which may stand around its row", quote(text));
  if (text.size() > 4 && text.substr(text.size() - 4, 2) == "E+" && is_number(text))
    return fmt::format("{} looks rounded by a spreadsheet, which makes several into one",
                       quote(text));
  // A gene may be called 1e5, and a hash may read so by chance.
  if (is_number(text) && text.find('.') == std::string_view::npos) return "";
  std::vector<std::string> others = other_spellings(text);
  if (text.ends_with('.')) others.emplace_back(text.substr(0, text.size() - 1));
  for (const std::string& other : others) {
    if (other != text && is_another(other))
      return fmt::format("{} may be another spelling of {}", spelt_out(text), spelt_out(other));
  }
  return "";
}

}  // namespace edgestep
