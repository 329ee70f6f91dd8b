#pragma once

#include <array>
#include <mutex>
#include <optional>

#include "embedding/files/embeddings_upgrades.h"
#include "embedding/jobs/question.h"
#include "embedding/ranking/explanations.h"
#include "embedding/ranking/ranker_pool.h"
#include "runtime/activity.h"

namespace edgestep {

/// The queries of NodeEmbeddings, which documents them. Any thread may ask.
class EmbeddingQueries {
 public:
  EmbeddingQueries(const Context& context, const std::filesystem::path& file)
      : EmbeddingQueries(file, during(context, "reading the embeddings",
                                      [&] { return open_embeddings(context, file); })) {}
  /// `name` is for messages. Tables that `stored` lacks are fetched by `read_rows`.
  EmbeddingQueries(std::string name, StoredEmbeddings stored, LinkModel::RowReader read_rows = {})
      : name_(std::move(name)),
        stored_(std::move(stored)),
        model_(stored_.named.graph, stored_.embeddings, std::move(read_rows)),
        pool_(model_) {}

  const std::string& name() const { return name_; }
  const StoredEmbeddings& stored() const { return stored_; }

  /// Gives `similar`, or else `recommend`.
  void rank(const Context& context, bool is_similar, const AskedIds& nodes, const Query& query,
            const LinkVisitor& visit) const;
  void score(const Context& context, const std::filesystem::path& pairs,
             const std::vector<std::string>& settings, const LinkVisitor& visit) const;

  // These do the same for one query, and hold no more of the file than that needs.
  static void rank_once(const Context& context, const std::filesystem::path& file, bool is_similar,
                        const AskedIds& nodes, const Query& query, const LinkVisitor& visit);
  static void score_once(const Context& context, const std::filesystem::path& file,
                         const std::filesystem::path& pairs,
                         const std::vector<std::string>& settings, const LinkVisitor& visit);

 private:
  /// Reads only the nodes, and their ids without a hash table. The reader must outlive the queries.
  EmbeddingQueries(const std::filesystem::path& file, const EmbeddingsReader& reader);
  /// Reads the edges of a blend, and the tables unless their rows are to be read as they are
  /// needed.
  void read_for(const Context& context, const EmbeddingsReader& reader, RankBy by, bool is_small);

  RankBy ranking_for(bool is_similar) const;
  const FoldIn& fold_in(std::uint8_t side) const;
  Sources describe(const Question& question, View<const Node> askers) const;
  /// Opens the device, and plans for this question alone.
  void answer_afresh(const Context& context, Question& question, const std::string& device,
                     const LinkVisitor& visit) const;
  void answer(Ranker& ranker, const Question& question, const LinkVisitor& visit) const;
  /// Visits the first of each asker's `best`, and explains them if that is asked. `meter` is the
  /// blend's, if there is one.
  void report(const Question& question, View<const Node> askers, const Sources& sources,
              BestRows best, SignalMeter* meter, const LinkVisitor& visit) const;

  std::string name_;
  StoredEmbeddings stored_;
  LinkModel model_;
  mutable RankerPool pool_;
  mutable std::mutex fitting_;
  mutable std::array<std::optional<FoldIn>, 2> fold_ins_;  ///< by side
};

}  // namespace edgestep
