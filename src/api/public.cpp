// What include/edgestep/ declares, with standard error for its log.
#include "api/jobs.h"
#include "backend/world.h"
#include "edgestep/results.h"
#include "embedding/jobs/jobs.h"
#include "embedding/jobs/queries.h"
#include "inspect/inspect.h"

namespace edgestep {

using api::Path;

Result train(const Path& config, const Options& options) { return api::train(config, options, {}); }

Result tune(const Path& config, const Options& options) { return api::tune(config, options, {}); }

Result embed(const Path& edges, const Path& output, const Options& options) {
  return api::embed(edges, output, options, {});
}

NodeVectors detail::embed_listed(const ListedGraph& graph, const Options& options) {
  return embed_in_memory(api::Caller().join(options), graph, options);
}

Result extend(const Path& embeddings, const Path& edges, const Path& output,
              const Options& options) {
  return api::extend(embeddings, edges, output, options, {});
}

Result knn(const Path& config, const Path& output, const Options& options) {
  return api::knn(config, output, options, {});
}

Result predict(const Path& model, const std::vector<Path>& inputs, const Path& output,
               const WantedEmbeddings& wanted, const Options& options) {
  return api::predict(model, inputs, output, wanted, options, {});
}

Result classify(const Path& model, const std::vector<Path>& inputs, const Path& output,
                const WantedEmbeddings& wanted, const Options& options) {
  return predict(model, inputs, output, wanted, options);
}

Result walk(const Path& edges, const Path& output, const WalkShape& shape, const Options& options) {
  return api::walk(edges, output, shape, options, {});
}

void export_file(const Path& file, const std::string& format, const Path& output, bool overwrite,
                 bool raw) {
  api::export_file(file, format, output, overwrite, raw, {});
}

std::string inspect(const Path& file) {
  const Context context;
  return during(context, "inspecting", [&] { return draft_configuration(context, file); });
}

Diagnosis doctor(std::int64_t timed_nodes) {
  return diagnose(join_world(Log::standard_error()), timed_nodes);
}

Context api::query_context(int threads, const Caller& caller) {
  if (threads < 0 || threads > 4096)
    throw InputError(fmt::format("--threads must be up to 4096, not {}", threads));
  const Context context = Context(caller.log, caller.should_stop).with_inputs(caller.inputs);
  return threads > 0 ? context.with_threads(threads) : context;
}

void api::rank_nodes(const Path& embeddings, int threads, bool is_similar,
                     const std::optional<std::vector<std::string>>& nodes, const Query& query,
                     const LinkVisitor& visit) {
  EmbeddingQueries::rank_once(query_context(threads), embeddings, is_similar, nodes, query, visit);
}

void api::score_links(const Path& embeddings, int threads, const Path& pairs,
                      const std::vector<std::string>& settings, const LinkVisitor& visit) {
  EmbeddingQueries::score_once(query_context(threads), embeddings, pairs, settings, visit);
}

struct NodeEmbeddings::Contents {
  Contents(const Path& file, int threads)
      : context(api::query_context(threads)), queries(context, file) {}

  Context context;
  EmbeddingQueries queries;
};

NodeEmbeddings::NodeEmbeddings(const Path& file, int threads)
    : contents_(std::make_shared<Contents>(file, threads)) {}

void NodeEmbeddings::similar(const std::string& node, const Query& query,
                             const LinkVisitor& visit) const {
  similar_each({node}, query, visit);
}

void NodeEmbeddings::similar_each(const std::vector<std::string>& nodes, const Query& query,
                                  const LinkVisitor& visit) const {
  contents_->queries.rank(contents_->context, true, nodes, query, visit);
}

void NodeEmbeddings::similar_all(const Query& query, const LinkVisitor& visit) const {
  contents_->queries.rank(contents_->context, true, std::nullopt, query, visit);
}

void NodeEmbeddings::recommend(const std::vector<std::string>& nodes, const Query& query,
                               const LinkVisitor& visit) const {
  contents_->queries.rank(contents_->context, false, nodes, query, visit);
}

void NodeEmbeddings::recommend_all(const Query& query, const LinkVisitor& visit) const {
  contents_->queries.rank(contents_->context, false, std::nullopt, query, visit);
}

void NodeEmbeddings::score(const Path& pairs, const std::vector<std::string>& settings,
                           const LinkVisitor& visit) const {
  contents_->queries.score(contents_->context, pairs, settings, visit);
}

}  // namespace edgestep
