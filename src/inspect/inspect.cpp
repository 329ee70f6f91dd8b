#include <fmt/format.h>

#include <algorithm>

#include "data/edges/column_signs.h"
#include "data/graph/components.h"
#include "edge_conv/files/model_file.h"
#include "edge_conv/jobs/labelled_graphs.h"
#include "embedding/jobs/embedding_job.h"
#include "formats/hdf5/own_file.h"
#include "formats/input_file.h"
#include "formats/parquet/parquet_source.h"
#include "inspect/graph_set_guess.h"
#include "inspect/inspect.h"

namespace edgestep {
namespace {

namespace fs = std::filesystem;

/// Reads the graph as the draft says. Where that is ambiguous, it adds the likelier reading.
NamedGraph read_by_guessing(const Context& context, Draft& draft) {
  while (true) {
    const EmbeddingConfig config = read_embedding_config(Command::train, {}, draft.assignments());
    try {
      return read_graph(context, config.data);
    } catch (const AmbiguousInput& doubt) {
      if (draft.has(doubt.key) || !is_regular_file(config.data.edges.table.file)) throw;
      draft.set(doubt.key, doubt.guess,
                doubt.key == "data.directed" ? "" : "the file can be read in another way too");
    }
  }
}

void guess_weights(Draft& draft, const std::string& column) {
  if (parse_number<Index>(column))
    return draft.offer("data.edges.weight", column, "if the third column holds weights");
  draft.set(column.empty() ? "data.weighted" : "data.edges.weight",
            column.empty() ? "true" : yaml_text(column), "the file has weights");
}

std::string describe_components(const Graph& graph) {
  const auto [count, largest] = find_components(graph);
  // Rounded down, so that only a connected graph has 100%.
  const Index per_mille = 1000 * largest / graph.nodes;
  return fmt::format("{}{}; the largest has {}, or {}.{}%", count_of(count, "connected component"),
                     graph.directed ? ", whatever the edges' direction" : "",
                     count_of(largest, "node"), per_mille / 10, per_mille % 10);
}

void draft_embeddings(const Context& context, Draft& draft, const fs::path& file) {
  draft.set("model.kind", "watch_your_step");
  if (draft.has("data.points.dataset")) {
    draft.set("data.points.file", yaml_text(file.native()));
    const Points points =
        read_points(read_embedding_config(Command::train, {}, draft.assignments()).points);
    return draft.remark(count_of(points.ids.size(), "point"));
  }
  draft.set("data.edges.file", yaml_text(file.native()));
  NamedGraph named = read_by_guessing(context, draft);
  if (!draft.has("data.directed"))
    draft.set("data.directed", "false", named.format.directed ? "" : "the file does not say");
  if (!draft.has("data.bipartite"))
    draft.offer("data.bipartite", "true", "if sources and targets are two kinds of node");
  if (named.format.unread_weights) guess_weights(draft, *named.format.unread_weights);
  if (named.format.unread_weights && is_regular_file(file))
    named = read_by_guessing(context, draft);
  draft.remark(named.format.description);
  draft.remark(named.summary());
  draft.remark(describe_components(named.graph));
  // A graph with fewer edges may have no cycle, and so none to spare.
  if (std::ssize(named.graph.edges) >= 2 * named.graph.nodes)
    draft.set("evaluate.links.holdout", "0.1");
}

void draft_network(const Context& context, Draft& draft) {
  draft.set("model.kind", "edge_conv");
  const NetworkConfig config = read_network_config(Command::train, {}, draft.assignments());
  const LabelledGraphs data(context, config);
  draft.remark(data.describe());
  draft.remark(
      "With no model.widths, edgestep chooses these keys. Set any of them to overrule it.\n" +
      describe_choice(choose_network(config, data.summary().size)));
}

/// Names the array that a graph would come from, where the reader would not find it by itself.
void guess_graph_array(const Catalogue& catalogue, Draft& draft) {
  const std::vector<std::string>& matrices = catalogue.matrices();
  if (!matrices.empty()) {
    const auto preferred =
        std::find_if(matrices.begin(), matrices.end(),
                     [](const std::string& name) { return name.ends_with("connectivities"); });
    const std::string& name = preferred != matrices.end() ? *preferred : matrices.front();
    if (!name.empty()) draft.set("data.edges.dataset", yaml_text(name), "a sparse matrix");
    return;
  }
  // What is called after edges comes first. PyTables keeps its indices in groups called _i_*.
  std::vector<Entry> entries = catalogue.entries();
  std::erase_if(entries, [](const Entry& entry) {
    return entry.array->rows() == 0 || ("/" + entry.name).find("/_i_") != std::string::npos;
  });
  std::stable_partition(entries.begin(), entries.end(), [](const Entry& entry) {
    return entry.is_called({"edge"}) && entry.array->float_bytes() == 0;
  });
  const Entry* table = nullptr;
  for (const Entry& entry : entries) {
    const std::vector<Index>& shape = entry.array->shape();
    const bool is_pairs = entry.rank() == 2 && (shape[0] == 2 || shape[1] == 2);
    if (is_pairs && (entry.array->float_bytes() == 0 || entry.is_called({"edge"}))) {
      return draft.set("data.edges.dataset", yaml_text(entry.name), "it has pairs");
    }
    if (entry.rank() == 1 && is_usual_end(entry.name.substr(entry.name.rfind('/') + 1), 0)) {
      if (entry.name.find('/') == std::string::npos) return;
      return draft.set("data.edges.dataset", yaml_text(entry.name.substr(0, entry.name.rfind('/'))),
                       "it has sources");
    }
    if (entry.rank() == 2 && entry.array->float_bytes() > 0 &&
        (table == nullptr || entry.is_called({"pca"})))
      table = &entry;
  }
  std::vector<double> row;
  if (table != nullptr) table->array->read(0, 1, row);
  // NumPy's tables of edges with weights are of floats too.
  if (table == nullptr ||
      (row.size() <= 3 && row.size() > 1 && is_exact_integer(row[0]) && is_exact_integer(row[1])))
    return;
  draft.set("data.points.dataset", yaml_text(table->name), "a table of vectors");
  draft.set("graph.k", "15", "a common choice");
}

/// Finds a table whose columns are named as the two ends of an edge are.
std::optional<std::string> find_edge_table(const ArraySource& file) {
  if (!file.holds_tables()) return std::nullopt;
  std::vector<std::string> tables = file.members("");
  tables.emplace_back();
  for (const std::string& table : tables) {
    if (has_usual_ends(file.members(table))) return table;
  }
  return std::nullopt;
}

void draft_for_arrays(const Context& context, Draft& draft, const fs::path& file) {
  const std::unique_ptr<ArraySource> opened = open_array_source(file, context);
  ArraySource& arrays = *opened;
  const Catalogue catalogue(arrays);
  draft.remark(catalogue.listing());
  try {
    if (const auto table = find_edge_table(arrays)) {
      if (!table->empty())
        draft.set("data.edges.dataset", yaml_text(*table), "it has sources and targets");
      return draft_embeddings(context, draft, file);
    }
    if (catalogue.matrices().empty() && guess_graph_set(catalogue, draft)) {
      draft.set("data.files", fmt::format("[{}]", yaml_text(file.native())));
      return draft_network(context, draft);
    }
    guess_graph_array(catalogue, draft);
    draft_embeddings(context, draft, file);
  } catch (const InputError& error) {
    draft.remark(fmt::format("This draft needs a change before it runs: {}", error.what()));
  }
}

std::string describe_own_file(Draft& draft, const fs::path& file, const std::string& format) {
  draft.remark(fmt::format("written by edgestep as '{}'", format));
  const std::unique_ptr<ArraySource> opened = open_array_source(file);
  ArraySource& arrays = *opened;
  draft.remark(Catalogue(arrays).listing());
  if (format == "model") draft.remark(read_model(file).settings);
  return draft.to_yaml();
}

}  // namespace

std::string draft_configuration(const Context& context, const fs::path& file) {
  const fs::path path = resolve_path(file);
  Draft draft;
  draft.remark(path.native());
  const std::string own = is_directory(path) ? "" : own_format(path);
  if (!own.empty() && own != "edges" && own != "events") return describe_own_file(draft, path, own);

  draft.set("run.output", yaml_text("runs/" + (path / "").parent_path().stem().string()));
  if (is_directory(path) && !is_parquet(path)) {
    draft.set("data.tu", yaml_text(path.native()));
    draft_network(context, draft);
  } else if (holds_arrays(path)) {
    draft_for_arrays(context, draft, path);
  } else {
    draft_embeddings(context, draft, path);
  }
  return draft.to_yaml();
}

}  // namespace edgestep
