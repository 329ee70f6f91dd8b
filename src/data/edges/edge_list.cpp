#include "data/edges/edge_list.h"

#include <fmt/format.h>

#include <array>
#include <limits>

#include "base/text.h"
#include "data/edges/adjacency_list.h"
#include "data/edges/edge_arrays.h"
#include "data/edges/edge_tables.h"
#include "data/edges/graphml.h"
#include "data/edges/matrix_market.h"
#include "formats/arrays/array_source.h"
#include "formats/input_file.h"

namespace edgestep {
namespace {

/// A text format of edges that is no table, and whose first bytes say what it is.
struct TextFormat {
  std::string_view name;
  bool (*recognises)(std::string_view start);
  EdgeListFormat (*read)(TextStream stream, const EdgeSource& source, const EdgeSink& sink);
  bool names_weights = false;  ///< whether the key `weight` chooses among its attributes
};

constexpr std::array text_formats{TextFormat{"Matrix Market", is_matrix_market, read_matrix_market},
                                  TextFormat{"GraphML", is_xml, read_graphml, true}};

void refuse_keys(const EdgeSource& source, const EdgeSink& sink, std::string_view format,
                 std::initializer_list<std::pair<const char*, bool>> keys) {
  for (const auto& [key, given] : keys) {
    if (!given) continue;
    throw InputError(fmt::format("{}.{} is set, but {} is {}; remove it", sink.key, key,
                                 source.table.file.string(), format));
  }
}

}  // namespace

Index EdgeBlock::count() const {
  return std::visit([](const auto& pairs) { return pairs.count; }, ids);
}

std::pair<std::string, std::string> EdgeBlock::spell(Index edge) const {
  const auto spell_ends = [&](const auto& pairs) {
    const auto text_of = [](auto id) {
      if constexpr (std::is_integral_v<decltype(id)>) {
        return fmt::to_string(id);
      } else {
        return std::string(id);
      }
    };
    return std::pair(text_of(pairs.sources[edge * pairs.stride]),
                     text_of(pairs.targets[edge * pairs.stride]));
  };
  return std::visit(spell_ends, ids);
}

void EdgeSink::take(const EdgeBlock& edges) const {
  if (block) return block(edges);
  for (Index i = 0, count = edges.count(); i < count; ++i) {
    heartbeat_in_loop(i);
    const auto [source, target] = edges.spell(i);
    edge(source, target, edges.weight(i));
  }
}

void DoubtfulRow::refuse(const std::string& key) const {
  throw AmbiguousInput(
      fmt::format("{}: cannot tell whether {} and {} name the columns or are data; set "
                  "{}.header to true or false",
                  place, quote(source), quote(target), key),
      key + ".header", taken_for_header ? "false" : "true");
}

EdgeQuestion question_of(const EdgeSource& source, const EdgeSink& sink) {
  return {sink.key,
          {source.source, source.target, source.weight, source.time},
          sink.weighted,
          source.earlier,
          !sink.bipartite && !sink.is_known_id,
          source.heeds_zeros};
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
  for (const TextFormat& format : text_formats) {
    if (!format.recognises(stream.text())) continue;
    refuse_keys(source, sink, format.name,
                {{"source", !source.source.empty()},
                 {"target", !source.target.empty()},
                 {"time", !source.time.empty()},
                 {"weight", !format.names_weights && !source.weight.empty()}});
    return format.read(std::move(stream), source, sink);
  }
  // An adjacency list only looks unlike a table, so any key that describes a table overrules that.
  const bool is_plain = !sink.weighted && source.source.empty() && source.target.empty() &&
                        source.time.empty() && !source.table.skip && !source.table.delimiter &&
                        !source.table.header;
  if (!sink.is_known_id && is_plain && is_adjacency_list(stream.text()))
    return read_adjacency_list(std::move(stream), sink);
  return read_edge_table(std::move(stream), source, sink);
}

}  // namespace edgestep
