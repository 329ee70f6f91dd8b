#include "data/edges/graph_builder.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/large_vectors.h"
#include "base/text.h"

namespace edgestep {

// A growing vector holds its values twice for a moment, and weighted edges are sorted in a copy.
Index peak_of_reading(const NamedGraph& named, const GraphSource& source, Index edges) {
  Index per_edge = source.weighted || source.duplicates == Duplicates::sum ? 28 : 16;
  if (!source.edges.time.empty()) per_edge += 28;
  return per_edge * edges + 2 * named.ids.bytes() + named.format.resident_bytes;
}

// A small graph is left for the memory plan to judge, which can say how much the whole job needs.
void GraphBuilder::check_memory(Index edges) const {
  if (edges >= 1 << 16 || named_.ids.bytes() >= 1 << 22)
    check_(peak_of_reading(named_, source_, edges));
}

void GraphBuilder::note_first(const EdgeBlock& block) {
  const auto [from, to] = block.spell(0);
  named_.first_edge =
      fmt::format("{} {} {}", quote(from), source_.directed ? "to" : "and", quote(to));
  if (source_.weighted) named_.first_edge += fmt::format(", of weight {}", block.weight(0));
}

// Room that is never filled takes no memory. But a guess may be wild, and a system may refuse a
// wild request, so the room grows towards a guess in steps.
void GraphBuilder::reserve(const EdgeBlock& block) {
  constexpr Index step = 16;
  Graph& graph = named_.graph;
  const Index needed = std::ssize(graph.edges) + block.count();
  if (needed <= static_cast<Index>(graph.edges.capacity())) return;
  Index room = block.expected + block.expected / 8;
  while (room > step * needed) room /= step;
  room = block.total > 0 ? block.total : std::max(room, 2 * needed);
  graph.edges.reserve(room);
  if (source_.weighted) graph.weights.reserve(room);
}

void GraphBuilder::add_edges(const EdgeBlock& block) {
  Graph& graph = named_.graph;
  const Index before = std::ssize(graph.edges);
  check_memory(std::max(block.total, before + block.count()));
  if (before == 0) note_first(block);
  reserve(block);
  resize_in_parallel(graph.edges, before + block.count());
  const std::uint8_t target_side = source_.bipartite ? 1 : 0;
  std::visit([&](const auto& ids) { named_.ids.add_edges(ids, target_side, &graph.edges[before]); },
             block.ids);
  if (!source_.weighted) return;
  graph.weights.insert(graph.weights.end(), block.weights.begin(), block.weights.end());
  graph.weights.resize(graph.edges.size(), 1);
}

void GraphBuilder::add_edge(std::string_view source, std::string_view target, float weight) {
  for (const std::string_view id : {source, target}) {
    waiting_text_ += id;
    waiting_lengths_.push_back(id.size());
  }
  waiting_weights_.push_back(weight);
  if (waiting_text_.size() >= 1 << 17) flush();
}

void GraphBuilder::add_node(std::string_view id, std::uint8_t side) {
  flush();
  named_.ids.add(id, side);
  check_memory(std::ssize(named_.graph.edges));
}

void GraphBuilder::flush() {
  if (waiting_weights_.empty()) return;
  std::vector<std::string_view> ids(waiting_lengths_.size());
  const char* next = waiting_text_.data();
  for (std::size_t i = 0; i < ids.size(); next += ids[i++].size())
    ids[i] = {next, waiting_lengths_[i]};
  add_edges({IdPairs{ids.data(), ids.data() + 1, std::ssize(waiting_weights_), 2},
             view_of(waiting_weights_)});
  waiting_text_.clear();
  waiting_lengths_.clear();
  waiting_weights_.clear();
}

}  // namespace edgestep
