#include "data/graph_sets/stored/labels.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "base/unicode.h"
#include "data/graph_sets/stored/columns.h"
#include "data/graph_sets/stored/graph_values.h"
#include "data/graph_sets/stored/label_names.h"
#include "edgestep/error.h"

namespace edgestep {
namespace {

constexpr std::size_t most_labels = 100'000;
constexpr int no_label = -1;

bool contains(const std::vector<std::string>& list, const std::string& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

bool is_integer(const std::string& text) {
  const auto number = parse_number<Index>(text);
  return number && std::to_string(*number) == text;
}

/// The place of the only 1, or -1 if there is none.
double decode_one_hot(const Array& array, Index graph, const double* row,
                      const std::vector<Index>& columns, const std::string& key) {
  double label = -1;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (row[columns[i]] == 0) continue;
    if (row[columns[i]] != 1 || label >= 0) {
      array.refuse_nulls(graph, 1);
      array.fail(
          fmt::format("graph {}: its {} columns are not zeros and a single 1; choose the label's "
                      "column, or its one-hot columns, with {}.columns",
                      graph, columns.size(), key));
    }
    label = static_cast<double>(i);
  }
  return label;
}

}  // namespace

template <class Place>
int GraphLabels::intern(const std::string& stored, bool is_number, const Place& place) {
  const auto [entry, added] = by_stored_text_.emplace(stored, distinct_.size());
  if (!added) return entry->second;
  if (distinct_.size() == most_labels) {
    throw InputError(fmt::format("{}: over {} different labels are too many for classes; check {}",
                                 place(), most_labels, key_));
  }
  Label label{stored, contains(source_.ignore, stored), is_number, place()};
  for (const auto& [from, to] : source_.map) {
    if (from != stored || label.ignored) continue;
    label = {to, contains(source_.ignore, to), is_integer(to), place()};
  }
  distinct_.push_back(std::move(label));
  return entry->second;
}

GraphLabels::GraphLabels(const OutputSource& output)
    : source_(output.labels), key_(output.key("labels")), targets_key_(output.key("targets")) {
  if (source_.values.given()) return;
  for (const FeatureSource& column : source_.columns()) features_.emplace_back(column);
  // A one-hot dataset is a class even if no graph has it, and the classes keep their order.
  for (const std::string& name : source_.datasets) intern(name, false, [&] { return key_; });
}

void GraphLabels::read_numbers(const Array& array, View<const char> is_selected) {
  const std::vector<Index> columns = choose_columns(array, source_.values.columns);
  for_each_row(array, [&](Index graph, const double* row) {
    if (is_selected[graph] == 0) return of_graph_.push_back(no_label);
    const double label = columns.size() == 1 ? row[columns.front()]
                                             : decode_one_hot(array, graph, row, columns, key_);
    if (!is_exact_integer(label)) {
      array.refuse_nulls(graph, 1);
      array.fail(
          fmt::format("graph {}: a label must be a whole number or text, but this is {}; numbers "
                      "to predict go in {}",
                      graph, label, targets_key_));
    }
    of_graph_.push_back(intern(std::to_string(static_cast<Index>(label)), true,
                               [&] { return fmt::format("{}: graph {}", array.place(), graph); }));
  });
}

int GraphLabels::decode(const std::vector<std::vector<double>>& values, const GraphRange& range,
                        Index node, const std::string& file) {
  const auto place = [&] { return fmt::format("{}: {}", file, range.describe(node)); };
  if (source_.formula) {
    const double label = values.front()[node];
    if (is_exact_integer(label))
      return intern(std::to_string(static_cast<Index>(label)), true, place);
    features_.front().fail(
        range, node,
        fmt::format("a label must be a whole number, but it gives {}; numbers to predict go in {}",
                    label, targets_key_));
  }
  const std::string* found = nullptr;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double value = values[i][node];
    if (value == 0) continue;
    if (value == 1 && found == nullptr) {
      found = &source_.datasets[i];
      continue;
    }
    const std::string rival =
        value == 1 && found != nullptr ? ", as " + quote(*found) + " does" : "";
    features_[i].fail(
        range, node,
        fmt::format("it holds {}{}, but {}.datasets must be zeros and a single 1; for answers that "
                    "do not exclude one another, take targets with the loss binary",
                    value, rival, key_));
  }
  if (found != nullptr) return by_stored_text_.at(*found);
  throw InputError(
      fmt::format("{} has a 1 in none of {}.datasets; list its class's dataset too, or cut such "
                  "graphs with data.select",
                  place(), key_));
}

void GraphLabels::read_features(ArraySource& file, Index number, View<const char> is_selected) {
  for (Feature& feature : features_) {
    feature.add_file(file, Layout::of_graphs(is_selected.size));
    if (feature.width() == 1) continue;
    file[feature.source().values.dataset].fail(fmt::format(
        "each of {0}.datasets must be one column; name one-hot columns in {0}.dataset", key_));
  }
  const Index first = size();
  of_graph_.resize(first + is_selected.size, no_label);
  for_each_block(number, is_selected, [&](const GraphRange& range) {
    std::vector<std::vector<double>> values;
    values.reserve(features_.size());
    for (const Feature& feature : features_) values.push_back(feature.values(range));
    for (Index node = 0; node < range.nodes; ++node) {
      of_graph_[first + range.first_graph + range.cell_of(node)] =
          decode(values, range, node, file.path().native());
    }
  });
}

void GraphLabels::add_values(const std::string& place, const std::vector<double>& values) {
  for (const double value : values) {
    if (!is_exact_integer(value)) {
      throw InputError(
          fmt::format("{}: a node's label must be a whole number, but one is {}; numbers to "
                      "predict go in {}",
                      place, value, targets_key_));
    }
    of_graph_.push_back(intern(std::to_string(static_cast<Index>(value)), true,
                               [&] { return place + ": a node"; }));
  }
}

std::string GraphLabels::label_of_file(const std::filesystem::path& file) const {
  const auto is_listed = [&](const std::string& name) {
    return contains(source_.classes, name) || contains(source_.ignore, name) ||
           std::ranges::any_of(source_.map, [&](const auto& entry) { return entry.first == name; });
  };
  const std::string stem = (file / "").parent_path().stem();
  const std::string family = without_file_numbers(stem);
  return !is_listed(stem) && is_listed(family) ? family : stem;
}

void GraphLabels::read(ArraySource& file, Index number, View<const char> is_selected) {
  if (!features_.empty()) return read_features(file, number, is_selected);
  const Index graphs = is_selected.size;
  if (source_.per_file) {
    const auto place = [&] { return file.path().string(); };
    const int label = intern(label_of_file(file.path()), false, place);
    for (const char selected : is_selected) of_graph_.push_back(selected != 0 ? label : no_label);
    return;
  }
  const Array& array = file[source_.values.dataset];
  if (!array.holds_text()) return read_numbers(array, is_selected);

  array.require_stored();
  constexpr Index block = Index{1} << 14;
  const Index column = choose_column(array, source_.values.columns);
  for (Index first = 0; first < graphs; first += block) {
    const Index count = std::min(block, graphs - first);
    const std::vector<std::string> texts = array.read_cells(first, count);
    for (Index i = 0; i < count; ++i) {
      const auto place = [&] { return fmt::format("{}: graph {}", array.place(), first + i); };
      const std::string& text = texts[i * array.width() + column];
      const bool is_used = is_selected[first + i] != 0;
      if (is_used && text.empty()) array.refuse_nulls(first + i, 1);
      of_graph_.push_back(is_used ? intern(text, false, place) : no_label);
    }
  }
}

bool GraphLabels::are_numbers(View<const Index> graphs) const {
  return std::all_of(graphs.begin(), graphs.end(),
                     [&](Index graph) { return distinct_[of_graph_[graph]].is_number; });
}

std::vector<std::string> GraphLabels::unmatched_keys() const {
  std::vector<std::string> keys;
  for (const auto& entry : source_.map) {
    if (!by_stored_text_.contains(entry.first)) keys.push_back(entry.first);
  }
  return keys;
}

Classes GraphLabels::classes() const {
  Classes classes{source_.classes, true};
  for (const Label& label : distinct_) {
    if (label.ignored) continue;
    classes.are_numbers &= label.is_number;
    const bool is_merged = !source_.datasets.empty() && contains(classes.names, label.name);
    if (source_.classes.empty() && !is_merged) classes.names.push_back(label.name);
  }
  std::vector<std::string>& names = classes.names;
  classes.are_numbers &= std::all_of(names.begin(), names.end(), is_integer);
  if (!source_.classes.empty() || !source_.datasets.empty()) return classes;
  std::sort(names.begin(), names.end(), [&](const std::string& a, const std::string& b) {
    return classes.are_numbers ? std::stoll(a) < std::stoll(b) : a < b;
  });
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return classes;
}

void GraphLabels::check_listed(bool suspect) const {
  const std::unordered_set<std::string_view> listed(source_.classes.begin(), source_.classes.end());
  for (const Label& label : distinct_) {
    if (label.ignored || listed.contains(label.name)) continue;
    if (source_.classes.empty() && !(suspect && label.is_number && label.name == "-1")) continue;
    throw InputError(fmt::format(
        "{0} has the label {1}, which {2}; list it in {3}.classes, or in {3}.ignore to leave it "
        "out",
        label.first_seen,
        visible_text(label.name) == label.name ? quote(label.name) : spelt_out(label.name),
        source_.classes.empty() ? "often means unlabelled" : "is not a class", key_));
  }
}

void GraphLabels::refuse_doubtful_classes() const {
  if (!source_.classes.empty()) return;
  // A label may also look like one that is ignored or renamed, and so escape that.
  std::unordered_map<std::string, std::string> by_look;
  for (const std::string& name : source_.ignore) by_look.emplace(visible_text(name), name);
  for (const auto& [from, to] : source_.map) {
    if (visible_text(from) != visible_text(to)) by_look.emplace(visible_text(from), from);
  }
  std::vector<std::string> unmapped;
  for (const Label& label : distinct_) {
    if (label.ignored) continue;
    if (by_stored_text_.contains(label.name)) unmapped.push_back(label.name);
    const auto& [look, twin] = *by_look.emplace(visible_text(label.name), label.name).first;
    if (twin == label.name) continue;
    const bool is_plain = label.name == look;
    throw InputError(fmt::format(
        "{0} has the label {1}, which only looks like {2}; to make them one class, set "
        "{5}.map: {{{3}: {4}}}, and to keep them apart, list all in {5}.classes",
        label.first_seen, spelt_out(label.name), spelt_out(twin),
        spelt_out(is_plain ? twin : label.name), spelt_out(is_plain ? label.name : twin), key_));
  }
  if (source_.per_file) refuse_numbered_parts(unmapped);
}

std::vector<int> GraphLabels::classify(const Classes& classes) const {
  std::unordered_map<std::string_view, int> places;
  for (const std::string& name : classes.names) places.emplace(name, places.size());
  std::vector<int> of_label;
  for (const Label& label : distinct_) {
    const auto place = places.find(label.name);
    of_label.push_back(label.ignored || place == places.end() ? no_class : place->second);
  }
  std::vector<int> result(of_graph_.size());
  std::transform(of_graph_.begin(), of_graph_.end(), result.begin(),
                 [&](int label) { return label == no_label ? no_class : of_label[label]; });
  return result;
}

}  // namespace edgestep
