#include "data/edges/graph_output.h"

#include <fmt/compile.h>

#include <algorithm>
#include <iterator>

#include "formats/hdf5/hdf5_writer.h"
#include "formats/output_file.h"
#include "formats/text/csv.h"
#include "formats/text/parallel_text.h"

namespace edgestep {
namespace {

namespace fs = std::filesystem;

constexpr Index edges_version = 1;
constexpr Index walks_version = 1;

void write_hdf5_walks(const fs::path& file, const NamedGraph& named, Index walks, Index length,
                      const WalkBatches& next_batch) {
  Hdf5Writer writer(file, "edgestep walks", walks_version);
  add_nodes(writer, named);
  Hdf5Writer::Appender& rows = writer.create<Node>("walks", {walks, length});
  for (Matrix<const Node> batch = next_batch(); batch.rows > 0; batch = next_batch()) {
    rows.append(batch.data, batch.rows);
  }
  writer.close();
}

/// The ids as TSV fields, if any of them needs quotes.
std::optional<NodeIds> quote_ids(const NodeIds& ids) {
  Index plain = 0;
  while (plain < ids.size() && is_plain_in_tsv(ids[plain])) ++plain;
  if (plain == ids.size()) return std::nullopt;
  NodeIds fields;
  for (Index node = 0; node < ids.size(); ++node) fields.append(tsv_field(ids[node]), 0);
  return fields;
}

void spell_walks(Matrix<const Node> walks, const NodeIds& fields, std::string& text) {
  std::vector<std::string_view> steps(walks.columns);
  for (Index walk = 0; walk < walks.rows; ++walk) {
    // Finding all of a walk's ids before copying any lets their cache misses overlap.
    Index count = 0;
    std::size_t bytes = 0;
    for (; count < walks.columns && walks(walk, count) != no_node; ++count) {
      steps[count] = fields[walks(walk, count)];
      __builtin_prefetch(steps[count].data());
      bytes += steps[count].size() + 1;
    }
    text.append(bytes, '\t');
    char* next = &text[text.size() - bytes];
    for (Index step = 0; step < count; ++step) next = std::ranges::copy(steps[step], next).out + 1;
    text.back() = '\n';
  }
}

void write_text_walks(const fs::path& file, const NodeIds& ids, const WalkBatches& next_batch) {
  const std::optional<NodeIds> quoted = quote_ids(ids);
  TextWriter writer(file);
  for (Matrix<const Node> batch = next_batch(); batch.rows > 0; batch = next_batch()) {
    write_rows(writer, batch.rows, batch.columns, [&](RowRange walks, std::string& text) {
      spell_walks(batch.with_rows(walks), quoted ? *quoted : ids, text);
    });
  }
  writer.close();
}

}  // namespace

void add_nodes(Hdf5Writer& writer, const NamedGraph& named) {
  std::vector<const char*> ids(named.ids.size());
  for (Index node = 0; node < named.ids.size(); ++node) ids[node] = named.ids[node].data();
  writer.write("node_ids", ids);
  if (!named.graph.sides.empty()) writer.write("sides", named.graph.sides);
}

void add_edges(Hdf5Writer& writer, const Graph& graph) {
  const Index count = std::ssize(graph.edges);
  constexpr Index block = 1 << 18;
  Hdf5Writer::Appender& rows = writer.create<Node>("edge_index", {2, count});
  std::vector<Node> ends(std::min(block, count));
  for (const auto end : {&Edge::source, &Edge::target}) {
    for (Index first = 0; first < count; first += block) {
      const Index some = std::min(block, count - first);
      for (Index i = 0; i < some; ++i) ends[i] = graph.edges[first + i].*end;
      rows.continue_row(ends.data(), some);
    }
  }
  if (!graph.weights.empty()) writer.write("edge_weight", graph.weights);
  writer.set_attribute("directed", graph.directed ? 1 : 0);
}

void write_edges(const fs::path& file, const Graph& graph) {
  write_output(file, [&](const fs::path& temporary) {
    if (has_hdf5_extension(file)) {
      Hdf5Writer writer(temporary, "edgestep edges", edges_version);
      add_edges(writer, graph);
      writer.close();
      return;
    }
    TextWriter writer(temporary);
    write_rows(writer, std::ssize(graph.edges), 2, [&](RowRange some, std::string& text) {
      for (const Edge edge : view_of(graph.edges).part(some.first, some.count))
        fmt::format_to(std::back_inserter(text), FMT_COMPILE("{} {}\n"), edge.source, edge.target);
    });
    writer.close();
  });
}

void write_walks(const fs::path& file, const NamedGraph& named, Index walks, Index length,
                 const WalkBatches& next_batch) {
  write_output(file, [&](const fs::path& temporary) {
    if (has_hdf5_extension(file)) {
      write_hdf5_walks(temporary, named, walks, length, next_batch);
    } else {
      write_text_walks(temporary, named.ids, next_batch);
    }
  });
}

}  // namespace edgestep
