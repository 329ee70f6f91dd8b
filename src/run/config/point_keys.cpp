#include "run/config/point_keys.h"

#include "base/text.h"
#include "ops/input/neighbour_operations.h"

namespace edgestep {
namespace {

using namespace codec;

constexpr Index most_columns = Index{1} << 20;

std::optional<ColumnChoice> parse_slice(std::string_view text) {
  const std::size_t colon = text.find(':');
  const ColumnChoice slice{
      {}, parse_number<Index>(text.substr(0, colon)), parse_number<Index>(text.substr(colon + 1))};
  const bool valid = (slice.first || colon == 0) && (slice.end || colon + 1 == text.size());
  return valid ? std::optional(slice) : std::nullopt;
}

/// Leaves the key out while it has its first value, as a run on an edge list does.
template <class Choice>
Codec<Choice> unless_default(Codec<Choice> inner) {
  inner.format = [format = inner.format](Choice value) {
    return value == Choice{} ? Value() : format(value);
  };
  return inner;
}

}  // namespace

Codec<ColumnChoice> column_choice() {
  const auto numbers = list_of(integer(-most_columns, most_columns), "");
  return {"a column, a list of them, or a slice such as \"2:5\"",
          [=](const Value& value) -> std::optional<ColumnChoice> {
            if (value.text.find(':') != std::string::npos) return parse_slice(value.text);
            if (const auto listed = numbers.parse(value)) return ColumnChoice{*listed};
            return std::nullopt;
          },
          [=](const ColumnChoice& chosen) {
            if (!chosen.first && !chosen.end) return numbers.format(chosen.listed);
            const auto bound = [](std::optional<Index> at) {
              return at ? std::to_string(*at) : "";
            };
            return scalar(bound(chosen.first) + ':' + bound(chosen.end));
          }};
}

void add_neighbour_count(Schema& schema, Index& k, bool& with_self) {
  schema.add("graph.k", k, or_unset(integer(1, most_neighbours)),
             "Joins each node to this many nearest neighbours, in place of stored edges.");
  schema.add("graph.self", with_self, flag(), "Counts each node as the first of its own k.");
}

Codec<SearchMode> search_mode() {
  return choice<SearchMode>({{"auto", SearchMode::automatic},
                             {"exact", SearchMode::exact},
                             {"approximate", SearchMode::approximate}});
}

void add_point_source(Schema& schema, PointSource& points) {
  schema.add("data.points.file", points.file, path(),
             "In place of data.edges: a file with a table of vectors.");
  schema.add("data.points.dataset", points.dataset, text("a name"),
             "The table, with a row for each node; the file's only table if left out.");
  schema.add("data.points.ids", points.ids, text("a name"),
             "The nodes' ids; the rows' numbers from 0 if left out.");
  add_neighbour_count(schema, points.k, points.with_self);
  schema.add("graph.coordinates", points.coordinates, column_choice(),
             "The columns that distances are measured in; all if left out.");
  schema.add("graph.metric", points.metric,
             unless_default(
                 choice<Metric>({{"euclidean", Metric::euclidean}, {"cosine", Metric::cosine}})),
             "What makes two points near; euclidean if left out.");
  schema.add("graph.search", points.search, unless_default(search_mode()),
             "approximate finds at least 97% of the neighbours. auto, the default, takes it where "
             "the exact search would be slow.");
}

void check_point_source(const Schema& schema, const PointSource& points) {
  const bool has_points = schema.was_given("data.points");
  const bool joins = points.k > 0 || points.with_self || !points.coordinates.is_all() ||
                     points.metric != Metric::euclidean || points.search != SearchMode::automatic;
  schema.needs("graph", joins, has_points, "data.points");
  if (!has_points) return;
  if (schema.was_given("data.edges"))
    schema.reject("data.edges", "cannot be used with data.points; keep one");
  if (points.file.empty()) schema.reject("data.points", "needs a file");
  if (points.k < (points.with_self ? 2 : 1)) {
    schema.reject("data.points",
                  "needs a graph.k that joins each point to at least one other, such as 15");
  }
}

}  // namespace edgestep
