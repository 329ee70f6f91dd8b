#include "data/edges/edge_arrays.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "data/edges/sparse_arrays.h"
#include "edgestep/error.h"
#include "formats/text/sniff/columns.h"
#include "formats/text/time_reader.h"
#include "runtime/context.h"

namespace edgestep {
namespace {

/// One value for each edge: a row or a column of an array.
struct EdgeField {
  const Array* array = nullptr;
  int axis = 0;  ///< along which the edges lie
  Index position = 0;

  Index edges() const { return array->shape()[axis]; }

  /// Where edge i is among `count` that were read.
  Index place(Index i, Index count) const {
    return axis == 0 ? i * array->width() + position : position * count + i;
  }
};

EdgeField whole_list(const Array& array) {
  if (array.width() != 1)
    array.fail("expected a value for each edge, but its shape is " + array.shape_text());
  return {&array};
}

std::string choose_dataset(const ArraySource& file, const EdgeSource& source) {
  if (!source.dataset.empty()) return source.dataset;
  if (!source.source.empty() && file.has(source.source)) return "";
  for (const char* usual : {"edge_index", "edges", "obsp/connectivities"}) {
    if (file.has(usual) || !file.members(usual).empty()) return usual;
  }
  const std::vector<std::string> members = file.members("");
  return members.size() == 1 ? members.front() : "";
}

/// The members of a group, or the fields of a compound, found as a table's columns are.
std::vector<EdgeField> find_members(ArraySource& file, const std::string& group,
                                    const EdgeSource& source, const EdgeSink& sink) {
  const std::vector<std::string> names = file.members(group);
  std::vector<EdgeField> fields;
  for (const Column& column : edge_columns(source, sink.weighted)) {
    const auto found = find_name(column, names);
    if (!found && column.given.empty()) {
      throw InputError(fmt::format(
          "{0}: cannot tell where the {1}s are; name the array of pairs in {2}.dataset, or that of "
          "the {1}s in {2}.{1}. {3} holds {4}",
          file.path().string(), column.role, sink.key, group.empty() ? "The file" : quote(group),
          quote_all(names)));
    }
    fields.push_back(whole_list(file[member_name(group, found ? names[*found] : column.given)]));
  }
  return fields;
}

/// Of [2, edges], or of [edges, 2] with perhaps a column of weights.
std::vector<EdgeField> find_fields(const Context& context, ArraySource& file, const Array& pairs,
                                   const EdgeSource& source, const EdgeSink& sink) {
  const std::vector<Index>& shape = pairs.shape();
  const bool chosen = !source.source.empty() && !source.target.empty();
  // A square may be a dense adjacency matrix.
  const bool plausible =
      shape.size() == 2 && (shape[0] == 2 || shape[1] == 2 || (shape[1] == 3 && shape[0] != 3));
  if (!plausible && !(chosen && shape.size() == 2)) {
    pairs.fail(fmt::format(
        "expected the shape [2, edges] or [edges, 2], but found {0}; number the "
        "columns in {1}.source and {1}.target, or save an adjacency matrix as a sparse one",
        pairs.shape_text(), sink.key));
  }
  const int axis = shape[0] == 2 && !chosen ? 1 : 0;
  if (axis == 1 && shape[1] == 2)
    context.warn("{} is [2, 2]; its first row is taken for the sources", pairs.place());
  const Index width = shape[1 - axis];

  const bool own_weights =
      sink.weighted && (source.weight.empty() ? width == 2 : !parse_number<Index>(source.weight));
  const std::vector<Column> columns = edge_columns(source, sink.weighted && !own_weights);
  std::vector<EdgeField> fields;
  for (const std::size_t position : find_columns(columns, {}, width)) {
    if (position >= static_cast<std::size_t>(width)) {
      pairs.fail(fmt::format(
          "its shape is {}, so {}.{} must be a number below {} that no other column has",
          pairs.shape_text(), sink.key, columns[fields.size()].role, width));
    }
    fields.push_back({&pairs, axis, static_cast<Index>(position)});
  }
  if (!own_weights) return fields;
  if (source.weight.empty() && !file.has("edge_weight")) {
    pairs.fail(fmt::format("it has no weights, so {}.weight must name their array", sink.key));
  }
  fields.push_back(whole_list(file[source.weight.empty() ? "edge_weight" : source.weight]));
  return fields;
}

/// An array that holds weights beside its ids is of floats, of which only the ids must be whole.
std::vector<std::string> read_ids(const EdgeField& field, Index first, Index count) {
  std::vector<std::string> ids(count);
  if (field.array->float_bytes() > 0) {
    std::vector<double> values;
    field.array->read(first, count, values, field.axis);
    for (Index i = 0; i < count; ++i)
      ids[i] = field.array->whole_text(values[field.place(i, count)]);
    return ids;
  }
  std::vector<std::string> all = field.array->read_text(first, count, field.axis);
  for (Index i = 0; i < count; ++i) ids[i] = std::move(all[field.place(i, count)]);
  return ids;
}

void visit_edges(const std::vector<EdgeField>& fields, const EdgeSink& sink) {
  const Index edges = fields[0].edges();
  Index bytes_per_edge = sizeof(double);
  for (const EdgeField& field : fields) {
    field.array->require_stored();
    bytes_per_edge += (field.axis == 0 ? field.array->width() : 2) * Index{sizeof(std::string)};
    if (field.edges() == edges) continue;
    field.array->fail(fmt::format("expected a value for each edge, [{}], but found {}", edges,
                                  field.array->shape_text()));
  }
  const Index block = divide_up(Index{1} << 23, bytes_per_edge);
  std::vector<double> weights;
  for (Index first = 0; first < edges; first += block) {
    const Index count = std::min(block, edges - first);
    const std::vector<std::string> sources = read_ids(fields[0], first, count);
    const std::vector<std::string> targets = read_ids(fields[1], first, count);
    if (sink.weighted) fields[2].array->read(first, count, weights, fields[2].axis);
    for (Index i = 0; i < count; ++i) {
      if (sources[i].empty() || targets[i].empty())
        fields[0].array->fail(fmt::format("edge {} has an empty id", first + i));
      const double weight = sink.weighted ? weights[fields[2].place(i, count)] : 1;
      if (const auto fault = weight_fault(weight))
        fields[2].array->fail(fmt::format("edge {}: {}", first + i, *fault));
      sink.edge(sources[i], targets[i], static_cast<float>(weight));
    }
  }
}

/// A column of the pairs by its number, or an array of its own.
std::vector<double> read_times(ArraySource& file, const std::string& group,
                               const EdgeField& sources, const std::string& name) {
  const std::optional<Index> column = parse_number<Index>(name);
  const Array& pairs = *sources.array;
  if (column && (sources.axis != 0 || *column < 0 || *column >= pairs.width()))
    pairs.fail(
        fmt::format("its shape is {}, so it has no column {} of times", pairs.shape_text(), name));
  const EdgeField field =
      column ? EdgeField{&pairs, 0, *column} : whole_list(file[member_name(group, name)]);
  const Array& array = *field.array;
  if (field.edges() != sources.edges()) {
    array.fail(fmt::format("expected a time for each edge, [{}], but found {}", sources.edges(),
                           array.shape_text()));
  }

  TimeReader times;
  const auto add = [&](Index edge, auto time) {
    if (const auto fault = times.add(time)) array.fail(fmt::format("edge {}: {}", edge, *fault));
  };
  if (!array.holds_text()) {
    for_each_row(array, [&](Index edge, const double* row) { add(edge, row[field.position]); });
    return times.finish(array.place());
  }
  constexpr Index block = Index{1} << 16;
  for (Index edge = 0; edge < field.edges();) {
    for (const std::string& text : read_ids(field, edge, std::min(block, field.edges() - edge))) {
      const std::optional<double> number = parse_number<double>(text);
      number ? add(edge++, *number) : add(edge++, std::string_view(text));
    }
  }
  return times.finish(array.place());
}

}  // namespace

EdgeListFormat read_edge_arrays(const Context& context, const EdgeSource& source,
                                const EdgeSink& sink) {
  const std::unique_ptr<ArraySource> opened = open_array_source(source.table.file);
  ArraySource& file = *opened;
  const std::string name = choose_dataset(file, source);
  if (is_sparse_matrix(file, name)) {
    if (source.time.empty()) return read_sparse_matrix(file, name, source.ids, sink);
    throw InputError(fmt::format("{}.time is set, but {} is a sparse matrix; list its pairs",
                                 sink.key, file.path().string()));
  }
  if (!source.ids.empty()) {
    throw InputError(
        fmt::format("{}.ids names the rows of a sparse matrix, but {} lists pairs; remove it",
                    sink.key, file.path().string()));
  }

  const bool has_members = name.empty() || !file.members(name).empty();
  const std::vector<EdgeField> fields = has_members
                                            ? find_members(file, name, source, sink)
                                            : find_fields(context, file, file[name], source, sink);
  visit_edges(fields, sink);

  EdgeListFormat format{fmt::format("{} in {}", count_of(fields[0].edges(), "pair"),
                                    name.empty() ? "an array for each end" : quote(name))};
  if (!source.time.empty())
    format.times = read_times(file, has_members ? name : "", fields[0], source.time);
  if (sink.weighted) return format;
  if (!has_members && fields[0].axis == 0 && fields[0].array->width() == 3 && source.time != "2")
    format.unread_weights = "2";
  for (const std::string& member : file.members(has_members ? name : "")) {
    if (is_usual_name(weight_column(), member)) format.unread_weights = member;
  }
  if (format.unread_weights)
    format.description += fmt::format("; {} ignored", quote(*format.unread_weights));
  return format;
}

}  // namespace edgestep
