#pragma once

#include <deque>
#include <functional>
#include <mutex>

#include "data/graph_sets/stored/graph_rows.h"
#include "data/graph_sets/stored/node_cuts.h"
#include "data/graph_sets/stored/stored_edges.h"

namespace edgestep {

/// The files of a set of graphs, which are numbered one file after another. Once all have been
/// added, any thread may use the const functions.
class SetFiles {
 public:
  struct File {
    std::unique_ptr<ArraySource> source;
    Index first_graph = 0;
    Index first_node = 0;
    Layout layout;
    std::optional<StoredEdges> edges;
    const Array* mask = nullptr;
    Index mask_column = 0;
    std::vector<Node> selected_nodes;       ///< by graph, if data.select_nodes is set
    std::unique_ptr<JoinedTables> tables;   ///< the source's arrays, in the graphs' order
    std::unique_ptr<GraphRows> graph_rows;  ///< the tables' arrays, with a row for each graph
    std::vector<const Array*> node_arrays;  ///< the arrays that a batch reads
  };

  /// No range is longer, unless it is one graph.
  static constexpr Index most_cells_per_range = Index{1} << 14;

  /// A pattern's matches are sorted by byte. Throws InputError if it has none, or if one file comes
  /// twice under any names.
  static std::vector<std::filesystem::path> expand(
      const std::vector<std::filesystem::path>& patterns);

  explicit SetFiles(const GraphSetSource& source) : cuts_(source) {}

  /// The file before it must have its layout by now.
  File& add(std::unique_ptr<ArraySource> source);
  const std::deque<File>& all() const { return files_; }
  const File& of(Index graph) const { return files_[number_of(graph)]; }
  Index graphs() const;
  /// The nodes of all the files, before any cut.
  Index nodes() const;
  /// A graph's nodes, before any cut.
  Index stored_nodes(Index graph) const;
  /// Throws InputError if the rows of a graph go on in another file. Each file may number its own
  /// graphs, so an id in two files shows that only if it ends one and starts the other, and they
  /// share no other.
  void refuse_divided_graphs(const ArrayPart& graph_ids) const;

  NodeCuts& cuts() { return cuts_; }
  const NodeCuts& cuts() const { return cuts_; }
  /// Visits the graphs' ranges, with the nodes that are kept, on any threads and in any order.
  void scan_uncounted(View<const Index> graphs,
                      const std::function<void(const GraphRange&)>& visit) const;
  /// Finds how many nodes the cuts leave these graphs. Call before the functions below.
  void count_selected_nodes(View<const Index> graphs);
  Index kept_nodes(Index graph) const;

  /// The longest range that starts `graphs`. It has no cells yet.
  GraphRange next_range(View<const Index> graphs) const;
  /// Call these before and after reading a range. The first leaves it the nodes that are kept.
  void prepare(GraphRange& range) const;
  void finish(const GraphRange& range) const;
  /// Visits the graphs' ranges, which are prepared, in order and on this thread.
  void for_each_range(View<const Index> graphs,
                      const std::function<void(const GraphRange&)>& visit) const;

  /// Reads a range on any thread, and returns what is then to be done in order, on the caller's.
  using RangeReader = std::function<std::function<void()>(const GraphRange&)>;
  /// A pass over the graphs' prepared ranges, on all the threads.
  void scan(View<const Index> graphs, const RangeReader& read) const;

  /// The memory of the files' own buffers and caches, and of what is kept about each graph.
  Index resident_bytes() const;
  /// Throws InputError if a file is not as it was when it was opened.
  void require_unchanged() const;

 private:
  Index number_of(Index graph) const;
  void prefetch(Index graph) const;
  /// Keeps few files open, since each has descriptors and caches.
  void use(Index number) const;
  /// Leaves out the padding, and the nodes that are not selected.
  void select_nodes(GraphRange& range) const;
  void cut_nodes(GraphRange& range) const;
  void leave_out_padding(GraphRange& range) const;
  void scan(View<const Index> graphs, void (SetFiles::*preparation)(GraphRange&) const,
            const RangeReader& read) const;

  NodeCuts cuts_;
  std::deque<File> files_;
  std::vector<Index> first_graphs_;
  mutable std::mutex mutex_;
  mutable std::deque<Index> open_;
};

}  // namespace edgestep
