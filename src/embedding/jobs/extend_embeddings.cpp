#include <fmt/format.h>

#include <algorithm>

#include "embedding/attributes/attribute_map.h"
#include "embedding/files/embeddings_upgrades.h"
#include "embedding/growth/placement.h"
#include "embedding/input_keys.h"
#include "embedding/jobs/jobs.h"
#include "formats/output_file.h"
#include "runtime/activity.h"

namespace edgestep {
namespace {

/// `grown` has the old nodes, and only the edges that were read.
void add_old_edges(const Graph& old, Graph& grown, Duplicates duplicates) {
  if (!old.weights.empty() || !grown.weights.empty()) {
    grown.weights.resize(grown.edges.size(), 1);
    for (Index i = 0; i < std::ssize(old.edges); ++i) grown.weights.push_back(old.weight(i));
  }
  grown.edges.insert(grown.edges.end(), old.edges.begin(), old.edges.end());
  simplify(grown, duplicates);
}

/// Such a list is most likely the old one with new rows, whose old ones would then count twice.
void refuse_whole_list(const Graph& old, const Graph& read, const std::filesystem::path& file) {
  const Index repeated =
      std::ranges::count_if(old.edges, [&](Edge edge) { return read.has_edge(edge); });
  if (2 * repeated <= std::ssize(old.edges)) return;
  throw InputError(fmt::format(
      "{} repeats {} of the {} stored edges, whose weights were summed; give only the new rows, or "
      "set data.duplicates to sum to add these weights to the stored ones, or to merge to keep the "
      "larger",
      file.string(), repeated, old.edges.size()));
}

/// The stored graph with the new edges. It takes the stored ids, and sets the stored rules.
NamedGraph add_new_edges(const Context& context, const std::filesystem::path& file,
                         StoredEmbeddings& stored, const ExtensionConfig& config) {
  const Graph& old = stored.named.graph;
  const EdgeRules rules{config.weighted ? config.weighted : stored.rules.weighted,
                        config.duplicates.value_or(stored.rules.duplicates)};
  if (!rules.weighted) {
    throw InputError(fmt::format(
        "{} does not say whether its weights were read or count duplicates; set data.weighted, "
        "and data.duplicates if it was sum",
        file.string()));
  }
  GraphSource source{
      config.edges, old.directed, *rules.weighted, !old.sides.empty(), rules.duplicates,
      true,         true,         config.verbatim};
  source.edges.earlier = stored.named.format.reading;
  NamedGraph grown = read_graph(context, source, std::move(stored.named.ids));
  grown.format.reading = source.edges.earlier;
  if (rules.duplicates == Duplicates::sum && !config.duplicates)
    refuse_whole_list(old, grown.graph, config.edges.table.file);
  add_old_edges(old, grown.graph, rules.duplicates);
  stored.rules = rules;
  return grown;
}

/// Gives a table a row for each new node. Returns how many are left at 0, for want of attributes
/// and of a path to a placed node.
Index lengthen(const Graph& grown, const std::optional<Attributes>& attributes, const TableMap& map,
               std::vector<float>& values, Index columns) {
  std::vector<bool> is_placed(values.size() / columns, true);
  is_placed.resize(grown.nodes);
  values.resize(grown.nodes * columns);
  const Matrix<float> table = as_matrix(view_of(values), grown.nodes, columns);
  place_by_edges(grown, table, is_placed);
  if (attributes) {
    std::vector<Node> edges = count_edges(grown);
    for (Node node = 0; node < grown.nodes; ++node) {
      if (!is_placed[node]) edges[node] = 0;
      if (attributes->covers(node)) is_placed[node] = true;
    }
    place_by_attributes(*attributes, map, edges, share_beside_means, table);
    // Nodes that had only their attributes can in turn place their neighbours.
    place_by_edges(grown, table, is_placed);
  }
  return std::count(is_placed.begin(), is_placed.end(), false);
}

/// Adds the new nodes and edges, and returns the summary. `file` is for messages.
std::string grow(const Context& context, const std::filesystem::path& file,
                 StoredEmbeddings& stored, const ExtensionConfig& config) {
  Embeddings& embeddings = stored.embeddings;
  if (!config.attributes.empty() && !embeddings.attribute_map) {
    throw InputError(
        fmt::format("{} was trained without attributes, so it cannot place nodes by them; train "
                    "with data.attributes first",
                    file.string()));
  }
  const Index old_nodes = stored.named.graph.nodes;
  const Index old_edges = std::ssize(stored.named.graph.edges);
  NamedGraph& named = stored.named;
  if (!config.edges.table.file.empty()) named = add_new_edges(context, file, stored, config);
  const AttributeMap no_map;
  const AttributeMap& map = embeddings.attribute_map ? *embeddings.attribute_map : no_map;
  std::optional<Attributes> attributes;
  if (!config.attributes.empty())
    attributes = read_new_attributes(context, config.attributes, map.codings, old_nodes, named);

  const Graph& grown = named.graph;
  const Index added = grown.nodes - old_nodes;
  const Index unplaced =
      lengthen(grown, attributes, map.embeddings, embeddings.values, embeddings.dimension);
  if (unplaced == added && added > 0) {
    throw InputError(fmt::format(
        "no edge of {} joins a new node to one of {}; it has ids such as {}, where that has {}",
        config.edges.table.file.string(), file.string(), quote(named.ids[old_nodes]),
        quote(named.ids[0])));
  }
  if (unplaced > 0) {
    context.warn("no path leads from {} to an old one, so each has a vector of zeros",
                 count_of(unplaced, "new node"));
  }
  if (!embeddings.factors.empty())
    lengthen(grown, attributes, map.factors, embeddings.factors, embeddings.rank);
  return fmt::format(
      "added {}{} and {}\n", count_of(added, "node"),
      attributes ? fmt::format(", {} with attributes,", grown.nodes - attributes->nodes_without())
                 : "",
      count_of(std::ssize(grown.edges) - old_edges, "edge"));
}

ExtensionConfig configure_extension(const std::filesystem::path& edges, const Options& options) {
  std::vector<Value> assignments = parse_settings(options);
  if (!edges.empty()) assignments.push_back(path_argument("data.edges.file", edges));
  return read_extension_config(assignments);
}

}  // namespace

void extend_stored(const Context& context, const std::filesystem::path& name,
                   StoredEmbeddings& stored, const std::filesystem::path& edges,
                   const Options& options) {
  const ExtensionConfig config = configure_extension(edges, options);
  context.execute(
      [&] { during(context, "extending", [&] { return grow(context, name, stored, config); }); });
}

Result extend_embeddings(const Context& context, const std::filesystem::path& embeddings,
                         const std::filesystem::path& edges, const std::filesystem::path& output,
                         const Options& options) {
  const ExtensionConfig config = configure_extension(edges, options);
  check_distinct(embeddings, output);
  check_distinct(edges, output);
  for (const AttributeSource& source : config.attributes) check_distinct(source.table.file, output);
  check_output(output, options.overwrite || options.dry_run);
  Result result;
  context.execute([&] {
    const Activity activity(context, "extending");
    StoredEmbeddings stored = open_embeddings(context, embeddings);
    result.summary = grow(context, embeddings, stored, config);
    if (options.dry_run) return;
    write_embeddings(output, stored.named, stored.embeddings, stored.rules);
    result.summary += fmt::format("embeddings: {}\n", output.string());
    result.device = "cpu";
  });
  return result;
}

}  // namespace edgestep
