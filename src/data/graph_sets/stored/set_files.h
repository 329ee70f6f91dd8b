#pragma once

#include <deque>
#include <mutex>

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
  };

  /// No range is longer, unless it is one graph.
  static constexpr Index most_cells_per_range = Index{1} << 14;

  /// A pattern's matches are sorted by byte. Throws InputError if it has none, or for a repeat.
  static std::vector<std::filesystem::path> expand(
      const std::vector<std::filesystem::path>& patterns);

  /// The file before it must have its layout by now.
  File& add(std::unique_ptr<ArraySource> source);
  const std::deque<File>& all() const { return files_; }
  const File& of(Index graph) const { return files_[number_of(graph)]; }
  Index graphs() const;
  Index nodes() const;

  /// The longest range that starts `graphs`. It has no cells yet.
  GraphRange next_range(View<const Index> graphs) const;
  /// Call these before and after reading a range.
  void prepare(GraphRange& range) const;
  void finish(const GraphRange& range) const;

  /// Of the files' own buffers and caches, and of what is kept about each graph.
  Index resident_bytes() const;
  /// Throws InputError if a file is not as it was when it was opened.
  void require_unchanged() const;

 private:
  Index number_of(Index graph) const;
  /// Keeps few files open, since each has descriptors and caches.
  void use(Index number) const;

  std::deque<File> files_;
  std::vector<Index> first_graphs_;
  mutable std::mutex mutex_;
  mutable std::deque<Index> open_;
};

}  // namespace edgestep
