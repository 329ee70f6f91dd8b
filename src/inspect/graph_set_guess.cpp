#include "inspect/graph_set_guess.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"

namespace edgestep {
namespace {

constexpr std::size_t most_classes = 1000;

template <class Visit>
void for_each_value(const Entry& entry, Index column, const Visit& visit) {
  for_each_row(*entry.array, [&](Index /*row*/, const double* values) { visit(values[column]); });
}

/// Those of its first rows, which is enough to rule out most arrays without reading them.
std::vector<double> first_values(const Entry& entry, Index column) {
  std::vector<double> rows;
  entry.array->read(
      0, std::min<Index>(entry.array->rows(), divide_up(1 << 16, entry.array->width())), rows);
  std::vector<double> values;
  for (Index i = column; i < std::ssize(rows); i += entry.array->width()) values.push_back(rows[i]);
  return values;
}

std::string part_text(const Entry& entry, Index column) {
  if (entry.array->width() == 1) return yaml_text(entry.name);
  return fmt::format("{{dataset: {}, columns: {}}}", yaml_text(entry.name), column);
}

class Guesser {
 public:
  Guesser(const Catalogue& catalogue, Draft& draft) : draft_(draft) {
    for (const Entry& entry : catalogue.entries()) {
      if (entry.array->rows() == 0 || entry.array->width() == 0 || entry.array->width() > 1 << 20)
        continue;
      if (entry.is_called({"edge_index"})) edges_ = &entry;
      if (!entry.is_called({"edge"}) || entry.is_called({"hedge", "wedge"}))
        free_.push_back(&entry);
    }
  }

  bool find_layout() {
    if (find_pieces() || find_padding()) return true;
    for (const Entry* entry : free_) {
      if (entry->holds_numbers() &&
          (nodes_ == nullptr || entry->array->rows() > nodes_->array->rows()))
        nodes_ = entry;
    }
    return nodes_ != nullptr && (find_offsets() || find_graph_ids());
  }

  void find_labels() {
    const Entry* best = nullptr;
    int best_score = 0;
    for (const Entry* entry : free_) {
      const Index rows = entry->array->rows();
      const bool by_id =
          id_column_ && entry->rank() == 2 && rows >= graphs_ && rows < nodes_->array->rows();
      if (entry->rank() > 2 || (rows != graphs_ && !(may_close_ && rows == graphs_ - 1) && !by_id))
        continue;
      const int score = (entry->is_called({"label", "class", "y", "truth", "target"}) ? 2 : 0) + 1;
      if (score > best_score && has_few_values(*entry))
        std::tie(best, best_score) = std::pair(entry, score);
    }
    if (best == nullptr)
      return draft_.set("data.labels.per_file", "true",
                        "it has no labels; list a file for each class");

    std::erase(free_, best);
    draft_.set("data.labels.dataset", yaml_text(best->name),
               "it has a few values, one for each graph");
    if (best->array->width() > 1 && !is_one_hot(*best))
      draft_.set("data.labels.columns", "-1", "the last");
    if (id_column_ && best->rank() == 2 && best->array->width() > 1) {
      draft_.set("data.labels.graph_ids", part_text(*best, 0), "as in the nodes' table");
    }
    bool has_minus_one = false;
    if (best->holds_numbers())
      for_each_value(*best, best->array->width() - 1,
                     [&](double label) { has_minus_one |= label == -1; });
    if (has_minus_one) draft_.set("data.labels.ignore", "[-1]", "it often means unlabelled");
  }

  void find_features(const std::filesystem::path& file) {
    std::vector<std::string> features;
    Index coordinates = 0;
    for (const Entry* entry : free_) {
      if (!entry->holds_numbers() || !has_row_for_each_node(*entry)) continue;
      if (const auto table = look_up(*entry, file)) {
        features.insert(features.begin(), *table);
        coordinates = 3;
      } else if (entry->is_called({"pos", "xyz", "point", "coord"}) && coordinates == 0) {
        features.insert(features.begin(), yaml_text(entry->name));
        coordinates = entry->array->width(padded_ ? 2 : 1);
      } else if (entry == id_column_) {
        features.push_back(fmt::format("{{dataset: {}, columns: \"1:\"}}", yaml_text(entry->name)));
      } else if (!entry->holds_integers() ||
                 !entry->is_called({"id", "_id", "index", "pmt", "label"}) || entry == nodes_) {
        features.push_back(yaml_text(entry->name));
      }
    }
    draft_.set("data.features", fmt::format("[{}]", fmt::join(features, ", ")),
               "the numbers that each node has");
    draft_.set("data.standardise", "true", "the features' units are unknown");
    if (edges_ != nullptr)
      return draft_.set("data.edges.dataset", yaml_text(edges_->name), "by its name");
    draft_.set("graph.k", "16", "the file has no edges");
    if (coordinates > 0)
      return draft_.set("graph.coordinates", fmt::format("\"0:{}\"", coordinates), "the positions");
    draft_.offer("graph.coordinates", "[0, 1, 2]",
                 "the columns that distances are measured in; all if left out");
  }

 private:
  bool find_pieces() {
    for (const Entry* entry : free_) {
      if (entry->array->piece_offsets() == nullptr || !entry->holds_numbers()) continue;
      if (nodes_ == nullptr || entry->array->rows() > nodes_->array->rows()) nodes_ = entry;
    }
    if (nodes_ != nullptr) graphs_ = std::ssize(*nodes_->array->piece_offsets()) - 1;
    return nodes_ != nullptr;
  }

  bool find_padding() {
    const auto found = std::find_if(free_.begin(), free_.end(), [](const Entry* entry) {
      return entry->rank() == 3 && entry->holds_numbers();
    });
    if (found == free_.end()) return false;
    nodes_ = *found;
    padded_ = true;
    graphs_ = nodes_->array->rows();
    for (const Entry* entry : free_) {
      const bool counts = entry->holds_integers() && entry->array->width() == 1 &&
                          entry->is_called({"num", "count", "size", "length", "n"});
      if (entry->array->rows() != graphs_ || (!counts && !entry->is_called({"mask"}))) continue;
      take(entry, counts ? "data.counts" : "data.mask", "by its name");
      return true;
    }
    draft_.offer("data.mask", fmt::format("{{dataset: {}, columns: -1}}", yaml_text(nodes_->name)),
                 "if some rows are padding");
    return true;
  }

  bool find_offsets() {
    for (const Entry* entry : free_) {
      if (!entry->holds_integers() || entry->array->width() != 1 ||
          entry->array->rows() >= nodes_->array->rows())
        continue;
      const std::vector<double> start = first_values(*entry, 0);
      if (start.front() != 0 || !std::is_sorted(start.begin(), start.end())) continue;
      const std::vector<Index> offsets = entry->array->read_integers();
      // Labels and event numbers may rise from 0 too, but they stop far short of the rows.
      if (offsets.back() > nodes_->array->rows() ||
          offsets.back() < std::max(std::ssize(offsets), nodes_->array->rows() / 4))
        continue;
      graphs_ = std::ssize(offsets);
      may_close_ = true;
      take(entry, "data.offsets", "it rises from 0 through the rows");
      return true;
    }
    return false;
  }

  bool find_graph_ids() {
    for (const Entry* entry : free_) {
      if (!entry->holds_numbers() || entry->rank() > 2 || !has_row_for_each_node(*entry)) continue;
      const std::vector<double> start = first_values(*entry, 0);
      if (!std::all_of(start.begin(), start.end(), is_exact_integer) ||
          !std::is_sorted(start.begin(), start.end()))
        continue;
      double last = NAN;
      graphs_ = 0;
      for_each_value(*entry, 0,
                     [&](double id) { graphs_ += id != std::exchange(last, id) ? 1 : 0; });
      const auto describes_graphs = [&](const Entry* other) {
        return other->array->rows() == graphs_ ||
               (other->rank() == 2 && other->array->rows() > graphs_ &&
                other->array->rows() < 2 * graphs_);
      };
      if (graphs_ < 2 || 2 * graphs_ > entry->array->rows() ||
          std::none_of(free_.begin(), free_.end(), describes_graphs))
        continue;
      draft_.set("data.graph_ids", part_text(*entry, 0), "it rises in steps");
      if (entry->array->width() > 1) id_column_ = entry;
      if (entry->array->width() == 1) std::erase(free_, entry);
      return true;
    }
    return false;
  }

  void take(const Entry* entry, const std::string& key, const std::string& reason) {
    draft_.set(key, yaml_text(entry->name), reason);
    std::erase(free_, entry);
  }

  bool has_row_for_each_node(const Entry& entry) const {
    const std::vector<Index>& shape = entry.array->shape();
    return shape[0] == nodes_->array->rows() &&
           (!padded_ || (shape.size() > 1 && shape[1] == nodes_->array->shape()[1]));
  }

  static bool is_one_hot(const Entry& entry) {
    bool one_hot = entry.holds_numbers();
    if (!one_hot) return false;
    for_each_row(*entry.array, [&](Index /*row*/, const double* values) {
      one_hot &= std::count(values, values + entry.array->width(), 0.0) == entry.array->width() - 1;
    });
    return one_hot;
  }

  /// In its last column: at least two, all whole, and fewer than the rows.
  static bool has_few_values(const Entry& entry) {
    if (!entry.holds_numbers()) {
      const std::vector<std::string> texts =
          entry.array->read_text(0, std::min<Index>(entry.array->rows(), 1 << 14));
      const std::size_t distinct = std::set(texts.begin(), texts.end()).size();
      return distinct <= most_classes && distinct < texts.size();
    }
    std::set<double> distinct;
    bool whole = true;
    for_each_value(entry, entry.array->width() - 1, [&](double value) {
      whole &= is_exact_integer(value);
      if (whole && distinct.size() <= most_classes) distinct.insert(value);
    });
    return whole && distinct.size() > 1 && distinct.size() <= most_classes &&
           std::ssize(distinct) < entry.array->rows();
  }

  /// WatChMaL's sensors have their positions in an npz file of their own.
  static std::optional<std::string> look_up(const Entry& entry, const std::filesystem::path& file) {
    if (!entry.holds_integers() || !entry.is_called({"pmt", "sensor"})) return std::nullopt;
    std::set<std::filesystem::path> tables;
    for (const auto& beside : std::filesystem::directory_iterator(file.parent_path())) {
      if (beside.path().extension() == ".npz" &&
          beside.path().stem().string().find("geo") != std::string::npos)
        tables.insert(beside);
    }
    if (tables.empty() || !holds_arrays(*tables.begin()) ||
        !open_array_source(*tables.begin())->has("position"))
      return std::nullopt;
    return fmt::format("{{file: {}, dataset: position, rows: {}}}",
                       yaml_text(tables.begin()->native()), yaml_text(entry.name));
  }

  Draft& draft_;
  std::vector<const Entry*> free_;  ///< those that have no role yet
  const Entry* nodes_ = nullptr;
  const Entry* edges_ = nullptr;
  const Entry* id_column_ = nullptr;  ///< a table of features that starts with the graph ids
  Index graphs_ = 0;
  bool may_close_ = false;  ///< whether there may be one graph fewer
  bool padded_ = false;
};

}  // namespace

bool guess_graph_set(const std::filesystem::path& file, const Catalogue& catalogue, Draft& draft) {
  Guesser guesser(catalogue, draft);
  if (!guesser.find_layout()) return false;
  guesser.find_labels();
  guesser.find_features(file);
  return true;
}

}  // namespace edgestep
