#include "embedding/jobs/question.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/text.h"
#include "data/edges/node_references.h"
#include "embedding/input_keys.h"
#include "embedding/jobs/history.h"
#include "run/config/point_keys.h"
#include "run/config/settings.h"

namespace edgestep {
namespace {

struct QuestionFiles {
  TableSource among;
  EdgeSource exclude;
  HistorySource history;
};

QuestionFiles read_keys(const Query& query) {
  QuestionFiles files;
  if (!names_files(query)) return files;
  std::vector<Value> assignments = parse_settings({query.settings});
  if (!query.among.empty()) assignments.push_back(path_argument("among.file", query.among));
  if (!query.exclude.empty()) assignments.push_back(path_argument("exclude.file", query.exclude));
  if (!query.history.empty()) assignments.push_back(path_argument("history.file", query.history));
  Schema schema;
  schema.add("among.file", files.among.file, codec::path(), "");
  schema.add("among.encoding", files.among.encoding, codec::text("a name"), "");
  add_pairs(schema, "exclude", files.exclude, "");
  add_history(schema, files.history);
  schema.read({}, assignments);
  return files;
}

/// Returns no_node for an unknown id.
Node find_node(const NodeIds& ids, const std::string& id, Side side) {
  const Node source = side != Side::target ? ids.find(id, 0) : no_node;
  const Node target = side != Side::source ? ids.find(id, 1) : no_node;
  if (source != no_node && target != no_node) {
    throw InputError(fmt::format(
        "both sides of the graph have a node {}; set --side to source or target", quote(id)));
  }
  return std::max(source, target);
}

/// `find` gives no_node for an unknown id, and `lack` then says what is missing.
std::vector<Node> find_each(const Context& context, const std::vector<std::string>& ids,
                            bool skip_unknown, const std::function<Node(const std::string&)>& find,
                            const std::function<std::string(const std::string&)>& lack) {
  std::vector<Node> found;
  std::vector<std::string> unknown;
  for (const std::string& id : ids) {
    if (const Node node = find(id); node != no_node) {
      found.push_back(node);
    } else if (skip_unknown) {
      unknown.push_back(id);
    } else {
      throw InputError(fmt::format("{}. --skip-unknown passes over it", lack(id)));
    }
  }
  if (!unknown.empty())
    context.warn("skipping {}: {}", count_of(std::ssize(unknown), "unknown id"),
                 quote_all(unknown));
  return found;
}

std::vector<Node> find_nodes(const Context& context, const std::string& name,
                             const NamedGraph& named, RankBy by, const AskedIds& ids,
                             const Query& query) {
  const Graph& graph = named.graph;
  if (!ids && !graph.sides.empty()) return graph.side(query.side == Side::target ? 1 : 0);
  if (!ids) {
    std::vector<Node> all(graph.nodes);
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  return find_each(
      context, *ids, query.skip_unknown,
      [&](const std::string& id) { return find_node(named.ids, id, query.side); },
      [&](const std::string& id) {
        return fmt::format("{} has no node {}, but ids such as {}{}", name, quote(id),
                           quote(named.ids[0]),
                           by == RankBy::cosine ? "" : "; give a new node's edges in --history");
      });
}

std::vector<Node> find_in_history(const Context& context, const History& history,
                                  const std::string& file, const AskedIds& ids,
                                  const Query& query) {
  if (ids) {
    NodeFinder finder(context, history.ids);
    const auto find = [&](const std::string& id) {
      const Node asker = finder(id, 0);
      return asker != no_node && history.edges.length(asker) > 0 ? asker : no_node;
    };
    return find_each(context, *ids, query.skip_unknown, find, [&](const std::string& id) {
      return fmt::format("{} gives {} no edge to a node that the graph has", file, quote(id));
    });
  }
  std::vector<Node> askers;
  std::vector<std::string> left_out;
  for (Node asker = 0; asker < history.ids.size(); ++asker) {
    if (history.edges.length(asker) > 0) {
      askers.push_back(asker);
    } else {
      left_out.emplace_back(history.ids[asker]);
    }
  }
  if (!left_out.empty()) {
    context.warn("no list is made for {} with no edge left: {}",
                 count_of(std::ssize(left_out), "node"), quote_all(left_out));
  }
  return askers;
}

std::vector<Edge> read_excluded(const Context& context, const EdgeSource& source,
                                const NamedGraph& named, RankBy by) {
  std::vector<Edge> excluded;
  // A pair of a bipartite graph is written as its edges are, unless both nodes are of one side.
  for (const Edge pair : read_pairs(context, source, "exclude", named,
                                    {.may_be_empty = true, .within_sides = by == RankBy::cosine})) {
    if (std::min(pair.source, pair.target) == no_node) continue;
    excluded.push_back(pair);
    if (!named.graph.has_two_ways()) excluded.push_back({pair.target, pair.source});
  }
  return excluded;
}

}  // namespace

bool names_files(const Query& query) {
  return !query.among.empty() || !query.exclude.empty() || !query.history.empty() ||
         !query.settings.empty();
}

Question read_question(const Context& context, const std::string& name,
                       const StoredEmbeddings& stored, RankBy by, const AskedIds& ids,
                       const Query& query) {
  const NamedGraph& named = stored.named;
  if (query.top < 1) throw InputError(fmt::format("--top must be at least 1, not {}", query.top));
  const QuestionFiles files = read_keys(query);
  const std::string history_file = files.history.edges.table.file.string();
  if ((ids || !history_file.empty()) && query.side != Side::either && named.graph.sides.empty())
    throw InputError(fmt::format("{} has no sides; remove --side", name));
  if (by == RankBy::cosine && (query.explain || !history_file.empty()))
    throw InputError("only recommend takes a history or explains; for similar, use extend first");

  const std::optional<SearchMode> search = search_mode().parse(scalar(query.search));
  if (!search) {
    throw InputError(
        fmt::format("--search must be exact, approximate or auto, not {}", quote(query.search)));
  }

  Question question{by, std::min(query.top, named.graph.nodes), *search, query.explain};
  if (history_file.empty()) {
    question.askers = find_nodes(context, name, named, by, ids, query);
  } else {
    const History& history = question.history.emplace(
        read_history(context, files.history, stored, query.side == Side::target ? 1 : 0));
    question.askers = find_in_history(context, history, history_file, ids, query);
  }
  if (!files.among.file.empty())
    question.among = read_node_list(context, files.among, "among", named.ids);
  if (!files.exclude.table.file.empty()) {
    question.excluded = question.history
                            ? read_excluded_for(context, files.exclude, named, *question.history)
                            : read_excluded(context, files.exclude, named, by);
    sort_edges(question.excluded);
  }
  return question;
}

}  // namespace edgestep
