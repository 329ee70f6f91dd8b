#include "data/edges/adjacency.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "base/text.h"
#include "formats/input_file.h"

namespace edgestep {

Adjacency::Adjacency(std::string place, Index rows, Index columns, const EdgeSink& sink)
    : place_(std::move(place)), rows_(rows), columns_(columns), sink_(sink) {
  if (std::min(rows, columns) < 0 || std::max(rows, columns) > std::numeric_limits<Node>::max()) {
    throw InputError(fmt::format("{}: a matrix has up to 2³¹ − 1 rows and columns, not {} × {}",
                                 place_, rows, columns));
  }
  if (rows == columns || sink.bipartite) return;
  throw AmbiguousInput(fmt::format("{}: the matrix is {} × {}, so its rows and columns are not the "
                                   "same nodes; set data.bipartite to true",
                                   place_, rows, columns),
                       "data.bipartite", "true");
}

std::optional<std::string> Adjacency::add(Index row, Index column, double value) {
  if (row < 0 || row >= rows_ || column < 0 || column >= columns_) {
    return fmt::format("this entry lies outside the matrix, which is {} × {}", rows_, columns_);
  }
  if (sink_.weighted || !std::isfinite(value)) {
    if (auto fault = weight_fault(value)) return fault;
  }
  if (value == 0) {
    ++zeros_;
    return std::nullopt;
  }
  has_values_ |= value != 1;
  entries_.push_back({static_cast<Node>(row), static_cast<Node>(column)});
  if (sink_.weighted) weights_.push_back(static_cast<float>(value));
  return std::nullopt;
}

EdgeListFormat Adjacency::visit(const std::function<std::string(Index, std::uint8_t)>& id_of,
                                bool symmetric) const {
  // Each row becomes a node, so a few bytes of header could otherwise ask for gigabytes.
  constexpr Index free_rows = 1'000'000;
  constexpr Index rows_per_entry = 100;
  if (std::max(rows_, columns_) > free_rows + rows_per_entry * std::ssize(entries_)) {
    throw InputError(
        fmt::format("{}: the matrix claims to be {} × {}, but has only {}; save them "
                    "as an edge list, if the file is not damaged",
                    place_, rows_, columns_, count_of(std::ssize(entries_), "edge")));
  }
  const std::uint8_t column_side = sink_.bipartite ? 1 : 0;
  for (Index row = 0; row < rows_; ++row) sink_.node(id_of(row, 0), 0);
  for (Index column = 0; sink_.bipartite && column < columns_; ++column)
    sink_.node(id_of(column, 1), 1);

  const bool mirror = symmetric && (sink_.directed || sink_.bipartite);
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const auto [row, column] = entries_[i];
    const float weight = sink_.weighted ? weights_[i] : 1;
    sink_.edge(id_of(row, 0), id_of(column, column_side), weight);
    if (mirror && row != column) sink_.edge(id_of(column, 0), id_of(row, column_side), weight);
  }

  EdgeListFormat format{
      fmt::format("a {}{} × {} matrix", symmetric ? "symmetric " : "", rows_, columns_)};
  if (symmetric) format.directed = false;
  if (zeros_ > 0) format.description += fmt::format(", {} left out", count_of(zeros_, "zero"));
  if (has_values_ && !sink_.weighted) {
    format.unread_weights.emplace();
    format.description += ", values ignored";
  }
  return format;
}

}  // namespace edgestep
