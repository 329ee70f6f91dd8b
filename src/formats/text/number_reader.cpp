#include "formats/text/number_reader.h"

#include <algorithm>
#include <string>

#include "base/text.h"

namespace edgestep {
namespace {

/// Moves the leading digits to `plain`, and counts them.
std::size_t take_digits(std::string_view& text, std::string& plain) {
  const std::size_t count = std::find_if_not(text.begin(), text.end(), is_digit) - text.begin();
  plain += text.substr(0, count);
  text.remove_prefix(count);
  return count;
}

bool take(std::string_view& text, std::initializer_list<std::string_view> choices) {
  for (const std::string_view choice : choices) {
    if (!text.starts_with(choice)) continue;
    text.remove_prefix(choice.size());
    return true;
  }
  return false;
}

std::optional<double> parse_with_mark(std::string_view text, char mark) {
  std::string plain = take(text, {"-", "\u2212"}) ? "-" : "";
  if (plain.empty()) take(text, {"+"});
  const bool starts_with_zero = text.starts_with('0');
  const std::size_t leading = take_digits(text, plain);
  while (leading >= 1 && leading <= 3 && !starts_with_zero &&
         take(text, {mark == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2019"})) {
    if (take_digits(text, plain) != 3) return std::nullopt;
  }
  if (text.starts_with(mark == '.' ? ',' : '.')) return std::nullopt;
  if (take(text, {{&mark, 1}})) plain += '.';
  return parse_number<double>(plain += text);
}

}  // namespace

void NumberReader::learn(std::string_view text) {
  const bool by_point = parse_with_mark(text, '.').has_value();
  const bool by_comma = parse_with_mark(text, ',').has_value();
  proved_point_ |= by_point && !by_comma;
  proved_comma_ |= by_comma && !by_point;
}

bool NumberReader::reads_plainly(std::string_view text) const {
  const bool by_point = given_ ? given_ == '.' : proved_point_ && !proved_comma_;
  return by_point || text.find('.') == std::string_view::npos;
}

NumberReader::Reading NumberReader::read(std::string_view text) {
  if (reads_plainly(text)) {
    if (const auto value = parse_number<double>(text)) return {value};
  }
  if (given_) return {parse_with_mark(text, *given_)};

  learn(text);
  if (assumed_point_ && proved_comma_) return {.is_ambiguous = true};
  const std::optional<double> point = parse_with_mark(text, '.');
  const std::optional<double> comma = parse_with_mark(text, ',');
  if (!point || !comma || point == comma) return {point ? point : comma};
  if (proved_point_ != proved_comma_) return {proved_point_ ? point : comma};
  if (proved_comma_ || text.find('.') == std::string_view::npos) return {.is_ambiguous = true};
  assumed_point_ = true;
  return {point};
}

bool is_number(std::string_view text) {
  return parse_with_mark(text, '.') || parse_with_mark(text, ',');
}

}  // namespace edgestep
