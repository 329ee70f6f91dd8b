#pragma once

#include <functional>
#include <variant>

#include "base/view.h"
#include "data/edges/column_choice.h"
#include "data/graph/node_ids.h"
#include "formats/text/table_reader.h"
#include "runtime/context.h"

namespace edgestep {

/// A list of pairs, in any of the formats of docs/reference/edge-lists.md.
struct EdgeSource {
  TableSource table;
  std::string source;  ///< a column, or an array of its own
  std::string target;
  std::string weight;
  std::string dataset;       ///< the array or table in the file; empty for the usual one
  std::string ids;           ///< an array that names the rows of a sparse matrix
  std::string time;          ///< a column or an array; empty if the pairs have no times
  EdgeReading earlier;       ///< how the graph that these pairs refer to was read
  bool heeds_zeros = false;  ///< whether a table may mark non-edges with a weight or a label of 0
};

/// Some consecutive edges of a file; at least one.
struct EdgeBlock {
  std::variant<IdPairs<std::string_view>, IdPairs<Index>> ids;
  View<const float> weights;  ///< empty if all are 1
  Index total = 0;            ///< the number of edges in the file; 0 if that is unknown
  Index expected = 0;         ///< a guess of that number; 0 for no guess

  Index count() const;
  float weight(Index edge) const { return weights.empty() ? 1 : weights[edge]; }
  /// The ids of an edge's source and target.
  std::pair<std::string, std::string> spell(Index edge) const;
};

/// What the caller takes the pairs for, and where they go.
struct EdgeSink {
  std::string key;  ///< the source's place in the configuration
  bool weighted = false;
  bool directed = false;
  bool bipartite = false;
  /// Takes one edge. Weights are 1 unless `weighted`, and never negative or infinite. Ids are never
  /// empty.
  std::function<void(std::string_view source, std::string_view target, float weight)> edge;
  /// Takes a node that the format lists, which need not have edges.
  std::function<void(std::string_view id, std::uint8_t side)> node = [](auto...) {};
  /// Tells whether a text is an id of the graph that the pairs refer to. It is unset if the pairs
  /// make a new graph.
  std::function<bool(std::string_view)> is_known_id;
  /// If set, this takes the place of `edge` for tables and arrays, which are read in blocks.
  std::function<void(const EdgeBlock&)> block;

  /// Gives the edges to `block`, or else one by one to `edge`.
  void take(const EdgeBlock& edges) const;
};

/// A first row that may or may not be a header. Only the rest of the edges can tell.
struct DoubtfulRow {
  std::string place;
  std::string source;
  std::string target;
  bool taken_for_header = false;

  [[noreturn]] void refuse(const std::string& key) const;
};

/// What reading an edge list found out about its file.
struct EdgeListFormat {
  std::string description;
  std::optional<DoubtfulRow> doubt;
  std::optional<bool> directed;  ///< set only if the file says
  bool says_bipartite = false;
  EdgeReading reading;  ///< empty unless the file is a table
  /// If the file has weights that were not asked for, this is what the key `weight` could name. It
  /// is "" for the format's own weights.
  std::optional<std::string> unread_weights;
  std::vector<double> times;  ///< each pair's time, if times were asked for
  Index resident_bytes = 0;   ///< what the reader held of the file
};

/// Tells the format by the contents, and visits the pairs in order.
EdgeListFormat read_edge_list(const Context& context, const EdgeSource& source,
                              const EdgeSink& sink);

// The readers of the formats share the functions below.

EdgeQuestion question_of(const EdgeSource& source, const EdgeSink& sink);
/// Why a number cannot be a weight; empty if it can.
std::optional<std::string> weight_fault(double weight);

}  // namespace edgestep
