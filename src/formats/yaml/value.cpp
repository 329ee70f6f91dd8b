#include "formats/yaml/value.h"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "edgestep/error.h"
#include "formats/input_file.h"
#include "formats/text/line_reader.h"
#include "formats/yaml/yaml_screen.h"

namespace edgestep {
namespace {

constexpr std::size_t longest_file = std::size_t{4} << 20;
/// Aliases can make a small file endless, or endlessly deep.
constexpr int deepest = 32;
constexpr Index most_values = 250'000;

class Converter {
 public:
  Converter(std::string source, bool with_lines, std::filesystem::path base)
      : source_(std::move(source)), with_lines_(with_lines), base_(std::move(base)) {}

  Value parse(const std::string& text) {
    try {
      screen_yaml(text);
      const std::vector<YAML::Node> documents = YAML::LoadAll(text);
      return convert(documents.empty() ? YAML::Node() : documents[0], 0);
    } catch (const YAML::Exception& error) {
      throw InputError(
          fmt::format("{}: this is not valid YAML: {}", origin(error.mark), error.msg));
    }
  }

 private:
  std::string origin(const YAML::Mark& mark) const {
    return with_lines_ && !mark.is_null() ? fmt::format("{}:{}", source_, mark.line + 1) : source_;
  }

  Value convert(const YAML::Node& node, int depth) {
    if (node.IsScalar()) bytes_ += node.Scalar().size();
    if (depth > deepest || ++values_ > most_values || bytes_ > longest_file) {
      throw YAML::Exception(node.Mark(), fmt::format("it has over {} levels, {} values or 4 MiB",
                                                     deepest, most_values));
    }
    Value value{.origin = origin(node.Mark()), .base = base_};
    if (node.IsScalar()) {
      value.kind = Value::Kind::scalar;
      value.text = node.Scalar();
    } else if (node.IsSequence()) {
      value.kind = Value::Kind::list;
      for (const auto& item : node) value.items.push_back(convert(item, depth + 1));
    } else if (node.IsMap()) {
      value.kind = Value::Kind::map;
      std::set<std::string> keys;
      for (const auto& entry : node) {
        bytes_ += entry.first.Scalar().size();
        if (!keys.insert(entry.first.Scalar()).second) {
          throw YAML::Exception(entry.first.Mark(), fmt::format("the key {} comes twice; keep one",
                                                                quote(entry.first.Scalar())));
        }
        Value& item = value.items.emplace_back(convert(entry.second, depth + 1));
        item.key = entry.first.Scalar();
        item.origin = origin(entry.first.Mark());
      }
    }
    return value;
  }

  std::string source_;
  bool with_lines_;
  std::filesystem::path base_;
  Index values_ = 0;
  std::size_t bytes_ = 0;
};

/// Text that was copied from a web page has non-breaking spaces. In quotes or a path they may be
/// meant.
std::string without_fixed_spaces(std::string_view line) {
  constexpr std::string_view fixed = "\u00A0";
  std::string plain;
  for (std::size_t end = line.find_first_of("\"'/"), at = 0; (at = line.find(fixed)) < end;
       end -= at + fixed.size()) {
    (plain += line.substr(0, at)) += ' ';
    line.remove_prefix(at + fixed.size());
  }
  return plain += line;
}

void emit(YAML::Emitter& out, const Value& value) {
  if (value.kind == Value::Kind::null) {
    out << YAML::Null;
  } else if (value.kind == Value::Kind::scalar) {
    // A reader of YAML 1.1 would take the slice 2:5 for a number in base 60.
    if (value.text.find_first_not_of("-0123456789:") == std::string::npos &&
        value.text.find(':') != std::string::npos)
      out << YAML::DoubleQuoted;
    out << value.text;
  } else {
    const bool map = value.kind == Value::Kind::map;
    const auto is_scalar = [](const Value& item) { return item.kind == Value::Kind::scalar; };
    if (!map && std::all_of(value.items.begin(), value.items.end(), is_scalar)) out << YAML::Flow;
    out << (map ? YAML::BeginMap : YAML::BeginSeq);
    for (const Value& item : value.items) {
      if (map) out << item.key;
      emit(out, item);
    }
    out << (map ? YAML::EndMap : YAML::EndSeq);
  }
}

void place(Value& value, const std::string& origin, const std::filesystem::path& base) {
  value.origin = origin;
  value.base = base;
  for (Value& item : value.items) place(item, origin, base);
}

const Value* find_among(const std::vector<Value>& items, std::string_view name) {
  for (auto item = items.rbegin(); item != items.rend(); ++item) {
    if (item->key == name) return &*item;
    if (!name.starts_with(item->key + '.')) continue;
    if (const Value* found = find_among(item->items, name.substr(item->key.size() + 1)))
      return found;
  }
  return nullptr;
}

}  // namespace

std::string Value::describe() const {
  if (kind == Kind::scalar) return quote(text);
  if (kind != Kind::list) return kind == Kind::map ? "a map" : "nothing";
  const std::string written = to_yaml(*this);
  return written.size() <= 60 && written.starts_with('[') ? written : "a list";
}

Value scalar(std::string text) { return {Value::Kind::scalar, std::move(text)}; }

Value load_yaml(const std::filesystem::path& file) {
  LineReader lines{TextStream(file)};
  std::string text;
  while (const auto line = lines.next()) {
    // Markdown's fences come along with a copied example. The lines keep their numbers.
    (text += line->starts_with("```") ? "" : without_fixed_spaces(*line)) += '\n';
    if (text.size() > longest_file) lines.fail("a configuration may have up to 4 MiB");
  }
  const auto folder =
      file == standard_input ? std::filesystem::current_path() : absolute(file).parent_path();
  return Converter(file.string(), true, folder).parse(text);
}

Value parse_yaml(const std::string& text, const std::string& source) {
  return Converter(source, false, std::filesystem::current_path()).parse(text);
}

Value as_parsed(Value value, const std::string& source) {
  place(value, source, std::filesystem::current_path());
  return value;
}

Value parse_assignment(const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos) {
    throw InputError(fmt::format("--set takes KEY=VALUE, not {}", quote(assignment)));
  }
  // YAML would read the sign for standard input as a list.
  const std::string text = assignment.substr(equals + 1);
  Value value = parse_yaml(text == "-" ? "'-'" : text, "--set " + quote(assignment));
  value.key = assignment.substr(0, equals);
  return value;
}

Value path_argument(std::string key, const std::filesystem::path& path) {
  return {Value::Kind::scalar, path.string(),      {},
          std::move(key),      "the command line", std::filesystem::current_path()};
}

const Value* find_setting(const Value& document, const std::vector<Value>& assignments,
                          std::string_view name) {
  const Value* assigned = find_among(assignments, name);
  return assigned != nullptr ? assigned : find_among(document.items, name);
}

std::string to_yaml(const Value& value) {
  YAML::Emitter out;
  emit(out, value);
  return out.c_str();
}

}  // namespace edgestep
