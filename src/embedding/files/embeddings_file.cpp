#include "embedding/files/embeddings_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/heartbeat.h"
#include "base/large_vectors.h"
#include "base/text.h"
#include "data/edges/graph_output.h"
#include "edgestep/error.h"
#include "embedding/attributes/map_file.h"
#include "embedding/purposes/purpose.h"
#include "embedding/ranking/factors.h"
#include "formats/hdf5/own_file.h"
#include "formats/output_file.h"

namespace edgestep {
namespace {

constexpr const char* embeddings_format = "edgestep embeddings";
constexpr Index embeddings_version = 3;

/// The attributes that say what the embeddings are for, and how their edges were read.
struct Description {
  std::string purpose;
  EdgeRules rules;
};

/// Version 1 held only trained products, and may have neither `purpose` nor `weighted`. Its stored
/// weights may then have been read, or be counts of duplicates.
void upgrade_from_1(const Hdf5File& file, Description& description) {
  if (description.purpose.empty()) description.purpose = "links";
  if (!description.rules.weighted && !Hdf5Dataset::exists(file, "edge_weight"))
    description.rules.weighted = false;
}

Description read_description(const Hdf5File& file) {
  Description description{read_text_attribute(file, "purpose").value_or("")};
  if (const auto weighted = read_integer_attribute(file, "weighted"))
    description.rules.weighted = weighted == 1;
  if (read_text_attribute(file, "duplicates") == "sum")
    description.rules.duplicates = Duplicates::sum;
  if (read_integer_attribute(file, "format_version") == 1) upgrade_from_1(file, description);
  return description;
}

template <class T>
std::vector<T> read_list(const Hdf5File& file, const std::string& name, Index size) {
  const Hdf5Dataset dataset(file, name);
  if (dataset.whole().size() != size) dataset.fail("damaged: its shape does not fit the graph");
  return dataset.read<T>(dataset.whole());
}

void read_scoring(const Hdf5File& file, StoredEmbeddings& stored) {
  const Graph& graph = stored.named.graph;
  Embeddings& embeddings = stored.embeddings;
  const auto purpose = std::ranges::find(purposes(), embeddings.purpose, &Purpose::name);
  if (purpose == purposes().end()) {
    throw InputError(fmt::format("{} is damaged: its purpose is {}", file.path().string(),
                                 quote(embeddings.purpose)));
  }
  if (read_text_attribute(file, "method") == "spectral") embeddings.scoring = Scoring::cosine;
  if (!purpose->has_blend()) return;
  stored.has_older_blend = read_integer_attribute(file, "format_version") < 3;
  const Index older_signals = graph.has_two_ways() ? 8 : graph.sides.empty() ? 5 : 4;
  embeddings.blend = read_list<double>(
      file, "blend", stored.has_older_blend ? older_signals : std::ssize(signal_names(graph)));
  if (!std::ranges::all_of(embeddings.blend, [](double weight) { return std::abs(weight) < 1e30; }))
    Hdf5Dataset(file, "blend").fail("damaged: not all its numbers are finite");
}

constexpr std::array stored_columns{std::pair{"source_column", &EdgeColumns::source},
                                    std::pair{"target_column", &EdgeColumns::target},
                                    std::pair{"weight_column", &EdgeColumns::weight}};

void write_reading(Hdf5Writer& writer, const EdgeReading& reading) {
  for (const auto& [name, role] : stored_columns) {
    if (!(reading.columns.*role).empty()) writer.set_attribute(name, reading.columns.*role);
  }
  if (reading.nameless_columns > 0)
    writer.set_attribute("nameless_columns", reading.nameless_columns);
}

EdgeReading read_reading(const Hdf5File& file) {
  EdgeReading reading{.nameless_columns =
                          read_integer_attribute(file, "nameless_columns").value_or(0)};
  for (const auto& [name, role] : stored_columns)
    reading.columns.*role = read_text_attribute(file, name).value_or("");
  return reading;
}

void write_all(Hdf5Writer writer, const NamedGraph& named, const Embeddings& embeddings,
               const EdgeRules& rules) {
  add_nodes(writer, named);
  const std::vector<Index> shape{named.graph.nodes, embeddings.dimension};
  if (embeddings.download) {
    Hdf5Writer::Appender& table = writer.create<float>("embeddings", shape);
    embeddings.download([&](Matrix<const float> rows) { table.append(rows.data, rows.rows); });
  } else {
    writer.write("embeddings", embeddings.values, shape);
  }
  writer.write("attention", embeddings.attention);
  writer.set_attribute("purpose", embeddings.purpose);
  if (embeddings.scoring == Scoring::cosine) writer.set_attribute("method", "spectral");
  if (!embeddings.blend.empty()) {
    writer.write("blend", embeddings.blend);
    writer.write("factors", embeddings.factors, {named.graph.nodes, embeddings.rank});
  }
  if (embeddings.attribute_map) write_attribute_map(writer, *embeddings.attribute_map);
  add_edges(writer, named.graph);
  std::vector<Node> ends;
  for (const Edge edge : embeddings.earlier_edges)
    ends.insert(ends.end(), {edge.source, edge.target});
  if (!ends.empty()) writer.write("earlier_edges", ends, {std::ssize(ends) / 2, 2});
  if (rules.weighted) writer.set_attribute("weighted", *rules.weighted ? 1 : 0);
  writer.set_attribute("duplicates", rules.duplicates == Duplicates::sum ? "sum" : "merge");
  write_reading(writer, named.format.reading);
  writer.close();
}

}  // namespace

void write_embeddings(const std::filesystem::path& file, const NamedGraph& named,
                      const Embeddings& embeddings, const EdgeRules& rules) {
  write_output(file, [&](const std::filesystem::path& temporary) {
    write_all({temporary, embeddings_format, embeddings_version}, named, embeddings, rules);
  });
}

std::string image_of(const StoredEmbeddings& stored) {
  std::string image;
  const Embeddings& embeddings = stored.embeddings;
  image.reserve(view_of(embeddings.values).bytes() + view_of(embeddings.factors).bytes() +
                2 * (view_of(stored.named.graph.edges).bytes() + stored.named.ids.bytes()));
  // HDF5 would mistake two images that have one name for one file.
  write_all(
      {fmt::format("<image {}>", fmt::ptr(&image)), embeddings_format, embeddings_version, &image},
      stored.named, stored.embeddings, stored.rules);
  return image;
}

EmbeddingsReader::EmbeddingsReader(const std::filesystem::path& path)
    : EmbeddingsReader(open_own_file(path, "embeddings", embeddings_version,
                                     "pass the embeddings.h5 of a run", "node_ids")) {}

EmbeddingsReader::EmbeddingsReader(const std::filesystem::path& name, std::string_view image)
    : EmbeddingsReader(check_own_file(Hdf5File(name, image), embeddings_version, "node_ids")) {}

EmbeddingsReader::EmbeddingsReader(Hdf5File file)
    : file_(std::move(file)), table_(file_, "embeddings"), ids_(file_, "node_ids") {
  const std::vector<hsize_t> shape = table_.whole().count;
  if (shape.size() != 2 || shape[1] == 0 || shape[1] % 2 != 0)
    table_.fail("damaged: expected [nodes, an even dimension]");
  const Hdf5Dataset attention(file_, "attention");
  outline_.embeddings = {
      static_cast<Index>(shape[1]), {}, attention.read<float>(attention.whole())};

  Graph& graph = outline_.named.graph;
  graph.nodes = static_cast<Index>(shape[0]);
  graph.directed = read_integer_attribute(file_, "directed") == 1;
  if (ids_.shape().size() != 1 || ids_.whole().size() != graph.nodes)
    ids_.fail("damaged: it must have an id for each embedding");
  if (Hdf5Dataset::exists(file_, "sides"))
    graph.sides = read_list<std::uint8_t>(file_, "sides", graph.nodes);
  if (std::ranges::any_of(graph.sides, [](std::uint8_t side) { return side > 1; }))
    Hdf5Dataset(file_, "sides").fail("damaged: a side must be 0 or 1");
  const Description description = read_description(file_);
  outline_.embeddings.purpose = description.purpose;
  outline_.embeddings.has_attributes = has_attribute_map(file_);
  outline_.rules = description.rules;
  read_scoring(file_, outline_);
  if (!outline_.embeddings.blend.empty() && !outline_.has_older_blend) {
    // A graph that was extended keeps the rank that it had when it was smaller.
    const std::vector<hsize_t> size = factors_.emplace(file_, "factors").whole().count;
    outline_.embeddings.rank = size.size() == 2 ? static_cast<Index>(size[1]) : 0;
    if (outline_.embeddings.rank == 0 || size[0] != shape[0] ||
        outline_.embeddings.rank > rank_for(graph, outline_.embeddings.dimension))
      factors_->fail("damaged: its shape does not fit the graph");
  }
  outline_.named.format.reading = read_reading(file_);
}

void EmbeddingsReader::read_rows(NodeTable table, RowRange rows, float* values) const {
  const Hdf5Dataset& dataset = table == NodeTable::factors ? factors_.value() : table_;
  const Hdf5Region region = dataset.part(rows.first, rows.count);
  dataset.read(region, values);
  const auto is_damaged = [](float value) { return !std::isfinite(value); };
  if (std::count_if(values, values + region.size(), is_damaged) > 0)
    dataset.fail("damaged: not all its numbers are finite");
}

void EmbeddingsReader::read_tables(Embeddings& embeddings, bool with_factors) const {
  const Index nodes = outline_.named.graph.nodes;
  const auto read = [&](NodeTable table, Index columns, std::vector<float>& values) {
    // Room that is never filled takes no memory, and it spares `extend` a copy.
    values.reserve((nodes + nodes / 8) * columns);
    // A block is checked while it is in the cache.
    const Index block = divide_up(Index{1} << 20, columns);
    for (Index first = 0; first < nodes; first += block) {
      const Index count = std::min(block, nodes - first);
      resize_in_parallel(values, (first + count) * columns);
      read_rows(table, {first, count}, &values[first * columns]);
    }
  };
  read(NodeTable::embeddings, embeddings.dimension, embeddings.values);
  if (factors_ && with_factors) read(NodeTable::factors, embeddings.rank, embeddings.factors);
}

StoredEmbeddings EmbeddingsReader::read_nodes(bool indexed) const {
  StoredEmbeddings stored = outline_;
  const std::vector<std::uint8_t>& sides = stored.named.graph.sides;
  Node node = 0;
  verify_dataset(file_, "node_ids", [&](const std::string& id) {
    const std::uint8_t side = sides.empty() ? 0 : sides[node];
    if (!indexed) {
      stored.named.ids.append(id, side);
    } else if (stored.named.ids.add(id, side) != node) {
      ids_.fail("damaged: an id comes twice");
    }
    ++node;
  });
  return stored;
}

void EmbeddingsReader::for_each_edge_block(
    const std::function<void(View<const Edge>)>& visit) const {
  constexpr Index block = 1 << 16;
  constexpr std::string_view fault = "damaged: it must list pairs of rows, in order";
  const Hdf5Dataset dataset(file_, "edge_index");
  if (dataset.shape().size() != 2 || dataset.shape()[0] != 2) dataset.fail(fault);
  const Index total = dataset.whole().size() / 2;
  const auto is_node = [&](Node node) { return node >= 0 && node < outline_.named.graph.nodes; };
  std::vector<Edge> edges;
  Edge last{no_node, no_node};
  for (Index first = 0; first < total; first += block) {
    heartbeat();
    const Index count = std::min(block, total - first);
    const std::vector<Node> ends = dataset.read<Node>(dataset.part(first, count, 1));
    edges.resize(count);
    for (Index i = 0; i < count; ++i) {
      edges[i] = {ends[i], ends[count + i]};
      if (!is_node(edges[i].source) || !is_node(edges[i].target) || !(last < edges[i]))
        dataset.fail(fault);
      last = edges[i];
    }
    visit(view_of(edges));
  }
}

void EmbeddingsReader::read_edges(Graph& graph) const {
  graph.edges.reserve(Hdf5Dataset(file_, "edge_index").whole().size() / 2);
  for_each_edge_block([&](View<const Edge> edges) {
    graph.edges.insert(graph.edges.end(), edges.begin(), edges.end());
  });
  if (Hdf5Dataset::exists(file_, "edge_weight"))
    graph.weights = read_list<float>(file_, "edge_weight", std::ssize(graph.edges));
  if (!std::ranges::all_of(graph.weights,
                           [](float weight) { return weight > 0 && weight < INFINITY; }))
    Hdf5Dataset(file_, "edge_weight").fail("damaged: its weights must be finite and above 0");
}

StoredEmbeddings EmbeddingsReader::read_all() const {
  StoredEmbeddings stored = read_nodes();
  Graph& graph = stored.named.graph;
  read_tables(stored.embeddings, true);
  read_edges(graph);
  stored.embeddings.attribute_map =
      read_attribute_map(file_, stored.embeddings.dimension, stored.embeddings.rank);
  if (!Hdf5Dataset::exists(file_, "earlier_edges")) return stored;
  const Hdf5Dataset earlier(file_, "earlier_edges");
  const std::vector<Node> ends = earlier.read<Node>(earlier.whole());
  if (std::ranges::any_of(ends, [&](Node node) { return node < 0 || node >= graph.nodes; }))
    earlier.fail("damaged: it must list pairs of rows");
  for (std::size_t i = 1; i < ends.size(); i += 2)
    stored.embeddings.earlier_edges.push_back({ends[i - 1], ends[i]});
  return stored;
}

}  // namespace edgestep
