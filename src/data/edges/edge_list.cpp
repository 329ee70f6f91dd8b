#include "data/edges/edge_list.h"

#include <fmt/format.h>

#include <limits>

#include "base/text.h"
#include "data/edges/adjacency_list.h"
#include "data/edges/edge_arrays.h"
#include "data/edges/graphml.h"
#include "data/edges/matrix_market.h"
#include "edgestep/error.h"
#include "formats/arrays/array_source.h"
#include "formats/input_file.h"
#include "formats/text/sniff/columns.h"
#include "formats/text/time_reader.h"

namespace edgestep {
namespace {

void raise_objections(const Context& context, const std::filesystem::path& file,
                      const std::vector<Objection>& objections) {
  for (const auto& [cause, key, guess] : objections) {
    const std::string message = fmt::format("{}: {}", file.string(), cause);
    if (!key.empty()) throw AmbiguousInput(message, key, guess);
    context.warn("{}", message);
  }
}

/// KONECT's files and SNAP's say what they are in their first line.
void heed_declaration(std::string_view comment, const EdgeSource& source, const PairRoles& roles,
                      EdgeListFormat& format) {
  const std::string words = lower_case(comment) + ' ';
  if (words.starts_with("asym ") || words.starts_with("directed graph")) format.directed = true;
  if (roles.bipartite || roles.knows_sides || !words.starts_with("bip ")) return;
  throw AmbiguousInput(
      fmt::format("{}: its first line, {}, says that the two columns number different "
                  "things; set data.bipartite to true",
                  source.table.file.string(), quote(comment)),
      "data.bipartite", "true");
}

EdgeListFormat read_table(const Context& context, TextStream stream, const EdgeSource& source,
                          const EdgeSink& sink) {
  std::vector<Column> columns = edge_columns(source, sink.weighted);
  const std::size_t time = columns.size();
  if (!source.time.empty()) columns.push_back({"time", source.time});
  TableReader table(context, std::move(stream), source.table, columns);
  TimeReader times;
  ReadingEvidence evidence(table.dialect(), columns);
  while (table.next()) {
    if (sink.roles) evidence.add(table.fields());
    const double weight = sink.weighted ? table.number(2) : 1;
    if (weight != 1 && weight_fault(weight)) table.fail(*weight_fault(weight));
    sink.edge(table[0], table[1], static_cast<float>(weight));
    if (source.time.empty()) continue;
    const auto fault =
        is_number(table[time]) ? times.add(table.number(time)) : times.add(table[time]);
    if (fault) table.fail(*fault);
  }
  EdgeListFormat format{table.description(), table.doubt()};
  if (sink.roles) {
    heed_declaration(table.first_comment(), source, *sink.roles, format);
    raise_objections(context, source.table.file, evidence.objections(*sink.roles));
  }
  format.times = times.finish(source.table.file);
  for (const std::string& name :
       sink.weighted ? std::vector<std::string>() : table.ignored_columns()) {
    if (name == "2" || is_usual_name(weight_column(), name)) format.unread_weights = name;
  }
  return format;
}

void refuse_keys(const EdgeSource& source, const EdgeSink& sink, std::string_view format,
                 std::initializer_list<std::pair<const char*, bool>> keys) {
  for (const auto& [key, given] : keys) {
    if (!given) continue;
    throw InputError(fmt::format("{}.{} is set, but {} is {}; remove it", sink.key, key,
                                 source.table.file.string(), format));
  }
}

}  // namespace

std::vector<Column> edge_columns(const EdgeSource& source, bool weighted) {
  std::vector<Column> columns{{"source",
                               source.source,
                               {"source", "sources", "src", "from", "senders", "node1", "id1",
                                "nodea", "head", "user", "start"}},
                              {"target",
                               source.target,
                               {"target", "targets", "dst", "dest", "destination", "to",
                                "receivers", "node2", "id2", "nodeb", "tail", "item", "end"}}};
  columns[1].ends_pair = true;
  if (weighted) columns.push_back(weight_column(source.weight));
  return columns;
}

Column weight_column(std::string given) {
  return {"weight", std::move(given), {"weight", "weights", "edgeweight"}};
}

std::optional<std::string> weight_fault(double weight) {
  using Limits = std::numeric_limits<float>;
  if (weight == 0 || (weight >= Limits::min() && weight <= Limits::max())) return std::nullopt;
  return fmt::format("a weight must be 0, or from 1.2e-38 to 3.4e38, but this one is {}", weight);
}

EdgeListFormat read_edge_list(const Context& context, const EdgeSource& source,
                              const EdgeSink& sink) {
  if (holds_arrays(source.table.file)) return read_edge_arrays(context, source, sink);
  refuse_keys(source, sink, "text",
              {{"dataset", !source.dataset.empty()}, {"ids", !source.ids.empty()}});

  TextStream stream(source.table.file, sink.key, source.table.encoding);
  const bool is_plain = !sink.weighted && source.source.empty() && source.target.empty() &&
                        source.time.empty() && !source.table.skip && !source.table.delimiter &&
                        !source.table.header;
  if (sink.roles && is_plain && is_adjacency_list(stream.text()))
    return read_adjacency_list(std::move(stream), sink);
  const bool matrix = is_matrix_market(stream.text());
  if (!matrix && !is_xml(stream.text()))
    return read_table(context, std::move(stream), source, sink);
  refuse_keys(source, sink, matrix ? "Matrix Market" : "GraphML",
              {{"source", !source.source.empty()},
               {"target", !source.target.empty()},
               {"time", !source.time.empty()},
               {"weight", matrix && !source.weight.empty()}});
  return matrix ? read_matrix_market(std::move(stream), sink)
                : read_graphml(std::move(stream), source.weight, sink);
}

}  // namespace edgestep
