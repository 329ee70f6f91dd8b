#pragma once

#include <deque>

#include "graph/graph_set.h"
#include "io/graph_sets/feature_reader.h"
#include "io/graph_sets/labels.h"
#include "io/graph_sets/stored_edges.h"

namespace edgestep {

/// The graphs in a user's files, numbered one file after another. Only their sizes and labels are
/// held in memory.
class StoredGraphs final : public GraphSet {
 public:
  enum class Labels { required, optional };

  /// `closing_offset` says how earlier files had their offsets, for files that leave it open.
  StoredGraphs(const GraphSetSource& source, Labels labels,
               std::optional<bool> closing_offset = std::nullopt);

  Index size() const override { return size_; }
  bool is_padded() const { return parts_.front().layout.padded; }
  Index node_count() const { return node_count_; }
  Index feature_count() const override { return feature_count_; }
  Index coordinate_count() const override;
  Index nodes(Index graph) const override;
  Index edges(Index graph) const override;
  std::string describe(Index graph) const override;
  Index chunk_nodes() const override { return chunk_nodes_; }
  Index resident_bytes() const override { return resident_bytes_; }
  void read(View<const Index> graphs, GraphBatch& batch) override;

  /// Leaves the others out of resident_bytes().
  void will_read_only(View<const Index> graphs);

  /// The source, with patterns expanded and with what the data decided filled in.
  const GraphSetSource& resolved() const { return resolved_; }
  /// Empty unless every file has them.
  const std::optional<GraphLabels>& labels() const { return labels_; }
  /// The features' readers, and then that of the coordinates if they have one.
  const std::vector<FeatureReader>& readers() const { return readers_; }

  /// Which features the coordinates are; empty if they are an array of their own.
  const std::vector<Index>& coordinate_columns() const { return coordinate_columns_; }

  struct Origin {
    const std::filesystem::path& file;
    Index index;
    Index first_node;  ///< counting over all the files, without padding
  };
  Origin origin(Index graph) const;

 private:
  struct Part {
    ArrayFile file;
    Index first_graph = 0;
    Index first_node = 0;
    Layout layout;
    std::optional<StoredEdges> edges;
  };

  void add_part(ArrayFile file, Labels labels, std::optional<bool> closing_offset);
  void find_one_hot_values();
  void finish_opening();
  Index estimate_resident_bytes(Index largest_graph) const;
  std::size_t part_of(Index graph) const;
  /// Keeps few files open, since each has a descriptor and caches.
  Part& use(std::size_t part);
  /// The longest run that starts `graphs`, within a bound on its size.
  Run next_run(View<const Index> graphs);
  void read_nodes(const Run& run, GraphBatch& batch);

  GraphSetSource source_;
  GraphSetSource resolved_;
  std::deque<Part> parts_;
  std::deque<std::size_t> open_parts_;
  std::vector<FeatureReader> readers_;
  std::optional<GraphLabels> labels_;
  std::vector<Index> coordinate_columns_;
  Index size_ = 0;
  Index node_count_ = 0;
  Index feature_count_ = 0;
  Index chunk_nodes_ = 1;
  Index resident_bytes_ = 0;
  std::vector<Index> slots_;
  std::vector<double> mask_;
};

}  // namespace edgestep
