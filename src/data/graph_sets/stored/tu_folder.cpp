#include "data/graph_sets/stored/tu_folder.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "base/view.h"
#include "edgestep/error.h"
#include "formats/arrays/memory_arrays.h"
#include "formats/text/fields.h"
#include "formats/text/line_reader.h"

namespace edgestep {
namespace {

namespace fs = std::filesystem;

/// "FOLDER/MUTAG_", found from the one file that ends in _A.txt.
std::string find_prefix(const fs::path& folder) {
  constexpr std::string_view ending = "_A.txt";
  std::vector<std::string> found;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (name.ends_with(ending) && !name.starts_with('.')) found.push_back(entry.path());
  }
  if (found.size() == 1) return found[0].substr(0, found[0].size() - ending.size() + 1);
  throw InputError(fmt::format(
      "data.tu must be a folder with one file NAME_A.txt, but {} {}", folder.string(),
      error ? "cannot be read: " + error.message() : fmt::format("has {}", found.size())));
}

/// A file of numbers, with a row on each line. `check(row)` gives the cause if a row is wrong.
template <class Check>
NumberTable read_numbers(const fs::path& file, const Check& check) {
  LineReader lines{TextStream(file)};
  NumberTable table{{0, 1}};
  Fields fields;
  while (const auto line = lines.next()) {
    const std::size_t start = line->find_first_not_of(" \t,;");
    if (start == std::string_view::npos || (*line)[start] == '#') continue;
    const char delimiter = line->find(';') < line->size()   ? ';'
                           : line->find(',') < line->size() ? ','
                                                            : blanks;
    if (!fields.split(line->substr(0, line->find_last_not_of(" \t,;") + 1), delimiter)) {
      lines.fail(fmt::format("expected numbers, but found {}", quote(*line)));
    }
    const auto width = static_cast<Index>(fields.size());
    if (table.shape[0]++ == 0) table.shape[1] = width;
    if (width != table.shape[1]) {
      lines.fail(fmt::format("expected {}, as in the first line, but found {}",
                             count_of(table.shape[1], "number"), quote(*line)));
    }
    for (const std::string_view field : fields) {
      const auto number = parse_number<double>(field);
      if (!number) lines.fail(fmt::format("expected a number, but found {}", quote(field)));
      table.values.push_back(*number);
    }
    const std::string cause = check(View<const double>{&table.values.back() + 1 - width, width});
    if (!cause.empty()) lines.fail(cause);
  }
  return table;
}

NumberTable read_numbers(const fs::path& file) {
  return read_numbers(file, [](View<const double>) { return ""; });
}

/// Each node's graph, from 1. `graphs` is their number, if that is known.
std::vector<double> read_indicator(const fs::path& file, std::optional<Index> graphs) {
  const auto most = static_cast<double>(graphs.value_or(Index{1} << 24));
  double last = 1;
  return read_numbers(
             file,
             [&](View<const double> row) -> std::string {
               if (row.size == 1 && is_exact_integer(row[0]) && row[0] >= last && row[0] <= most) {
                 last = row[0];
                 return "";
               }
               return fmt::format("expected a graph's number from {} to {}, but found {}", last,
                                  most, fmt::join(row, ", "));
             })
      .values;
}

/// Returns [2, edges], graph by graph, with nodes numbered from 0.
NumberTable read_edges(const fs::path& file, const std::vector<double>& graph_of) {
  const auto graph = [&](double node) { return graph_of[static_cast<Index>(node) - 1]; };
  const auto is_node = [&](double node) {
    return is_exact_integer(node) && node >= 1 && node <= static_cast<double>(graph_of.size());
  };
  const std::vector<double> ends =
      read_numbers(file, [&](View<const double> row) -> std::string {
        if (row.size != 2 || !is_node(row[0]) || !is_node(row[1])) {
          return fmt::format("expected two nodes' numbers from 1 to {}, but found {}",
                             graph_of.size(), fmt::join(row, ", "));
        }
        if (graph(row[0]) == graph(row[1])) return "";
        return fmt::format("this edge joins graph {} to graph {}", graph(row[0]), graph(row[1]));
      }).values;

  const Index count = std::ssize(ends) / 2;
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return graph(ends[2 * a]) < graph(ends[2 * b]); });
  NumberTable edges{{2, count}};
  for (const Index side : {0, 1}) {
    for (const Index edge : order) edges.values.push_back(ends[2 * edge + side] - 1);
  }
  return edges;
}

}  // namespace

std::unique_ptr<ArraySource> read_tu_folder(GraphSetSource& source) {
  const std::string prefix = find_prefix(source.tu);
  const auto file_of = [&](std::string_view name) { return fmt::format("{}{}.txt", prefix, name); };
  ArraySource::Arrays arrays;
  const auto keep = [&](const char* name, std::string_view origin, const NumberTable& table) {
    arrays[name] = std::make_unique<BinaryArray>(file_of(origin), table);
  };
  for (const char* name : {"graph_labels", "node_labels", "node_attributes"}) {
    if (fs::exists(file_of(name))) keep(name, name, read_numbers(file_of(name)));
  }

  std::optional<Index> graphs;
  if (arrays.contains("graph_labels")) graphs = arrays["graph_labels"]->rows();
  const std::vector<double> graph_of = read_indicator(file_of("graph_indicator"), graphs);
  const Index nodes = std::ssize(graph_of);
  std::vector<double> offsets(1 + graphs.value_or(nodes == 0 ? 0 : graph_of.back()));
  for (const double graph : graph_of) ++offsets[static_cast<Index>(graph)];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  keep("offsets", "graph_indicator", {{std::ssize(offsets)}, offsets});

  NumberTable edges = read_edges(file_of("A"), graph_of);
  std::vector<double> degrees(nodes);
  for (const double centre : view_of(edges.values).part(edges.shape[1], edges.shape[1])) {
    ++degrees[static_cast<Index>(centre)];
  }
  keep("degree", "A", {{nodes}, degrees});
  keep("edge_index", "A", edges);

  source.layout = ByOffsets{{"offsets"}, true};
  if (GraphLabelSource& labels = source.unnamed_output.labels; !labels.given())
    labels.values.dataset = "graph_labels";
  for (const char* name : {"node_labels", "node_attributes", "degree"}) {
    if (!source.has(tag::node_features) && arrays.contains(name))
      source.columns.push_back({{name}});
  }
  // Each column of labels gets one-hot columns of its own.
  std::vector<FeatureSource> features;
  for (FeatureSource feature : source.list(tag::node_features)) {
    const bool is_plain = feature.values.dataset == "node_labels" && !feature.one_hot;
    const Index columns =
        is_plain && feature.values.columns.is_all() && arrays.contains("node_labels")
            ? arrays["node_labels"]->width()
            : 1;
    if (is_plain) feature.one_hot.emplace();
    for (Index column = 0; column < columns; ++column) {
      if (columns > 1) feature.values.columns.listed = {column};
      features.push_back(feature);
    }
  }
  source.set(tag::node_features, features);
  return arrays_in_memory(source.tu, std::move(arrays));
}

}  // namespace edgestep
