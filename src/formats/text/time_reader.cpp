#include "formats/text/time_reader.h"

#include <fmt/format.h>

#include <clocale>
#include <cmath>
#include <cstring>
#include <ctime>

#include "base/text.h"
#include "edgestep/error.h"

namespace edgestep {
namespace {

constexpr const char* mixed_times = "the times are both numbers and dates; write them all alike";

/// Returns the rest of the text, or null if no format fits its start.
const char* read_as(std::initializer_list<const char*> formats, const char* text, std::tm& time) {
  static const locale_t english = newlocale(LC_ALL_MASK, "C", nullptr);
  for (const char* format : formats) {
    std::tm read = time;
    const char* rest = strptime_l(text, format, &read, english);
    if (rest == nullptr || is_digit(*rest) || read.tm_year < 1000 - 1900) continue;
    time = read;
    return rest;
  }
  return nullptr;
}

std::optional<double> read_date(std::initializer_list<const char*> formats, const char* text) {
  std::tm time{};
  const char* rest = read_as(formats, text, time);
  if (rest == nullptr) return std::nullopt;
  double fraction = 0;
  if (*rest != '\0') {
    rest = read_as({"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M"},
                   rest + std::strspn(rest, "T, "), time);
    if (rest == nullptr) return std::nullopt;
    if (*rest == '.') rest = std::from_chars(rest, rest + std::strlen(rest), fraction).ptr;
    if (const char* after_zone = read_as({" %z", " UTC", " GMT"}, rest, time)) rest = after_zone;
  }
  const int day = time.tm_mday;
  const auto zone = time.tm_gmtoff;
  const auto seconds = timegm(&time) - zone;
  // timegm takes 30 February for a day in March.
  if (*rest != '\0' || time.tm_mday != day) return std::nullopt;
  return static_cast<double>(seconds) + fraction;
}

}  // namespace

std::optional<std::string> TimeReader::add(double number) {
  if (!std::isfinite(number)) return fmt::format("a time must be finite, not {}", number);
  if (!has_numbers_ && (!day_first_ || !day_first_->empty())) return mixed_times;
  has_numbers_ = true;
  day_first_.value().push_back(number);
  return std::nullopt;
}

std::optional<std::string> TimeReader::add(std::string_view date) {
  const std::string text(date);
  std::optional<double> by_day = read_date({"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y",
                                            "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y"},
                                           text.c_str());
  std::optional<double> by_month = by_day;
  if (!by_day) {
    by_day = read_date({"%d/%m/%Y", "%d-%m-%Y"}, text.c_str());
    by_month = read_date({"%m/%d/%Y", "%m-%d-%Y"}, text.c_str());
  }
  if (!by_day && !by_month) {
    return fmt::format(
        "expected a number or a date such as 2020-12-31 23:59 for the time, but found {}",
        quote(date));
  }
  if (has_numbers_) return mixed_times;
  if (ambiguous_.empty() && by_day != by_month) ambiguous_ = date;
  for (const auto& [times, time] : {std::pair{&day_first_, by_day}, {&month_first_, by_month}}) {
    if (!time) times->reset();
    if (time && *times) (*times)->push_back(*time);
  }
  if (day_first_ || month_first_) return std::nullopt;
  return fmt::format(
      "{} and earlier dates disagree on whether the day or the month is first; "
      "write them as 2020-12-31",
      quote(date));
}

std::vector<double> TimeReader::finish(const std::string& place) {
  if (day_first_ && month_first_ && !ambiguous_.empty()) {
    throw InputError(fmt::format(
        "{}: cannot tell whether the day or the month is first in {}; write dates as 2020-12-31",
        place, quote(ambiguous_)));
  }
  return std::move(day_first_ ? *day_first_ : month_first_.value());
}

}  // namespace edgestep
