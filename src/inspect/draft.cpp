#include "inspect/draft.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace edgestep {
namespace {

std::vector<std::string_view> split(std::string_view text, char delimiter) {
  std::vector<std::string_view> parts;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1) {
    end = std::min(text.size(), text.find(delimiter, at));
    parts.push_back(text.substr(at, end - at));
  }
  return parts;
}

}  // namespace

void Draft::set(const std::string& key, std::string value, const std::string& guess) {
  settings_.push_back({key, std::move(value), guess.empty() ? "" : "guess: " + guess, true});
}

void Draft::offer(const std::string& key, std::string value, std::string reason) {
  settings_.push_back({key, std::move(value), std::move(reason), false});
}

bool Draft::has(const std::string& key) const {
  return std::any_of(settings_.begin(), settings_.end(), [&](const Setting& setting) {
    return setting.is_active && setting.key == key;
  });
}

void Draft::remark(std::string_view lines) {
  for (const std::string_view line : split(lines, '\n'))
    remarks_ += fmt::format("# {}\n", printable(line));
}

std::vector<Value> Draft::assignments() const {
  std::vector<Value> values;
  for (const Setting& setting : settings_) {
    if (setting.is_active) values.push_back(parse_assignment(setting.key + '=' + setting.value));
  }
  return values;
}

std::string Draft::to_yaml() const {
  // Sections come in the manual's order, and a section's own sections first within it.
  const auto rank = [](const Setting& setting) {
    const std::vector<std::string_view> parts = split(setting.key, '.');
    return std::pair(std::string_view("data graph model train evaluate run").find(parts[0]),
                     parts.size() > 2 ? parts[1] : "~");
  };
  std::vector<Setting> sorted = settings_;
  std::stable_sort(sorted.begin(), sorted.end(),
                   [&](const Setting& a, const Setting& b) { return rank(a) < rank(b); });

  std::string text = remarks_;
  std::vector<std::string_view> open;
  for (const Setting& setting : sorted) {
    const std::vector<std::string_view> parts = split(setting.key, '.');
    std::size_t depth =
        std::mismatch(open.begin(), open.end(), parts.begin(), parts.end() - 1).first -
        open.begin();
    for (; depth + 1 < parts.size(); ++depth)
      text += fmt::format("{:{}}{}:\n", "", 2 * depth, parts[depth]);
    open.assign(parts.begin(), parts.end() - 1);
    text += fmt::format("{:{}}{}{}: {}{}{}\n", "", 2 * depth, setting.is_active ? "" : "# ",
                        parts.back(), setting.value, setting.comment.empty() ? "" : "  # ",
                        setting.comment);
  }
  return text;
}

std::string yaml_text(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '/' || c == '.' || c == '-';
  };
  if (std::all_of(text.begin(), text.end(), is_plain) && text.size() > 1 &&
      lower_case(text) != "null")
    return std::string(text);
  std::string escaped;
  for (const char c : text) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c == '\n' ? "\\n" : std::string(1, c);
  }
  return '"' + printable(escaped) + '"';
}

}  // namespace edgestep
