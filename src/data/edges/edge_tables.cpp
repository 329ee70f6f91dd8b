#include "data/edges/edge_tables.h"

#include <cmath>
#include <ranges>

#include "base/text.h"
#include "data/edges/column_signs.h"
#include "data/edges/edge_fields.h"
#include "formats/input_file.h"
#include "formats/tables/column_table.h"
#include "formats/text/time_reader.h"

namespace edgestep {
namespace {

EdgeListFormat format_of(std::string description, const TableOutline& table,
                         const std::vector<ChosenColumn>& chosen, const EdgeSink& sink) {
  EdgeListFormat format{.description = std::move(description),
                        .reading = reading_of(table, chosen)};
  for (std::size_t i = 0; i < table.columns.size() && !sink.weighted; ++i) {
    const std::string name = table.has_names ? table.columns[i].name : std::to_string(i);
    if (std::ranges::count(chosen, i, &ChosenColumn::position) == 0 &&
        (name == "2" || is_usual_weight(name)))
      format.unread_weights = name;
  }
  return format;
}

bool has_weights(const std::vector<ChosenColumn>& chosen) {
  return std::ranges::count(chosen, "weight", &ChosenColumn::role) > 0;
}

float read_weight(TableReader& table) {
  const double weight = table.number(2);
  if (const auto fault = weight_fault(weight)) table.fail(*fault);
  return static_cast<float>(weight);
}

/// KONECT's files and SNAP's say what they are in their first line.
void heed_declaration(std::string_view comment, EdgeListFormat& format) {
  const std::string words = lower_case(comment) + ' ';
  if (words.starts_with("asym ") || words.starts_with("directed graph")) format.directed = true;
  format.says_bipartite = words.starts_with("bip ");
}

/// Refuses a first row that seems to give sizes: "rows columns entries", as in Matrix Market, or
/// "nodes edges".
void refuse_line_of_sizes(const Dialect& dialect, Index rows, const std::string& key) {
  constexpr Index least_rows = 8;
  const std::vector<OutlinedColumn>& columns = dialect.outline.columns;
  const auto first = [&](std::size_t i) {
    return columns[i].sample.empty() ? -1 : parse_number<double>(columns[i].sample[0]).value_or(-1);
  };
  if (dialect.outline.has_names || rows < least_rows || columns.size() > 3 ||
      first(columns.size() - 1) != static_cast<double>(rows - 1))
    return;
  const auto is_within = [&](std::size_t i, double size) {
    const auto fits = [&](const std::string& text) {
      return parse_number<double>(text).value_or(INFINITY) <= size;
    };
    return std::ranges::all_of(columns[i].sample | std::views::drop(1), fits);
  };
  if (!is_within(0, first(0)) || !is_within(1, first(columns.size() - 2))) return;
  throw AmbiguousInput(
      fmt::format("{}: this row seems to give the graph's size, as in Matrix Market, and to be no "
                  "edge; set {}.skip to {} if so, or to {} if it is an edge",
                  dialect.outline.place, key, dialect.first_line, dialect.first_line - 1),
      key + ".skip", std::to_string(dialect.first_line));
}

}  // namespace

EdgeListFormat read_edge_table(TextStream stream, const EdgeSource& source, const EdgeSink& sink) {
  const EdgeQuestion question = question_of(source, sink);
  HeaderClues clues = clues_for(question);
  clues.is_known_value = sink.is_known_id;
  TableReader table(std::move(stream), source.table, clues);
  const Dialect& dialect = table.dialect();
  const TableOutline& outline = table.outline();
  if (outline.columns.empty()) return {"an empty table"};
  const std::vector<ChosenColumn> chosen = choose_edge_columns(outline, question);
  table.select(chosen, chosen.size() - 2);

  std::optional<DoubtfulRow> doubt;
  if (dialect.is_header_in_doubt && dialect.has_header_row)
    doubt = {outline.place, outline.columns[chosen[0].position].name,
             outline.columns[chosen[1].position].name, true};
  const std::size_t time = chosen.size() - 1;
  const bool is_weighted = has_weights(chosen);
  TimeReader times;
  std::vector<float> weights;
  Index rows = 0;
  while (table.next_block()) {
    const Matrix<const std::string_view> cells = table.block();
    if (dialect.is_header_in_doubt && !doubt)
      doubt = {outline.place, std::string(cells(0, 0)), std::string(cells(0, 1))};
    weights.clear();
    while (chosen.size() > 2 && table.next_in_block()) {
      if (is_weighted) weights.push_back(read_weight(table));
      if (source.time.empty()) continue;
      const auto fault =
          table.holds_number(time) ? times.add(table.number(time)) : times.add(table[time]);
      if (fault) table.fail(*fault);
    }
    sink.take({.ids = IdPairs{cells.data, cells.data + 1, cells.rows, cells.stride},
               .weights = view_of(weights),
               .expected = table.expected_rows()});
    rows += cells.rows;
  }
  if (!source.table.skip) refuse_line_of_sizes(dialect, rows, sink.key);

  EdgeListFormat format = format_of(table.description(), outline, chosen, sink);
  format.doubt = doubt;
  heed_declaration(table.first_comment(), format);
  format.times = times.finish(source.table.file);
  return format;
}

EdgeListFormat read_edge_table(ArraySource& file, const std::string& name, const EdgeSource& source,
                               const EdgeSink& sink) {
  ColumnTable table(file, name, sink.key);
  const std::vector<ChosenColumn> chosen =
      choose_edge_columns(table.outline(), question_of(source, sink));
  table.select(chosen);
  std::vector<EdgeField> fields{{&table[0]}, {&table[1]}};
  EdgeSink own = sink;
  own.weighted = has_weights(chosen);
  if (own.weighted) fields.push_back({&table[2]});

  EdgeListFormat format = format_of(table.description(), table.outline(), chosen, sink);
  format.resident_bytes = visit_edges(fields, own);
  if (!source.time.empty()) format.times = read_times({&table[chosen.size() - 1]}, table[0].rows());
  return format;
}

}  // namespace edgestep
