#include "data/edges/node_references.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "edgestep/error.h"
#include "formats/arrays/array.h"
#include "formats/text/sniff/columns.h"
#include "runtime/context.h"

namespace edgestep {
namespace {

void warn_of_altered_labels(const Context& context, const std::vector<std::string>& classes) {
  for (const std::string& name : classes) {
    if (name == "NA" || name == "N/A" || lower_case(name) == "nan" || lower_case(name) == "null")
      context.warn("{} is a class of its own; leave a missing label empty", quote(name));
    if (std::count(classes.begin(), classes.end(), name + ".0") > 0)
      return context.warn("{} and {} are two classes; if they are one, write them alike",
                          quote(name), quote(name + ".0"));
  }
}

/// Finds ids in a graph. pandas and NumPy are apt to write 7 as 7.0 or 7e+00, which stands for 7
/// where the graph has no node of that spelling.
class NodeFinder {
 public:
  NodeFinder(const Context& context, const NodeIds& ids) : context_(context), ids_(ids) {}

  Node operator()(std::string_view id, std::uint8_t side) {
    const Node node = ids_.find(id, side);
    if (node != no_node || id.find_first_of(".eE") == std::string_view::npos) return node;
    const double value = parse_number<double>(id).value_or(0.5);
    const Node whole = is_exact_integer(value)
                           ? ids_.find(std::to_string(static_cast<Index>(value)), side)
                           : no_node;
    if (whole != no_node && !std::exchange(has_said_so_, true))
      context_.note("taking the id {} for {}, and others like it", quote(id), quote(ids_[whole]));
    return whole;
  }

 private:
  const Context& context_;
  const NodeIds& ids_;
  bool has_said_so_ = false;
};

/// Ids that match none are most often the right ones, spelt in another way.
std::string compare_spelling(const std::string& unknown, const NodeIds& ids) {
  return fmt::format("such as {}, where the graph has {}", quote(unknown), quote(ids[0]));
}

Node find_labelled_node(const TableReader& table, const LabelSource& source, NodeFinder& find) {
  if (source.side) return find(table[0], *source.side);
  const Node first = find(table[0], 0);
  const Node second = find(table[0], 1);
  if (first != no_node && second != no_node) {
    table.fail(
        fmt::format("both sides of the graph have a node {}; set evaluate.labels.side to "
                    "source or target",
                    quote(table[0])));
  }
  return first != no_node ? first : second;
}

/// The ids of a file that has one on each line, one in each row of a table, or all on one line.
class IdList {
 public:
  IdList(const TableSource& source, const std::string& key, const NodeIds& ids) : ids_(ids) {
    TableLines lines(TextStream(source.file, key, source.encoding), {.comments = false});
    while (const auto line = lines.next()) {
      if (!line->starts_with('#') || is_known(*line)) lines_.emplace_back(*line);
    }
    if (!lines_.empty()) choose_delimiter();
  }

  std::vector<std::string> read(const Context& context, const std::string& file) const {
    if (lines_.size() == 1 && !is_header(split(lines_[0]))) return split(lines_[0]);
    std::vector<std::string> listed;
    std::optional<std::size_t> column;
    bool has_others = false;
    for (const std::string& line : lines_) {
      const std::vector<std::string> fields = split(line);
      // Only a title can stand above a header.
      if (!column && listed.size() < 5 && is_header(fields) &&
          std::ranges::none_of(listed, [&](const auto& id) { return is_known(id); })) {
        const std::vector<Column> ends = edge_columns({}, false);
        if (find_name(ends[0], fields) && find_name(ends[1], fields))
          throw InputError(fmt::format("{} lists pairs; keep only the column of ids", file));
        column = find_name(id_column(), fields).value_or(1);
        listed.clear();
      } else {
        listed.push_back(column.value_or(0) < fields.size() ? fields[column.value_or(0)] : "");
        has_others |= !column && fields.size() > 1;
      }
    }
    if (has_others) context.warn("{} has no column named id, so its first is read", file);
    return listed;
  }

 private:
  static Column id_column() {
    return {"id", "", {"id", "node", "item", "target", "user", "source", "name"}};
  }

  bool is_known(std::string_view id) const {
    return std::max(ids_.find(id, 0), ids_.find(id, 1)) != no_node;
  }

  /// pandas writes its row numbers first, under no name.
  bool is_header(const std::vector<std::string>& fields) const {
    return !is_known(fields[0]) &&
           (find_name(id_column(), fields) || (fields.size() > 1 && fields[0].empty()));
  }

  std::vector<std::string> split(const std::string& line) const {
    Fields fields;
    if (!fields.split(line, delimiter_) || fields.size() == 0) return {line};
    return {fields.begin(), fields.end()};
  }

  /// There is none if a whole line is an id, or the last is one field.
  void choose_delimiter() {
    if (std::ranges::any_of(lines_, [&](const auto& line) { return is_known(split(line)[0]); }))
      return;
    for (const char delimiter : {'\t', ';', ',', blanks}) {
      delimiter_ = delimiter;
      if (split(lines_.back()).size() > 1) return;
    }
    delimiter_ = '\n';
  }

  const NodeIds& ids_;
  std::vector<std::string> lines_;
  char delimiter_ = '\n';
};

}  // namespace

std::vector<Edge> read_pairs(
    const Context& context, const EdgeSource& source, const std::string& key,
    const NamedGraph& named,
    const std::function<void(std::string_view, std::string_view)>& see_ids) {
  const bool bipartite = !named.graph.sides.empty();
  std::vector<Edge> pairs;
  NodeFinder find(context, named.ids);
  std::string stranger;
  const auto add = [&](std::string_view from, std::string_view to, float /*weight*/) {
    pairs.push_back({find(from, 0), find(to, bipartite ? 1 : 0)});
    if (stranger.empty() && std::min(pairs.back().source, pairs.back().target) == no_node)
      stranger = pairs.back().source == no_node ? from : to;
    if (see_ids) see_ids(from, to);
  };
  const EdgeListFormat format =
      read_edge_list(context, source, {key, false, named.graph.directed, bipartite, add});
  if (format.doubt && pairs.size() > 1) {
    const bool names_nodes = named.ids.find(format.doubt->first) != no_node ||
                             named.ids.find(format.doubt->second, bipartite ? 1 : 0) != no_node;
    if (names_nodes == format.doubt->taken_for_header) format.doubt->refuse();
  }
  const std::string file = source.table.file.string();
  context.note("read {}: {}, {}", file, count_of(std::ssize(pairs), "pair"), format.description);

  const Index unknown = std::count_if(pairs.begin(), pairs.end(), [](Edge pair) {
    return pair.source == no_node || pair.target == no_node;
  });
  if (unknown == std::ssize(pairs)) {
    throw InputError(fmt::format(
        "{} holds no pair of the graph's nodes{}; check {}", file,
        pairs.empty() ? "" : ", but ids " + compare_spelling(stranger, named.ids), key));
  }
  if (unknown > 0) {
    context.warn("{} has {} with a node that the graph lacks, {}; {}", file,
                 count_of(unknown, "pair"), compare_spelling(stranger, named.ids),
                 see_ids ? "each scores nothing" : "the measurement leaves them out");
  }
  return pairs;
}

NodeLabels read_labels(const Context& context, const LabelSource& source, const NamedGraph& named) {
  TableReader table(
      context, TextStream(source.table.file, "evaluate.labels", source.table.encoding),
      source.table,
      {{"node", source.node, {"node", "id", "name"}},
       {"label", source.label, {"label", "class", "category", "community", "group"}, true}});
  std::map<Node, std::vector<std::string>> labels_of;
  Index unknown = 0;
  Index empty = 0;
  NodeFinder find(context, named.ids);
  std::string stranger;
  while (table.next()) {
    const Node node = find_labelled_node(table, source, find);
    if (node == no_node) {
      if (++unknown <= 2) stranger = table[0];
    } else if (table[1].empty()) {
      ++empty;
    } else if (auto& own = labels_of[node]; std::ranges::count(own, table[1]) == 0) {
      own.emplace_back(table[1]);
    }
  }

  // A header that was taken for data names no node, and is left out with the other such rows.
  if (const auto& doubt = table.doubt();
      doubt && doubt->taken_for_header &&
      (named.ids.find(doubt->first, 0) != no_node || named.ids.find(doubt->first, 1) != no_node)) {
    doubt->refuse();
  }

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
               count_of(labels.class_count, "different label"), table.description());
  if (with_several > 0)
    context.note("{} with several labels, so the probe reports F1", count_of(with_several, "node"));
  if (unknown > 0) {
    context.warn("{} has {} for nodes that the graph lacks, {}; the probe leaves them out", file,
                 count_of(unknown, "label"), compare_spelling(stranger, named.ids));
  }
  if (empty > 0)
    context.warn("{} has {}; the probe leaves them out", file, count_of(empty, "empty label"));
  warn_of_altered_labels(context, labels.class_names);
  return labels;
}

std::vector<bool> read_node_list(const Context& context, const TableSource& source,
                                 const std::string& key, const NodeIds& ids) {
  const std::filesystem::path& file = source.file;
  NodeFinder find(context, ids);
  std::vector<bool> listed(ids.size());
  Index known = 0;
  Index unknown = 0;
  std::string stranger;
  for (const std::string& id : IdList(source, key, ids).read(context, file)) {
    const std::array nodes{find(id, 0), find(id, 1)};
    for (const Node node : nodes) {
      if (node != no_node) listed[node] = true;
    }
    if (std::max(nodes[0], nodes[1]) != no_node) {
      ++known;
    } else if (++unknown <= 2) {
      stranger = id;
    }
  }
  if (known == 0) {
    throw InputError(fmt::format("{} lists none of the graph's nodes{}; check {}", file.string(),
                                 unknown == 0 ? "" : ", but ids " + compare_spelling(stranger, ids),
                                 key));
  }
  if (unknown > 0) {
    context.warn("{} has {} that the graph lacks, {}", file.string(), count_of(unknown, "id"),
                 compare_spelling(stranger, ids));
  }
  return listed;
}

std::vector<Edge> read_known_pairs(const Context& context, const EdgeSource& source,
                                   const std::string& key, const NamedGraph& named,
                                   const std::vector<SidePair>& sides) {
  std::vector<Edge> pairs;
  NodeFinder find(context, named.ids);
  Index unknown = 0;
  std::string stranger;
  const auto add = [&](std::string_view from, std::string_view to, float /*weight*/) {
    const std::size_t before = pairs.size();
    std::string_view lacking;
    for (const auto& [first, second] : sides) {
      const Edge pair{find(from, first), find(to, second)};
      if (std::min(pair.source, pair.target) != no_node) pairs.push_back(pair);
      lacking = pair.source == no_node ? from : to;
    }
    if (pairs.size() == before && ++unknown <= 2) stranger = lacking;
  };
  const EdgeListFormat format = read_edge_list(
      context, source, {key, false, named.graph.directed, !named.graph.sides.empty(), add});
  // A row that looked like a header is a pair after all, if it names nodes.
  if (const auto& doubt = format.doubt; doubt && doubt->taken_for_header) {
    const Index counted = unknown;
    add(doubt->first, doubt->second, 1);
    unknown = counted;
  }
  if (unknown > 0) {
    context.warn("{} has {} with a node that the graph lacks, {}", source.table.file.string(),
                 count_of(unknown, "pair"), compare_spelling(stranger, named.ids));
  }
  return pairs;
}

}  // namespace edgestep
