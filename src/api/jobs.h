// The public functions, with the caller's own log, and its arrays in place of files. Python calls
// these, so that each of its jobs keeps its own messages.
#pragma once

#include <optional>
#include "edgestep/results.h"
#include "edgestep/train.h"
#include "runtime/context.h"

namespace edgestep {
struct StoredEmbeddings;
}

namespace edgestep::api {

using Path = std::filesystem::path;

struct Caller {
  Log log = Log::standard_error();
  const HeldInputs* inputs = nullptr;
  std::function<bool()> should_stop;  ///< for a function that takes no options

  /// A job's context, among the ranks if there are any.
  Context join(const Options& options) const;
};

Result train(const Path& config, const Options& options, const Caller& caller);
Result tune(const Path& config, const Options& options, const Caller& caller);
Result embed(const Path& edges, const Path& output, const Options& options, const Caller& caller);
Result extend(const Path& embeddings, const Path& edges, const Path& output, const Options& options,
              const Caller& caller);
Result knn(const Path& config, const Path& output, const Options& options, const Caller& caller);
Result predict(const Path& model, const std::vector<Path>& inputs, const Path& output,
               const WantedEmbeddings& wanted, const Options& options, const Caller& caller);
Result walk(const Path& edges, const Path& output, const WalkShape& shape, const Options& options,
            const Caller& caller);

/// The commands `similar` and `recommend`. Absent `nodes` are all of them.
void rank_nodes(const Path& embeddings, int threads, bool is_similar,
                const std::optional<std::vector<std::string>>& nodes, const Query& query,
                const LinkVisitor& visit);
/// The command `score`.
void score_links(const Path& embeddings, int threads, const Path& pairs,
                 const std::vector<std::string>& settings, const LinkVisitor& visit);

/// The context of a query, on `threads` or, for 0, on all the cores.
Context query_context(int threads, const Caller& caller = {});

void export_file(const Path& file, const std::string& format, const Path& output, bool overwrite,
                 bool raw, const Caller& caller);
/// Does the same for embeddings in memory.
void export_embeddings(const StoredEmbeddings& stored, const std::string& format,
                       const Path& output, bool overwrite, const Caller& caller);

}  // namespace edgestep::api
