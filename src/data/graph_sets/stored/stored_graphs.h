#pragma once

#include "data/graph_sets/graph_set.h"
#include "data/graph_sets/stored/graph_tables.h"
#include "data/graph_sets/stored/kept_column.h"
#include "data/graph_sets/stored/planes.h"
#include "data/graph_sets/stored/set_files.h"

namespace edgestep {

/// The graphs in a user's files, numbered one file after another. A graph that is cut keeps its
/// number. Only the sizes, what describes a whole graph, and the look-up tables are held in memory.
class StoredGraphs final : public GraphSet {
 public:
  /// Whether the files must have the labels or the targets.
  enum class Truth { required, optional };

  /// `closing_offset` says how earlier files had their offsets, for files that leave it open.
  StoredGraphs(const Context& context, const GraphSetSource& source, Truth truth,
               std::optional<bool> closing_offset = std::nullopt);

  Index size() const override { return files_.graphs(); }
  /// The graphs that pass data.select. No other may be read.
  View<const Index> selected() const { return view_of(tables_.selected); }
  /// The nodes that the cuts leave in the selected graphs.
  Index node_count() const { return node_count_; }
  Index nodes(Index graph) const override { return files_.kept_nodes(graph); }
  /// A graph's nodes before the cuts.
  Index stored_nodes(Index graph) const { return files_.stored_nodes(graph); }
  Index edges(Index graph) const override;
  std::string describe(Index graph) const override;
  const InputMapping& mapping() const override { return mapping_; }
  Storage storage() const override { return storage_; }
  Index resident_bytes() const override { return resident_bytes_; }
  Index reader_bytes() const override { return reader_bytes_; }

  /// Throws InputError if a new model would learn from what is probably a mistake in these graphs:
  /// padding that counts as nodes, values that float32 rounds away, or one class under two names.
  void refuse_doubts(View<const Index> graphs) const;
  /// Throws InputError for padding that counts as nodes, in the `suspects` or in a sample of
  /// graphs.
  void refuse_padding(View<const Index> graphs, View<const Index> suspects = {}) const;

  /// Leaves all other graphs out of reader_bytes().
  void will_read_only(View<const Index> graphs);
  /// resident_bytes() counts the capacity that the cache had when the set was opened.
  SlabCache& cache() const { return *cache_; }
  /// Throws InputError if a file has been written to, replaced or removed since it was opened. Call
  /// before saving anything that was computed from the graphs.
  void require_unchanged() const { files_.require_unchanged(); }

  /// The source, with patterns expanded and with what the data decided filled in.
  const GraphSetSource& resolved() const { return resolved_; }
  const SetFiles& files() const { return files_; }
  const GraphTables& tables() const { return tables_; }
  /// Null unless every file has the output's labels. For labels of nodes, these are the distinct
  /// ones, and a node's target is its class among their classes() or else −1 − its label's place
  /// here.
  const GraphLabels* labels(Index output) const;
  /// Empty unless every file has the output's targets. A node's row of targets has each output's in
  /// turn, or one column for its label.
  std::vector<const Feature*> targets(Index output) const;
  /// The columns that a model keeps: the nodes' inputs, the graphs' features, and then the targets
  /// if the files have them.
  std::vector<const Feature*> all_columns() const;
  std::vector<const Feature*> columns(ColumnTag tag) const;

  /// The datasets of data.keep that the files have.
  const std::vector<KeptColumn>& kept() const { return kept_; }
  /// Visits the graphs' ranges, which have the nodes that are kept, in order.
  void for_each_range(View<const Index> graphs,
                      const std::function<void(const GraphRange&)>& visit) const {
    files_.for_each_range(graphs, visit);
  }

  /// Which features the coordinates are; empty if they are an array of their own.
  const std::vector<Index>& coordinate_columns() const { return coordinate_columns_; }

  struct Origin {
    const std::filesystem::path& file;
    Index index;
    Index first_node;  ///< counting over all the files, without padding
  };
  Origin origin(Index graph) const;

 private:
  void add_file(const Context& context, std::unique_ptr<ArraySource> source, Truth truth,
                std::optional<bool> closing_offset);
  void add_node_truth(Truth truth);
  /// Drops an output's labels or targets in all files, if this one lacks them.
  void drop_absent_truth(const Context& context, const ArraySource& file);
  /// The first output whose truth is to be read from this file's datasets.
  std::optional<Index> find_known_output(const ArraySource& file) const;
  /// Adds what reading the graphs of the last file costs.
  void note_storage(SetFiles::File& file);
  void warn_of_scattered_graphs(const Context& context) const;
  void map_columns();
  void add_label_column(const Feature& places, InputColumn column);
  void resolve_source();
  void fill(GraphBatch& batch) const override;
  void fill_unwatched(GraphBatch& batch) const;

  GraphSetSource source_;
  GraphSetSource resolved_;
  std::unique_ptr<ArraySource> folder_;  ///< a TU folder's, until it joins the files
  std::shared_ptr<SlabCache> cache_ = std::make_shared<SlabCache>();
  SetFiles files_;
  GraphTables tables_;
  /// The columns of the nodes: their features, their own coordinates if any, and then their truth.
  std::vector<Feature> features_;
  Index input_features_ = 0;     ///< how many come before the truth
  std::vector<char> has_truth_;  ///< by output
  std::unique_ptr<Planes> planes_;
  InputMapping mapping_;
  std::vector<std::optional<GraphLabels>> node_labels_;  ///< by output
  std::vector<KeptColumn> kept_;
  std::vector<Index> coordinate_columns_;
  Storage storage_;
  Index node_count_ = 0;
  Index widest_array_ = 1;
  Index resident_bytes_ = 0;
  Index reader_bytes_ = 0;
};

}  // namespace edgestep
