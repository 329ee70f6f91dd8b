// Putting a run's results to work. These throw InputError or Error.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "edgestep/error.h"
#include "edgestep/train.h"

#pragma GCC visibility push(default)
namespace edgestep {

/// A row of a query's result. Its ids last for the visit.
struct Link {
  std::string_view source;
  std::string_view target;
  std::int64_t rank = 0;  ///< from 1, where the result is a ranking
  double score = 0;       ///< NaN if a node is unknown
  /// If a recommendation is explained: the source's own neighbour that adds most to the score.
  std::string_view because{};  // NOLINT(readability-redundant-member-init)
};

using LinkVisitor = std::function<void(const Link&)>;

/// Says where an id is looked for in a bipartite graph, whose two sides may share ids.
enum class Side { either, source, target };

struct Query {
  std::int64_t top = 10;
  Side side = Side::either;  ///< where the nodes are looked for
  // The initialisers let {top, side} compile without a warning.
  // NOLINTBEGIN(readability-redundant-member-init)
  std::filesystem::path among{};    ///< a file of the ids that may be answered
  std::filesystem::path exclude{};  ///< a file of pairs that may not
  /// How to read the files: "among.encoding=VALUE", and "exclude.KEY=VALUE" or "history.KEY=VALUE"
  /// with the keys of data.edges.
  std::vector<std::string> settings{};
  bool skip_unknown = false;   ///< counts unknown nodes in a warning, rather than throw
  std::string device = "cpu";  ///< as run.device
  /// An edge list. Recommendations are then for its sources, which may be new, and from these
  /// edges alone.
  std::filesystem::path history{};
  bool explain = false;          ///< whether recommendations have a `because`
  std::string search = "exact";  ///< as graph.search
  // NOLINTEND(readability-redundant-member-init)
};

/// An embeddings.h5, in memory. Any number of threads may ask at once.
class NodeEmbeddings {
 public:
  /// 0 threads are all that the process may use.
  explicit NodeEmbeddings(const std::filesystem::path& file, int threads = 0);

  /// The other nodes of its side whose embeddings have the highest cosine with this one's.
  void similar(const std::string& node, const Query& query, const LinkVisitor& visit) const;
  void similar_each(const std::vector<std::string>& nodes, const Query& query,
                    const LinkVisitor& visit) const;
  /// Lists the similar nodes of each node that recommend_all() takes.
  void similar_all(const Query& query, const LinkVisitor& visit) const;

  /// Each node's likeliest new links, leaving out itself and its known edges.
  void recommend(const std::vector<std::string>& nodes, const Query& query,
                 const LinkVisitor& visit) const;
  /// Recommends for all nodes. In a bipartite graph it takes one side, by default the sources.
  /// With a history it takes all the sources of that.
  void recommend_all(const Query& query, const LinkVisitor& visit) const;

  /// Each pair's score, in order. `settings` are "pairs.KEY=VALUE", with the keys of data.edges.
  void score(const std::filesystem::path& pairs, const std::vector<std::string>& settings,
             const LinkVisitor& visit) const;

 private:
  struct Contents;
  std::shared_ptr<const Contents> contents_;
};

/// Writes a copy of the embeddings with the nodes and edges of `edges` added. Each new node is
/// placed by its own edges, and every old row stays as it is. `edges` may be empty if
/// options.settings has data.attributes, which places new nodes by their attributes.
Result extend(const std::filesystem::path& embeddings, const std::filesystem::path& edges,
              const std::filesystem::path& output, const Options& options = {});

/// Writes embeddings as word2vec, tsv, npy, parquet or projector (a folder), or a model as
/// safetensors or onnx.
void export_file(const std::filesystem::path& file, const std::string& format,
                 const std::filesystem::path& output, bool overwrite = false, bool raw = false);

}  // namespace edgestep
#pragma GCC visibility pop
