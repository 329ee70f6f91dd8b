#include "embedding/jobs/history.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "data/edges/node_references.h"
#include "data/edges/odd_spelling.h"
#include "edgestep/error.h"
#include "embedding/input_keys.h"

namespace edgestep {
namespace {

using AskerEdge = std::function<void(std::string_view asker, std::string_view other, float weight)>;

/// Reads a list that is written as the graph's own was, and visits each row from its asker's end.
void read_from_askers(const Context& context, EdgeSource source, const std::string& key,
                      bool weighted, const NamedGraph& named, std::uint8_t side,
                      const AskerEdge& visit) {
  source.earlier = named.format.reading;
  Index rows = 0;
  const auto add = [&](std::string_view from, std::string_view to, float weight) {
    ++rows;
    side == 0 ? visit(from, to, weight) : visit(to, from, weight);
  };
  const EdgeListFormat format =
      read_edge_list(context, source,
                     {.key = key,
                      .weighted = weighted,
                      .directed = named.graph.directed,
                      .bipartite = !named.graph.sides.empty(),
                      .edge = add,
                      .is_known_id = NodeFinder(context, named.ids).is_known()});
  context.note("read {}: {}, {}", source.table.file.string(), count_of(rows, "pair"),
               format.description);
}

std::uint8_t opposite_side(const Graph& graph, std::uint8_t side) {
  return graph.sides.empty() || side == 1 ? 0 : 1;
}

/// An id that is spelt in two ways would split one source's edges between two lists.
void refuse_odd_ids(const NodeIds& ids, const std::string& file) {
  const auto is_id = [&](std::string_view id) { return ids.find(id) != no_node; };
  for (Index asker = 0; asker < ids.size(); ++asker) {
    const std::string doubt = doubt_spelling(ids[asker], is_id);
    if (doubt.empty()) continue;
    throw InputError(
        fmt::format("{}: the id {}. Mend the file or, if every id is meant as it is written, set "
                    "history.verbatim to true",
                    file, doubt));
  }
}

/// A list for each asker. The edges lead from the askers' numbers to the graph's nodes.
NodeLists merge_into_lists(Graph edges, Index askers, Duplicates duplicates) {
  simplify(edges, duplicates);
  NodeLists lists;
  for (Index asker = 0, i = 0; asker < askers; ++asker) {
    for (; i < std::ssize(edges.edges) && edges.edges[i].source == asker; ++i)
      lists.add(edges.edges[i].target, edges.weight(i));
    lists.end_list();
  }
  return lists;
}

}  // namespace

void add_history(Schema& schema, HistorySource& source) {
  add_pairs(schema, "history", source.edges, "");
  schema.add("history.weight", source.edges.weight, column_codec(), "");
  schema.add("history.weighted", source.weighted, codec::or_auto(codec::flag()), "");
  schema.add("history.verbatim", source.verbatim, codec::flag(), "");
}

History read_history(const Context& context, const HistorySource& source,
                     const StoredEmbeddings& stored, std::uint8_t side) {
  const NamedGraph& named = stored.named;
  const std::string file = source.edges.table.file.string();
  const std::optional<bool> asked = source.edges.weight.empty() ? source.weighted : true;
  if (!asked && !stored.rules.weighted) {
    throw InputError(
        "these embeddings do not say whether their weights were read or count duplicates; set "
        "history.weighted to true or false");
  }
  const bool weighted = asked ? *asked : stored.rules.weighted == true;

  History history{.side = side};
  Graph edges{.directed = true};
  NodeFinder find(context, named.ids);
  Index unknown = 0;
  std::string unknown_id;
  const auto add = [&](std::string_view id, std::string_view other, float weight) {
    const Edge edge{history.ids.add(id), find(other, opposite_side(named.graph, side))};
    if (edge.target != no_node) {
      edges.edges.push_back(edge);
      edges.weights.push_back(weight);
    } else if (++unknown <= 2) {  // The first may be a header that was not recognised.
      unknown_id = other;
    }
  };
  try {
    read_from_askers(context, source.edges, "history", weighted, named, side, add);
  } catch (const InputError& error) {
    if (asked || !weighted || std::string_view(error.what()).find("weight") == std::string::npos)
      throw;
    throw InputError(fmt::format(
        "{}. The graph has weights; for a history that has none, set history.weighted to false",
        error.what()));
  }
  if (!is_utf8({history.ids.text().data(), history.ids.text().size()}))
    throw InputError(fmt::format("{} has ids that are not UTF-8 text; store them as that", file));
  if (!source.verbatim) refuse_odd_ids(history.ids, file);

  history.edges = merge_into_lists(std::move(edges), history.ids.size(), stored.rules.duplicates);
  if (history.edges.nodes.empty()) {
    throw InputError(fmt::format(
        "{} holds no edge to a node of the graph{}; its rows must be written as the graph's were",
        file, unknown == 0 ? "" : ", but ids " + compare_spelling(unknown_id, named.ids)));
  }
  if (unknown > 0) {
    context.warn("{} has {} to a node that the graph lacks, {}; those are left out", file,
                 count_of(unknown, "edge"), compare_spelling(unknown_id, named.ids));
  }
  return history;
}

std::vector<Edge> read_excluded_for(const Context& context, const EdgeSource& source,
                                    const NamedGraph& named, const History& history) {
  NodeFinder find_asker(context, history.ids);
  NodeFinder find(context, named.ids);
  std::vector<Edge> excluded;
  const auto add = [&](std::string_view id, std::string_view other) {
    const Edge pair{find_asker(id, 0), find(other, opposite_side(named.graph, history.side))};
    if (std::min(pair.source, pair.target) != no_node) excluded.push_back(pair);
  };
  const bool both_ways = !named.graph.directed && named.graph.sides.empty();
  read_from_askers(context, source, "exclude", false, named, history.side,
                   [&](std::string_view first, std::string_view second, float /*weight*/) {
                     add(first, second);
                     if (both_ways) add(second, first);
                   });
  return excluded;
}

}  // namespace edgestep
