#include "data/edges/graph_input.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "data/edges/graph_builder.h"
#include "edgestep/error.h"
#include "formats/arrays/array.h"
#include "runtime/context.h"

namespace edgestep {
namespace {

/// A header's words are no nodes, and those of a first edge are likely to be used again.
void settle_header(const NamedGraph& named) {
  const std::optional<DoubtfulRow>& doubt = named.format.doubt;
  const std::vector<Edge>& edges = named.graph.edges;
  if (!doubt) return;
  if (doubt->taken_for_header) {
    const bool bipartite = !named.graph.sides.empty();
    if (named.ids.find(doubt->first) != no_node ||
        named.ids.find(doubt->second, bipartite ? 1 : 0) != no_node) {
      doubt->refuse();
    }
  } else if (edges.size() > 1) {
    const Node last_new = std::max(edges[0].source, edges[0].target);
    const auto uses_them = [&](Edge edge) {
      return std::min(edge.source, edge.target) <= last_new;
    };
    if (std::none_of(edges.begin() + 1, edges.end(), uses_them)) doubt->refuse();
  }
}

void warn_of_unlike_accents(const Context& context, const NodeIds& ids) {
  for (Index node = 0; node < ids.size(); ++node) {
    if (!has_separate_accents(ids[node])) continue;
    const std::string composed = compose_accents(ids[node]);
    if (composed == ids[node] || ids.find(composed, ids.sides()[node]) == no_node) continue;
    return context.warn(
        "the id {} is spelt both with accents as characters of their own and without; those are "
        "two nodes until you normalise the ids (NFC)",
        quote(composed));
  }
}

/// Ids are text, so one that a program has spelt in another way becomes another node.
void warn_of_altered_ids(const Context& context, const NodeIds& ids) {
  warn_of_unlike_accents(context, ids);
  for (Index node = 0; node < ids.size(); ++node) {
    const std::string_view id = ids[node];
    if (id.ends_with(".0") && ids.find(id.substr(0, id.size() - 2), ids.sides()[node]) != no_node) {
      return context.warn(
          "{} and {} are two nodes, since ids are text; if they are one, write them alike",
          quote(id), quote(id.substr(0, id.size() - 2)));
    }
    if (const std::size_t remark = id.find(" #");
        remark != std::string_view::npos &&
        ids.find(id.substr(0, remark), ids.sides()[node]) != no_node) {
      return context.warn("{} is a node of its own; a comment needs a line to itself", quote(id));
    }
    if (id.size() > 4 && id.substr(id.size() - 4, 2) == "E+" && is_number(id)) {
      return context.warn(
          "the id {} looks rounded by a spreadsheet, which merges nodes; save ids as text",
          quote(id));
    }
  }
}

void warn_of_altered_labels(const Context& context, const std::vector<std::string>& classes) {
  for (const std::string& name : classes) {
    if (name == "NA" || name == "N/A" || lower_case(name) == "nan" || lower_case(name) == "null")
      context.warn("{} is a class of its own; leave a missing label empty", quote(name));
    if (std::count(classes.begin(), classes.end(), name + ".0") > 0)
      return context.warn("{} and {} are two classes; if they are one, write them alike",
                          quote(name), quote(name + ".0"));
  }
}

void warn_of_what_was_left(const Context& context, const NamedGraph& named) {
  if (named.format.directed == true && !named.graph.directed) {
    context.warn(
        "the file's edges are directed, but they are read both ways; data.directed: true keeps "
        "their direction");
  }
  if (named.removed.unequal_duplicates > 0) {
    context.warn(
        "{} differed in weight, and the largest was kept; data.duplicates: sum adds them up",
        count_of(named.removed.unequal_duplicates, "duplicate"));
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

}  // namespace

std::string NamedGraph::summary() const {
  std::string kind = graph.directed ? "directed" : "undirected";
  if (!graph.weights.empty()) kind += ", weighted";
  if (!graph.sides.empty()) {
    kind += fmt::format(", bipartite with {} and {}", count_of(std::ssize(graph.side(0)), "source"),
                        count_of(std::ssize(graph.side(1)), "target"));
  }
  std::string text = fmt::format(
      "graph: {}, {} ({}); {}, {}, {}", count_of(graph.nodes, "node"),
      count_of(std::ssize(graph.edges), "edge"), kind, count_of(removed.duplicates, "duplicate"),
      count_of(graph.self_loops(), "self loop"), count_of(graph.isolated_nodes(), "isolated node"));
  if (removed.zero_weights > 0) {
    text += fmt::format(", {} of weight 0 left out", count_of(removed.zero_weights, "edge"));
  }
  return text;
}

NamedGraph read_graph(const Context& context, const GraphSource& source) {
  NamedGraph named;
  Graph& graph = named.graph;
  GraphBuilder builder(named.ids, graph.edges, source.bipartite);
  named.format =
      read_edge_list(context, source.edges,
                     {"data.edges", source.weighted, source.directed, source.bipartite,
                      [&](std::string_view from, std::string_view to, float weight) {
                        builder.add_edge(from, to);
                        if (source.weighted) graph.weights.push_back(weight);
                      },
                      [&](std::string_view id, std::uint8_t side) { builder.add_node(id, side); }});
  builder.finish();
  graph.nodes = named.ids.size();
  graph.directed = source.directed;
  if (source.bipartite) graph.sides = named.ids.sides();

  settle_header(named);
  const std::string file = source.edges.table.file.string();
  context.note("read {}: {}", file, named.format.description);
  if (!is_utf8({named.ids.text().data(), named.ids.text().size()})) {
    throw InputError(fmt::format("{} has ids that are not UTF-8 text; store them as that", file));
  }
  warn_of_altered_ids(context, named.ids);
  named.removed = simplify(graph, source.duplicates);
  if (graph.edges.empty()) {
    throw InputError(fmt::format("{} holds no edges{}", file,
                                 named.removed.zero_weights > 0 ? " of a weight above 0" : ""));
  }
  warn_of_what_was_left(context, named);
  return named;
}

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
    context.warn("{} has {} with a node that the graph lacks, {}; each scores {}", file,
                 count_of(unknown, "pair"), compare_spelling(stranger, named.ids),
                 see_ids ? "nothing" : "0");
  }
  return pairs;
}

NodeLabels read_labels(const Context& context, const LabelSource& source, const NamedGraph& named) {
  TableReader table(
      context, TextStream(source.table.file, "evaluate.labels", source.table.encoding),
      source.table,
      {{"node", source.node, {"node", "id", "name"}},
       {"label", source.label, {"label", "class", "category", "community", "group"}, true}});
  std::map<Node, std::string> label_of;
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
    } else if (const auto& label = label_of.emplace(node, table[1]).first->second;
               label != table[1]) {
      table.fail(fmt::format("node {} is labelled both {} and {}; keep one label for each node",
                             quote(table[0]), quote(label), quote(table[1])));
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
  for (const auto& [node, label] : label_of) {
    labels.nodes.push_back(node);
    const auto [entry, is_new] = classes.emplace(label, classes.size());
    labels.classes.push_back(entry->second);
    if (is_new) labels.class_names.push_back(label);
  }
  labels.class_count = static_cast<int>(classes.size());
  const std::string file = source.table.file.string();
  context.note("read {}: {} with {}, {}", file, count_of(std::ssize(labels.nodes), "node"),
               count_of(labels.class_count, "different label"), table.description());
  if (unknown > 0) {
    context.warn("{} has {} for nodes that the graph lacks, {}; the probe leaves them out", file,
                 count_of(unknown, "label"), compare_spelling(stranger, named.ids));
  }
  if (empty > 0)
    context.warn("{} has {}; the probe leaves them out", file, count_of(empty, "empty label"));
  warn_of_altered_labels(context, labels.class_names);
  return labels;
}

}  // namespace edgestep
