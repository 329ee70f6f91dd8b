#pragma once

#include "data/graph_sets/graph_set.h"
#include "data/graph_sets/stored/labels.h"
#include "data/graph_sets/stored/planes.h"
#include "data/graph_sets/stored/set_files.h"

namespace edgestep {

/// The graphs in a user's files, numbered one file after another. Only their sizes, their labels
/// and the look-up tables are held in memory.
class StoredGraphs final : public GraphSet {
 public:
  enum class Labels { required, optional };

  /// `closing_offset` says how earlier files had their offsets, for files that leave it open.
  StoredGraphs(const Context& context, const GraphSetSource& source, Labels labels,
               std::optional<bool> closing_offset = std::nullopt);

  Index size() const override { return files_.graphs(); }
  bool is_padded() const { return files_.all().front().layout.padded; }
  Index node_count() const { return node_count_; }
  Index nodes(Index graph) const override;
  Index edges(Index graph) const override;
  std::string describe(Index graph) const override;
  const InputMapping& mapping() const override { return planes_->mapping(); }
  Storage storage() const override { return storage_; }
  Index resident_bytes() const override { return resident_bytes_; }
  Index reader_bytes() const override { return reader_bytes_; }

  /// Leaves the others out of reader_bytes().
  void will_read_only(View<const Index> graphs);
  /// Its capacity at the opening is among the resident bytes.
  SlabCache& cache() const { return *cache_; }
  /// Throws InputError if a file has been written to, replaced or removed since it was opened. Call
  /// before saving anything that was computed from the graphs.
  void require_unchanged() const { files_.require_unchanged(); }

  /// The source, with patterns expanded and with what the data decided filled in.
  const GraphSetSource& resolved() const { return resolved_; }
  /// Empty unless every file has them.
  const std::optional<GraphLabels>& labels() const { return labels_; }
  /// Those of `data.features`, and then that of the coordinates if they have one.
  const std::vector<Feature>& features() const { return features_; }

  /// Which features the coordinates are; empty if they are an array of their own.
  const std::vector<Index>& coordinate_columns() const { return coordinate_columns_; }

  struct Origin {
    const std::filesystem::path& file;
    Index index;
    Index first_node;  ///< counting over all the files, without padding
  };
  Origin origin(Index graph) const;

 private:
  void add_file(const Context& context, std::unique_ptr<ArraySource> source, Labels labels,
                std::optional<bool> closing_offset);
  /// Adds what reading the graphs of the last file costs.
  void note_storage(const SetFiles::File& file);
  void finish_opening();
  void fill(GraphBatch& batch) const override;
  void fill_unwatched(GraphBatch& batch) const;

  GraphSetSource source_;
  GraphSetSource resolved_;
  std::shared_ptr<SlabCache> cache_ = std::make_shared<SlabCache>();
  SetFiles files_;
  std::vector<Feature> features_;
  std::unique_ptr<Planes> planes_;
  std::optional<GraphLabels> labels_;
  std::vector<Index> coordinate_columns_;
  Storage storage_;
  Index node_count_ = 0;
  Index widest_array_ = 1;
  Index resident_bytes_ = 0;
  Index reader_bytes_ = 0;
};

}  // namespace edgestep
