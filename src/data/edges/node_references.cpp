#include "data/edges/node_references.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text.h"
#include "data/edges/odd_spelling.h"
#include "edgestep/error.h"
#include "formats/tables/table_rows.h"
#include "runtime/context.h"

namespace edgestep {
namespace {

void refuse_odd_labels(const std::vector<std::string>& classes, const std::string& file) {
  const std::set<std::string_view> all(classes.begin(), classes.end());
  std::map<std::string, std::string_view> by_letters;
  for (const std::string& name : classes) {
    std::string doubt =
        doubt_spelling(name, [&](std::string_view other) { return all.contains(other); });
    // Ids often differ by their case alone, but labels do so only if they are single letters.
    if (const auto [twin, is_new] = by_letters.emplace(lower_case(name), name);
        !is_new && name.size() > 1)
      doubt = fmt::format("{} may be another spelling of {}", quote(name), quote(twin->second));
    if (doubt.empty()) continue;
    throw InputError(
        fmt::format("{}: the label {}. Mend the file, where a missing label is empty, or, if every "
                    "label is meant "
                    "as it is written, set evaluate.labels.verbatim to true",
                    file, doubt));
  }
}

}  // namespace

Node NodeFinder::operator()(std::string_view id, std::uint8_t side) {
  const Node node = ids_.find(id, side);
  if (node != no_node) return node;
  for (const std::string& spelling : other_spellings(id)) {
    const Node other = ids_.find(spelling, side);
    if (other == no_node) continue;
    if (!std::exchange(has_said_so_, true))
      context_.note("taking the id {} for {}, and others like it", quote(id), quote(spelling));
    return other;
  }
  return no_node;
}

std::function<bool(std::string_view)> NodeFinder::is_known() const {
  return [&ids = ids_](std::string_view id) {
    const auto has = [&](std::string_view text) {
      return std::max(ids.find(text, 0), ids.find(text, 1)) != no_node;
    };
    return has(id) || std::ranges::any_of(other_spellings(id), has);
  };
}

std::string compare_spelling(const std::string& unknown, const NodeIds& ids) {
  return fmt::format("such as {}, where the graph has {}", quote(unknown), quote(ids[0]));
}

std::vector<Edge> read_pairs(const Context& context, EdgeSource source, const std::string& key,
                             const NamedGraph& named, const PairUse& use) {
  const bool bipartite = !named.graph.sides.empty();
  std::vector<Edge> pairs;
  NodeFinder find(context, named.ids);
  Index rows = 0;
  Index zeros = 0;
  Index unknown = 0;
  std::string unknown_id;
  const auto add = [&](std::string_view from, std::string_view to, float weight) {
    ++(weight == 0 ? zeros : rows);
    if (weight == 0) return;
    pairs.push_back({find(from, 0), find(to, bipartite && !use.within_sides ? 1 : 0)});
    if (bipartite && use.within_sides) pairs.push_back({find(from, 1), find(to, 1)});
    if (use.see_ids) use.see_ids(from, to);
    const auto is_known = [](Edge pair) { return std::min(pair.source, pair.target) != no_node; };
    if (std::none_of(pairs.end() - (bipartite && use.within_sides ? 2 : 1), pairs.end(),
                     is_known) &&
        ++unknown == 1)
      unknown_id = pairs.back().source == no_node ? from : to;
  };
  source.earlier = named.format.reading;
  const EdgeListFormat format = read_edge_list(context, source,
                                               {.key = key,
                                                .directed = named.graph.directed,
                                                .bipartite = bipartite,
                                                .edge = add,
                                                .is_known_id = find.is_known()});
  // Each pair gets a row of the output, which a header would shift.
  if (format.doubt && use.see_ids && rows > 1) format.doubt->refuse(key);
  const std::string file = source.table.file.string();
  context.note("read {}: {}, {}", file, count_of(rows, "pair"), format.description);
  if (zeros > 0) context.note("leaving out {} that a 0 marks as no edge", count_of(zeros, "row"));
  if (unknown == rows && !use.may_be_empty) {
    throw InputError(
        fmt::format("{} holds no pair of the graph's nodes{}; check {}", file,
                    rows == 0 ? "" : ", but ids " + compare_spelling(unknown_id, named.ids), key));
  }
  if (unknown > 0) {
    context.warn("{} has {} with a node that the graph lacks, {}; {}", file,
                 count_of(unknown, "pair"), compare_spelling(unknown_id, named.ids),
                 use.see_ids ? "each scores nothing" : "those are left out");
  }
  return pairs;
}

NodeLabels read_labels(const Context& context, const LabelSource& source, const NamedGraph& named) {
  std::map<Node, std::vector<std::string>> labels_of;
  Index unknown = 0;
  Index empty = 0;
  NodeFinder find(context, named.ids);
  std::string unknown_id;
  const auto add = [&](View<const std::string_view> cells) -> std::optional<std::string> {
    const std::string_view id = cells[0];
    const std::string_view label = cells[1];
    const Node first = find(id, source.side.value_or(0));
    const Node second = source.side ? no_node : find(id, 1);
    if (first != no_node && second != no_node) {
      return fmt::format(
          "both sides of the graph have a node {}; set evaluate.labels.side to source or target",
          quote(id));
    }
    if (const Node node = std::max(first, second); node == no_node) {
      if (++unknown <= 2) unknown_id = id;
    } else if (label.empty()) {
      ++empty;
    } else if (auto& own = labels_of[node]; std::ranges::count(own, label) == 0) {
      own.emplace_back(label);
    }
    return std::nullopt;
  };
  const std::string key = "evaluate.labels";
  const std::array given{source.node, source.label};
  HeaderClues clues = clues_for_labels(given);
  clues.is_known_value = find.is_known();
  const std::string description = read_table_rows(
      context, source.table, source.dataset, key, clues,
      [&](const TableOutline& table) { return choose_label_columns(table, key, given); }, add);

  NodeLabels labels;
  std::map<std::string_view, int> classes;
  Index with_several = 0;
  for (const auto& [node, names] : labels_of) {
    std::vector<int>& own = labels.sets.emplace_back();
    for (const std::string& name : names) {
      const auto [entry, is_new] = classes.emplace(name, classes.size());
      own.push_back(entry->second);
      if (is_new) labels.class_names.push_back(name);
    }
    labels.nodes.push_back(node);
    labels.classes.push_back(own.front());
    with_several += own.size() > 1 ? 1 : 0;
  }
  if (with_several == 0) labels.sets = {};
  labels.class_count = static_cast<int>(classes.size());
  const std::string file = source.table.file.string();
  context.note("read {}: {} with {}, {}", file, count_of(std::ssize(labels.nodes), "node"),
               count_of(labels.class_count, "different label"), description);
  if (with_several > 0)
    context.note("{} with several labels, so the probe reports F1", count_of(with_several, "node"));
  if (unknown > 0) {
    context.warn("{} has {} for nodes that the graph lacks, {}; the probe leaves them out", file,
                 count_of(unknown, "label"), compare_spelling(unknown_id, named.ids));
  }
  if (empty > 0)
    context.warn("{} has {}; the probe leaves them out", file, count_of(empty, "empty label"));
  if (!labels.has_sets() && labels.class_count > 10 &&
      labels.class_count == std::ssize(labels.nodes))
    throw InputError(fmt::format(
        "{}: no two nodes have the same label; set {}.label to the column of classes", file, key));
  if (!source.verbatim) refuse_odd_labels(labels.class_names, file);
  return labels;
}

std::vector<bool> read_node_list(const Context& context, TableSource source, const std::string& key,
                                 const NodeIds& ids) {
  const std::filesystem::path& file = source.file;
  NodeFinder find(context, ids);
  std::vector<bool> listed(ids.size());
  Index known = 0;
  Index unknown = 0;
  std::string unknown_id;
  const auto add = [&](View<const std::string_view> cells) -> std::optional<std::string> {
    for (const std::string_view id : cells) {
      const std::array nodes{find(id, 0), find(id, 1)};
      for (const Node node : nodes) {
        if (node != no_node) listed[node] = true;
      }
      if (std::max(nodes[0], nodes[1]) != no_node) {
        ++known;
      } else if (++unknown <= 2) {
        unknown_id = id;
      }
    }
    return std::nullopt;
  };
  // A comment looks like an id of one word, so the graph's own ids decide whether there are any.
  source.comments = true;
  for (Index node = 0; node < ids.size(); ++node) {
    if (ids[node].starts_with('#') || ids[node].starts_with('%')) source.comments = false;
  }
  HeaderClues clues = clues_for_ids();
  clues.is_known_value = find.is_known();
  read_table_rows(context, source, "", key, clues, choose_id_columns, add);
  if (known == 0) {
    throw InputError(
        fmt::format("{} lists none of the graph's nodes{}; check {}", file.string(),
                    unknown == 0 ? "" : ", but ids " + compare_spelling(unknown_id, ids), key));
  }
  if (unknown > 0) {
    context.warn("{} has {} that the graph lacks, {}", file.string(), count_of(unknown, "id"),
                 compare_spelling(unknown_id, ids));
  }
  return listed;
}

}  // namespace edgestep
