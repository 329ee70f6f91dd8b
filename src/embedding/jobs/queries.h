#pragma once

#include "edgestep/results.h"
#include "embedding/evaluation/best_rows.h"
#include "embedding/files/embeddings_file.h"
#include "runtime/context.h"

namespace edgestep {

/// The answers of NodeEmbeddings, which documents them.
class EmbeddingQueries {
 public:
  explicit EmbeddingQueries(const std::filesystem::path& file)
      : file_(file), stored_(read_embeddings(file)) {}

  void similar(const Context& context, const std::string& node, const Query& query,
               const LinkVisitor& visit) const;
  void recommend(const Context& context, const std::vector<std::string>& nodes, const Query& query,
                 const LinkVisitor& visit) const;
  void recommend_all(const Context& context, const Query& query, const LinkVisitor& visit) const;
  void score(const Context& context, const std::filesystem::path& pairs,
             const std::vector<std::string>& settings, const LinkVisitor& visit) const;

 private:
  Node find(const std::string& id, Side side) const;
  Index top_of(const Query& query) const;
  void visit_ranking(Node source, const std::vector<ScoredRow>& targets,
                     const LinkVisitor& visit) const;
  void recommend_for(const Context& context, const std::vector<Node>& sources, const Query& query,
                     const LinkVisitor& visit) const;

  std::string file_;
  StoredEmbeddings stored_;
};

}  // namespace edgestep
