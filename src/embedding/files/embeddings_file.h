// embeddings.h5. docs/reference/outputs.md gives its layout.
#pragma once

#include "data/edges/graph_input.h"
#include "embedding/ranking/link_model.h"
#include "formats/hdf5/hdf5_dataset.h"

namespace edgestep {

/// How a graph's edge list was read, so that more of it can be read alike.
struct EdgeRules {
  std::optional<bool> weighted;  ///< empty if the file does not say
  Duplicates duplicates = Duplicates::merge;
};

struct StoredEmbeddings {
  NamedGraph named;  ///< the graph that they were trained on
  Embeddings embeddings;
  EdgeRules rules;
  /// If this is set, there are no factors, and only upgrade_blend() can use the blend.
  bool has_older_blend = false;
};

void write_embeddings(const std::filesystem::path& file, const NamedGraph& named,
                      const Embeddings& embeddings, const EdgeRules& rules);
/// The bytes of such a file.
std::string image_of(const StoredEmbeddings& stored);

/// Reads the file in parts. Each throws InputError if its part is damaged.
class EmbeddingsReader {
 public:
  /// Throws InputError unless the file holds embeddings of a version that this edgestep knows.
  explicit EmbeddingsReader(const std::filesystem::path& path);
  /// Opens the bytes that image_of() gave. The name is for messages.
  EmbeddingsReader(const std::filesystem::path& name, std::string_view image);

  /// Reads all but the edges and the tables of embeddings and factors. Ids that are not `indexed`
  /// take less memory, and are slow to look up until NodeIds::index_all() is called.
  StoredEmbeddings read_nodes(bool indexed = true) const;
  void read_tables(Embeddings& embeddings, bool with_factors) const;
  void read_rows(NodeTable table, RowRange rows, float* values) const;
  void read_edges(Graph& graph) const;
  void for_each_edge_block(const std::function<void(View<const Edge>)>& visit) const;
  StoredEmbeddings read_all() const;

 private:
  explicit EmbeddingsReader(Hdf5File file);

  Hdf5File file_;
  Hdf5Dataset table_;
  std::optional<Hdf5Dataset> factors_;
  Hdf5Dataset ids_;
  StoredEmbeddings outline_;  ///< all but the ids, the edges and the tables
};

/// Leaves a blend as it is stored. Whatever ranks by the blend calls open_embeddings() instead.
inline StoredEmbeddings read_embeddings(const std::filesystem::path& path) {
  return EmbeddingsReader(path).read_all();
}

}  // namespace edgestep
