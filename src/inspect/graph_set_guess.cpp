#include "inspect/graph_set_guess.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"

namespace edgestep {
namespace {

using Entries = std::vector<const Entry*>;

constexpr std::size_t most_classes = 1000;

/// A column of the first rows, which is enough to rule out most arrays without reading them.
template <class Number = double>
std::vector<Number> first_values(const Entry& entry, Index column = 0) {
  std::vector<Number> rows;
  entry.array->read(
      0, std::min<Index>(entry.array->rows(), divide_up(1 << 16, entry.array->width())), rows);
  std::vector<Number> values;
  for (Index i = column; i < std::ssize(rows); i += entry.array->width()) values.push_back(rows[i]);
  return values;
}

std::string part_text(const Entry& entry, const std::string& columns) {
  if (entry.array->width() == 1) return yaml_text(entry.name);
  return fmt::format("{{dataset: {}, columns: {}}}", yaml_text(entry.name), columns);
}

bool is_named_as_label(const Entry& entry) {
  return entry.is_called({"label", "class", "y", "truth", "target"}) ||
         entry.ends_in({"part", "parts", "seg", "pid"});
}

std::string names_of(const Entries& entries) {
  std::vector<std::string> names(entries.size());
  std::ranges::transform(entries, names.begin(), &Entry::name);
  return quote_all(names);
}

class Guesser {
 public:
  Guesser(const Catalogue& catalogue, Draft& draft)
      : draft_(draft), is_of_tables_(catalogue.is_of_tables()) {
    for (const Entry& entry : catalogue.entries()) {
      if (entry.array->rows() == 0 || entry.array->width() == 0 || entry.array->width() > 1 << 20)
        continue;
      if (entry.is_called({"edge_index"})) edges_ = &entry;
      if (!entry.is_called({"edge"}) || entry.is_called({"hedge", "wedge"}))
        free_.push_back(&entry);
    }
  }

  bool find_layout() {
    nodes_ = longest([](const Entry& entry) { return entry.array->piece_offsets() != nullptr; });
    if (nodes_ != nullptr) graphs_ = std::ssize(*nodes_->array->piece_offsets()) - 1;
    if (nodes_ != nullptr || find_padding()) return true;
    nodes_ = longest([](const Entry&) { return true; });
    return nodes_ != nullptr && ((!is_of_tables_ && find_offsets()) || find_truth_table() ||
                                 (is_of_tables_ ? find_flat_table() : find_graph_ids()));
  }

  /// Only a name can tell what is to be predicted, unless there is nothing else that it could be.
  void find_task() {
    Entries labels;
    Entries targets;
    Entries node_labels;
    for (const Entry* entry : free_) {
      if (has_row_for_each_node(*entry)) {
        if (is_named_as_label(*entry) && entry->holds_numbers() && columns_of(*entry) == 1 &&
            has_few_values(*entry))
          node_labels.push_back(entry);
      } else if (has_row_for_each_graph(*entry) &&
                 !entry->ends_in({"run", "no", "number", "id", "ids", "index", "split", "fold",
                                  "file", "files", "weight", "weights"})) {
        if (has_few_values(*entry)) {
          labels.push_back(entry);
        } else if (entry->array->float_bytes() > 0) {
          targets.push_back(entry);
        }
      }
    }
    const auto named_label =
        std::ranges::find_if(labels, [](auto* entry) { return is_named_as_label(*entry); });
    const auto named_target = std::ranges::find_if(targets, [](const Entry* entry) {
      return entry->is_called({"y", "target", "truth", "energy", "energies"});
    });
    const bool is_alone = labels.size() + targets.size() == 1;
    if (named_label != labels.end() || (is_alone && !labels.empty() && node_labels.empty())) {
      guess_labels(is_alone ? labels.front() : *named_label, labels);
    } else if (!node_labels.empty()) {
      guess_labels(node_labels.front(), node_labels);
      draft_.set("data.per_node", "true", "those labels have a row for each node");
      for (const Entry* other : node_labels) std::erase(free_, other);
    } else if (is_alone || named_target != targets.end()) {
      const Entry* chosen = is_alone ? targets.front() : *named_target;
      // Nothing tells which unnamed column of a table is the target.
      if (id_column_ == nullptr || chosen->array->width() == 1)
        draft_.set("data.targets", '[' + yaml_text(chosen->name) + ']', reason(chosen, targets));
    } else if (labels.empty() && targets.empty()) {
      draft_.offer("data.labels.per_file", "true", "it has no labels; if each class has a file");
    }
    offer_unless_set("data.labels.dataset", labels, "to predict classes, fill in one of");
    offer_unless_set("data.targets", targets,
                     "to predict numbers in place of classes, fill in some of");
  }

  void find_features() {
    Entries usable;
    Entries left_out;
    for (const Entry* entry : free_) {
      if (!entry->holds_numbers() || !has_row_for_each_node(*entry)) continue;
      (entry->is_of_truth() || entry->is_of_ids() ? left_out : usable).push_back(entry);
    }
    std::vector<std::string> features;
    Index coordinates = 0;
    for (const Entry* entry : find_position(usable)) {
      features.push_back(yaml_text(entry->name));
      coordinates += columns_of(*entry);
      std::erase(usable, entry);
    }
    for (const Entry* entry : left_out) {
      if (coordinates > 0 || !entry->is_of_sensors()) continue;
      draft_.remark(
          fmt::format("To use the sensors' positions, put {{file: FILE, dataset: position, rows: "
                      "{}}} first in data.features, and fill in its file.",
                      yaml_text(entry->name)));
    }
    for (const Entry* entry : usable)
      features.push_back(entry == id_column_ ? part_text(*entry, "\"1:\"")
                                             : yaml_text(entry->name));
    if (!left_out.empty())
      draft_.remark("Left out, as ids or as a simulation's truth: " + names_of(left_out));
    const std::string list = fmt::format("[{}]", fmt::join(features, ", "));
    if (features.empty() ||
        (id_column_ && std::ranges::all_of(first_values(*id_column_, 1), is_exact_integer))) {
      draft_.offer("data.features", list,
                   "fill in what each node has, without ids such as a sensor's");
    } else {
      draft_.set("data.features", list,
                 "the numbers that each node has; take out any that gives the answer away");
    }
    if (edges_ != nullptr)
      return draft_.set("data.edges.dataset", yaml_text(edges_->name), "by its name");
    draft_.set("graph.k", "16", "the file has no edges");
    if (coordinates > 0)
      return draft_.set("graph.coordinates", fmt::format("\"0:{}\"", coordinates),
                        "the first features are named like a position");
    draft_.offer("graph.coordinates", "[0, 1, 2]",
                 "fill in the columns of the positions; distances are in all features if left out");
  }

 private:
  /// A simulation's truth may have more rows than what the detector saw.
  const Entry* longest(bool (*is_candidate)(const Entry&)) const {
    const Entry* best = nullptr;
    const auto rank = [](const Entry* one) {
      return std::pair(!one->is_of_truth(), one->array->rows());
    };
    for (const Entry* entry : free_) {
      if (entry->holds_numbers() && is_candidate(*entry) && (!best || rank(entry) > rank(best)))
        best = entry;
    }
    return best;
  }

  Index columns_of(const Entry& entry) const { return entry.array->width(padded_ ? 2 : 1); }

  Entries find_position(const Entries& entries) const {
    for (const Entry* entry : entries) {
      if (entry->is_of_positions() && (columns_of(*entry) == 2 || columns_of(*entry) == 3))
        return {entry};
    }
    for (const Words axes : {Words{"x", "y", "z"}, Words{"deta", "dphi"}}) {
      Entries found;
      std::ranges::copy_if(entries, std::back_inserter(found), [&](auto* entry) {
        return entry->ends_in(axes) && columns_of(*entry) == 1;
      });
      if (found.size() == axes.size()) return found;
    }
    return {};
  }

  bool has_row_for_each_graph(const Entry& entry) const {
    const Index rows = entry.array->rows();
    const bool by_id =
        id_column_ && entry.rank() == 2 && rows >= graphs_ && rows < nodes_->array->rows();
    return entry.rank() <= 2 && (rows == graphs_ || repeated_.contains(&entry) ||
                                 (draft_.has("data.offsets") && rows == graphs_ - 1) || by_id);
  }

  static std::string reason(const Entry* chosen, Entries others) {
    std::erase(others, chosen);
    return others.empty() ? "it is the likeliest"
                          : "by its name; it could also be " + names_of(others);
  }

  void guess_labels(const Entry* entry, const Entries& candidates) {
    take(entry, "data.labels.dataset", reason(entry, candidates));
    if (!entry->holds_numbers()) return;
    const Index columns = entry->array->width();
    bool is_one_hot = true;
    bool has_minus_one = false;
    for_each_row(*entry->array, [&](Index /*row*/, const double* values) {
      is_one_hot &= std::count(values, values + columns, 0.0) == columns - 1;
      has_minus_one |= values[columns - 1] == -1;
    });
    if (columns > 1 && !has_row_for_each_node(*entry) && !is_one_hot)
      draft_.set("data.labels.columns", "-1", "the last");
    if (has_minus_one) draft_.set("data.labels.ignore", "[-1]", "it often means unlabelled");
  }

  void offer_unless_set(const std::string& key, const Entries& entries, std::string_view advice) {
    if (entries.empty() || draft_.has(key)) return;
    draft_.offer(key, id_column_ ? part_text(*entries[0], "COLUMN") : yaml_text(entries[0]->name),
                 fmt::format("{} {}", advice, names_of(entries)));
  }

  bool find_padding() {
    const auto found = std::ranges::find_if(free_, [&](const Entry* entry) {
      // A table's lists are graphs of one size, unless there is just one such column.
      const auto is_alike = [&](const Entry* other) {
        return other != entry && other->array->shape() == entry->array->shape();
      };
      return entry->holds_numbers() && !entry->is_of_truth() &&
             (entry->rank() == 3 ||
              (is_of_tables_ && entry->rank() == 2 && std::ranges::any_of(free_, is_alike)));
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
      const std::vector<double> start = first_values(*entry);
      if (start.front() != 0 || !std::is_sorted(start.begin(), start.end())) continue;
      const std::vector<Index> offsets = entry->array->read_integers();
      // Labels and event numbers may rise from 0 too, but they stop far short of the rows.
      if (offsets.back() > nodes_->array->rows() ||
          offsets.back() < std::max(std::ssize(offsets), nodes_->array->rows() / 4))
        continue;
      graphs_ = std::ssize(offsets);
      take(entry, "data.offsets", "it rises from 0 through the rows");
      return true;
    }
    return false;
  }

  bool find_graph_ids() {
    for (const Entry* entry : free_) {
      if (!entry->holds_numbers() || entry->rank() > 2 || !has_row_for_each_node(*entry)) continue;
      const std::vector<double> start = first_values(*entry);
      if (!std::ranges::all_of(start, is_exact_integer) || !std::ranges::is_sorted(start)) continue;
      double last = NAN;
      graphs_ = 0;
      for_each_row(*entry->array, [&](Index /*row*/, const double* id) {
        graphs_ += *id != std::exchange(last, *id) ? 1 : 0;
      });
      const auto describes_graphs = [&](const Entry* other) {
        return other->array->rows() == graphs_ ||
               (other->rank() == 2 && other->array->rows() > graphs_ &&
                other->array->rows() < 2 * graphs_);
      };
      if (graphs_ < 2 || 2 * graphs_ > entry->array->rows() ||
          std::ranges::none_of(free_, describes_graphs))
        continue;
      draft_.set("data.graph_ids", part_text(*entry, "0"), "it rises in steps");
      if (entry->array->width() > 1) id_column_ = entry;
      if (entry->array->width() == 1) std::erase(free_, entry);
      return true;
    }
    return false;
  }

  /// Looks for a smaller table that shares a column of ids with the nodes', as in GraphNeT's files.
  bool find_truth_table() {
    for (const Entry* ids : free_) {
      const auto truth = std::ranges::find_if(free_, [&](const Entry* other) {
        return other->own_name() == ids->own_name() && other->holds_integers() &&
               other->array->rows() < ids->array->rows() && has_no_repeats(*other);
      });
      if (!has_row_for_each_node(*ids) || ids->is_of_sensors() || truth == free_.end()) continue;
      graphs_ = (*truth)->array->rows();
      take(ids, "data.graph_ids", "both tables have this column");
      return true;
    }
    return false;
  }

  static bool has_no_repeats(const Entry& entry) {
    const std::vector<Index> values = first_values<Index>(entry);
    return std::set(values.begin(), values.end()).size() == values.size();
  }

  /// Looks for a single table, in which the columns that describe a graph repeat in each of its
  /// rows.
  bool find_flat_table() {
    const auto found = std::ranges::find_if(free_, [](const Entry* entry) {
      return entry->holds_integers() && entry->is_called({"event", "graph", "jet", "batch"}) &&
             entry->ends_in({"id", "no", "number", "index", "event", "graph", "jet", "batch"});
    });
    if (found == free_.end() || !has_row_for_each_node(**found) || has_no_repeats(**found))
      return false;
    const std::vector<Index> ids = first_values<Index>(**found);
    take(*found, "data.graph_ids", "by its name");
    for (const Entry* entry : free_) {
      if (entry->rank() > 1 || !has_row_for_each_node(*entry)) continue;
      const std::vector<std::string> cells = entry->array->read_cells(0, std::ssize(ids));
      std::size_t i = 1;
      while (i < ids.size() && (ids[i] != ids[i - 1] || cells[i] == cells[i - 1])) ++i;
      if (i == ids.size()) repeated_.insert(entry);
    }
    return true;
  }

  void take(const Entry* entry, const std::string& key, const std::string& reason) {
    draft_.set(key, yaml_text(entry->name), reason);
    std::erase(free_, entry);
  }

  bool has_row_for_each_node(const Entry& entry) const {
    const std::vector<Index>& shape = entry.array->shape();
    return shape[0] == nodes_->array->rows() && !repeated_.contains(&entry) &&
           (!padded_ || (shape.size() > 1 && shape[1] == nodes_->array->shape()[1]));
  }

  /// Whether the last column has a few distinct values: at least two, whole, and fewer than the
  /// rows.
  static bool has_few_values(const Entry& entry) {
    if (!entry.holds_numbers()) {
      const std::vector<std::string> texts =
          entry.array->read_cells(0, std::min<Index>(entry.array->rows(), 1 << 14));
      const std::size_t distinct = std::set(texts.begin(), texts.end()).size();
      return distinct <= most_classes && distinct < texts.size();
    }
    std::set<double> distinct;
    bool whole = true;
    for_each_row(*entry.array, [&](Index /*row*/, const double* values) {
      const double value = values[entry.array->width() - 1];
      whole &= is_exact_integer(value);
      if (whole && distinct.size() <= most_classes) distinct.insert(value);
    });
    return whole && distinct.size() > 1 && distinct.size() <= most_classes &&
           std::ssize(distinct) < entry.array->rows();
  }

  Draft& draft_;
  bool is_of_tables_;
  Entries free_;                     ///< the arrays that have no role yet
  std::set<const Entry*> repeated_;  ///< the columns of a flat table that describe its graphs
  const Entry* nodes_ = nullptr;
  const Entry* edges_ = nullptr;
  const Entry* id_column_ = nullptr;  ///< a table of features that starts with the graph ids
  Index graphs_ = 0;
  bool padded_ = false;
};

}  // namespace

bool guess_graph_set(const Catalogue& catalogue, Draft& draft) {
  // A compressed sparse matrix has offsets too, whatever its arrays' names start with.
  if (std::ranges::any_of(catalogue.entries(),
                          [](const Entry& entry) { return entry.ends_in({"indices"}); }) &&
      std::ranges::any_of(catalogue.entries(),
                          [](const Entry& entry) { return entry.ends_in({"indptr"}); }))
    return false;
  Guesser guesser(catalogue, draft);
  if (!guesser.find_layout()) return false;
  guesser.find_task();
  guesser.find_features();
  return true;
}

}  // namespace edgestep
