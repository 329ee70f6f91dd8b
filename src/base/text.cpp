#include "base/text.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <memory>

#include "edgestep/error.h"

namespace edgestep {

namespace {

const utf8proc_uint8_t* unsigned_bytes(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

/// The first character of a text.
struct Character {
  explicit Character(std::string_view text)
      : length(utf8proc_iterate(unsigned_bytes(text), std::ssize(text), &code)) {}

  bool is_valid() const { return length > 0; }
  /// Whether it moves the cursor, breaks the line or changes the direction of writing.
  bool is_control() const {
    const utf8proc_property_t& property = *utf8proc_get_property(code);
    const auto is_among = [](int value, std::initializer_list<int> values) {
      return std::ranges::count(values, value) > 0;
    };
    return is_among(property.category,
                    {UTF8PROC_CATEGORY_CC, UTF8PROC_CATEGORY_ZL, UTF8PROC_CATEGORY_ZP}) ||
           is_among(property.bidi_class,
                    {UTF8PROC_BIDI_CLASS_LRE, UTF8PROC_BIDI_CLASS_RLE, UTF8PROC_BIDI_CLASS_LRO,
                     UTF8PROC_BIDI_CLASS_RLO, UTF8PROC_BIDI_CLASS_PDF, UTF8PROC_BIDI_CLASS_LRI,
                     UTF8PROC_BIDI_CLASS_RLI, UTF8PROC_BIDI_CLASS_FSI, UTF8PROC_BIDI_CLASS_PDI});
  }

  utf8proc_int32_t code = 0;
  Index length;
};

/// Whether every character that is not ASCII is well-formed and passes the test.
template <class Test>
bool all_beyond_ascii(std::string_view text, const Test& test) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (static_cast<unsigned char>(text[at]) < 0x80) continue;
    const Character next(text.substr(at));
    if (!next.is_valid() || !test(next.code)) return false;
    at += next.length - 1;
  }
  return true;
}

std::string escape(std::string_view text, std::string_view spared, std::size_t longest) {
  std::string escaped;
  while (!text.empty()) {
    if (escaped.size() >= longest) return escaped + "...";
    const Character first(text);
    const std::string_view character = text.substr(0, std::max<Index>(1, first.length));
    text.remove_prefix(character.size());
    if (first.is_valid() &&
        (!first.is_control() || spared.find(character) != std::string_view::npos)) {
      escaped += character;
      continue;
    }
    for (const char c : character)
      escaped += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return escaped;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

bool is_utf8(std::string_view text) {
  return all_beyond_ascii(text, [](int) { return true; });
}

std::string printable(std::string_view text) { return escape(text, "\t\n", SIZE_MAX); }

std::string quote(std::string_view text) { return '\'' + escape(text, "", 80) + '\''; }

std::string quote_all(const std::vector<std::string>& texts) {
  constexpr std::size_t most = 20;
  std::string list = texts.empty() ? "nothing" : "";
  for (std::size_t i = 0; i < std::min(most, texts.size()); ++i) {
    list += (i > 0 ? ", " : "") + quote(texts[i]);
  }
  return texts.size() > most ? list + " and more" : list;
}

std::string count_of(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string format_bytes(Index bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB"};
  double value = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; value >= 1024 && unit + 1 < units.size(); ++unit) value /= 1024;
  return fmt::format("{:.1f} {}", value, units[unit]);
}

std::string format_seconds(double seconds) {
  if (seconds < 60) return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 2 : 0);
  const auto whole = static_cast<Index>(seconds);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

}  // namespace edgestep
