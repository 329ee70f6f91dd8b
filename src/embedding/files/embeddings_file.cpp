#include "embedding/files/embeddings_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "data/edges/graph_output.h"
#include "edgestep/error.h"
#include "embedding/ranking/link_model.h"
#include "formats/hdf5/own_file.h"
#include "formats/output_file.h"

namespace edgestep {
namespace {

/// The first version knew only trained products, which is how it would score any later file.
constexpr Index embeddings_version = 2;

Index version_for(const Embeddings& embeddings) {
  return embeddings.is_spectral || !embeddings.blend.empty() ? 2 : 1;
}

template <class T>
std::vector<T> read_list(const Hdf5File& file, const std::string& name, Index size) {
  const Hdf5Dataset dataset(file, name);
  if (dataset.whole().size() != size) dataset.fail("damaged: its shape does not fit the graph");
  return dataset.read<T>(dataset.whole());
}

void read_ids(const Hdf5File& file, NamedGraph& named) {
  constexpr Index block = Index{1} << 16;
  const Hdf5Dataset ids(file, "node_ids");
  const Graph& graph = named.graph;
  if (ids.shape().size() != 1 || ids.whole().size() != graph.nodes)
    ids.fail("damaged: it must have an id for each embedding");
  for (Index first = 0; first < graph.nodes; first += block) {
    for (const std::string& id :
         ids.read_text(ids.part(first, std::min(block, graph.nodes - first)))) {
      const Index node = named.ids.size();
      if (named.ids.add(id, graph.sides.empty() ? 0 : graph.sides[node]) != node)
        ids.fail("damaged: an id comes twice");
    }
  }
}

void read_edges(const Hdf5File& file, Graph& graph) {
  const Hdf5Dataset dataset(file, "edge_index");
  const std::vector<Node> ends = dataset.read<Node>(dataset.whole());
  const Index count = std::ssize(ends) / 2;
  graph.edges.resize(count);
  for (Index i = 0; i < count; ++i) graph.edges[i] = {ends[i], ends[count + i]};
  const auto is_node = [&](Node node) { return node >= 0 && node < graph.nodes; };
  if (!std::all_of(ends.begin(), ends.end(), is_node) ||
      std::ranges::adjacent_find(graph.edges, [](Edge a, Edge b) { return !(a < b); }) !=
          graph.edges.end()) {
    dataset.fail("damaged: it must list pairs of rows, in order");
  }
  if (Hdf5Dataset::exists(file, "edge_weight"))
    graph.weights = read_list<float>(file, "edge_weight", count);
  if (!std::ranges::all_of(graph.weights,
                           [](float weight) { return weight > 0 && weight < INFINITY; }))
    Hdf5Dataset(file, "edge_weight").fail("damaged: its weights must be finite and above 0");
  graph.directed = read_integer_attribute(file, "directed") == 1;
}

void read_scoring(const Hdf5File& file, const Graph& graph, Embeddings& embeddings) {
  const std::string purpose = read_text_attribute(file, "purpose").value_or("links");
  const auto* const named = std::ranges::find(purpose_names, purpose);
  if (named == purpose_names.end()) {
    throw InputError(
        fmt::format("{} is damaged: its purpose is {}", file.path().string(), quote(purpose)));
  }
  embeddings.purpose = static_cast<ModelPurpose>(named - purpose_names.begin());
  embeddings.is_spectral = read_text_attribute(file, "method") == "spectral";
  if (embeddings.purpose != ModelPurpose::recommendations) return;
  embeddings.blend = read_list<double>(file, "blend", std::ssize(signal_names(graph)));
  if (!std::ranges::all_of(embeddings.blend, [](double weight) { return std::abs(weight) < 1e30; }))
    Hdf5Dataset(file, "blend").fail("damaged: not all its numbers are finite");
}

}  // namespace

void write_embeddings(const std::filesystem::path& file, const NamedGraph& named,
                      const Embeddings& embeddings, const EdgeRules& rules) {
  write_output(file, [&](const std::filesystem::path& temporary) {
    Hdf5Writer writer(temporary, "edgestep embeddings", version_for(embeddings));
    add_nodes(writer, named);
    writer.write("embeddings", embeddings.values, {named.graph.nodes, embeddings.dimension});
    writer.write("attention", embeddings.attention);
    writer.set_attribute("purpose", name_of(embeddings.purpose));
    if (embeddings.is_spectral) writer.set_attribute("method", "spectral");
    if (!embeddings.blend.empty()) writer.write("blend", embeddings.blend);
    add_edges(writer, named.graph);
    writer.set_attribute("weighted", rules.weighted == true ? 1 : 0);
    writer.set_attribute("duplicates", rules.duplicates == Duplicates::sum ? "sum" : "merge");
    writer.close();
  });
}

StoredEmbeddings read_embeddings(const std::filesystem::path& path) {
  const Hdf5File file =
      open_own_file(path, "embeddings", embeddings_version, "pass the embeddings.h5 of a run");
  const Hdf5Dataset table(file, "embeddings");
  const std::vector<hsize_t>& shape = table.shape();
  if (shape.size() != 2 || shape[1] == 0 || shape[1] % 2 != 0)
    table.fail("damaged: expected [nodes, an even dimension]");
  const Hdf5Dataset attention(file, "attention");
  StoredEmbeddings stored{{{static_cast<Index>(shape[0])}},
                          {static_cast<Index>(shape[1]), table.read<float>(table.whole()),
                           attention.read<float>(attention.whole())}};
  const std::vector<float>& values = stored.embeddings.values;
  if (!std::all_of(values.begin(), values.end(),
                   [](float value) { return std::isfinite(value); })) {
    table.fail("damaged: not all its numbers are finite");
  }

  Graph& graph = stored.named.graph;
  if (Hdf5Dataset::exists(file, "sides"))
    graph.sides = read_list<std::uint8_t>(file, "sides", graph.nodes);
  if (std::ranges::any_of(graph.sides, [](std::uint8_t side) { return side > 1; }))
    Hdf5Dataset(file, "sides").fail("damaged: a side must be 0 or 1");
  read_ids(file, stored.named);
  read_edges(file, graph);
  read_scoring(file, graph, stored.embeddings);
  // Stored weights may have been read, or be counts of duplicates.
  if (const auto weighted = read_integer_attribute(file, "weighted");
      weighted || graph.weights.empty())
    stored.rules.weighted = weighted == 1;
  if (read_text_attribute(file, "duplicates") == "sum") stored.rules.duplicates = Duplicates::sum;
  return stored;
}

}  // namespace edgestep
