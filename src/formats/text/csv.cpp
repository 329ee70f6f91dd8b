#include "formats/text/csv.h"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "base/text.h"

namespace edgestep {
namespace {

std::string in_quotes(std::string_view text) {
  std::ostringstream quoted;
  quoted << std::quoted(text, '"', '"');
  return quoted.str();
}

bool is_formula(std::string_view text) {
  if (text.find_first_of("=+-@\t\r") != 0) return false;
  // A spreadsheet takes "-inf" and "+nan" for formulas too.
  return !parse_number<double>(text) || text.find_first_of("nN") != std::string_view::npos;
}

}  // namespace

std::string csv_field(std::string_view text, bool exact) {
  const std::string safe = (!exact && is_formula(text) ? "'" : "") + std::string(text);
  // Where the list separator is a semicolon, an unquoted semicolon would start a new cell.
  return safe.find_first_of(",;\"\t\r\n") == std::string::npos ? safe : in_quotes(safe);
}

std::string_view without_guard(std::string_view field) {
  return field.starts_with('\'') && is_formula(field.substr(1)) ? field.substr(1) : "";
}

bool is_plain_in_tsv(std::string_view text) {
  return !text.starts_with('"') &&
         std::ranges::none_of(text, [](char c) { return c == '\t' || c == '\r' || c == '\n'; });
}

std::string tsv_field(std::string_view text) {
  return is_plain_in_tsv(text) ? std::string(text) : in_quotes(text);
}

}  // namespace edgestep
