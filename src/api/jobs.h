// The public functions, with a log of the caller's choice in place of standard error. Python calls
// these, so that each of its jobs keeps its own messages.
#pragma once

#include "edgestep/train.h"
#include "runtime/context.h"

namespace edgestep::api {

using Path = std::filesystem::path;

Result train(const Path& config, const Options& options, const Log& log);
Result tune(const Path& config, const Options& options, const Log& log);
Result embed(const Path& edges, const Path& output, const Options& options, const Log& log);
Result extend(const Path& embeddings, const Path& edges, const Path& output, const Options& options,
              const Log& log);
Result knn(const Path& config, const Path& output, const Options& options, const Log& log);
Result predict(const Path& model, const std::vector<Path>& inputs, const Path& output,
               const WantedEmbeddings& wanted, const Options& options, const Log& log);
Result walk(const Path& edges, const Path& output, const WalkShape& shape, const Options& options,
            const Log& log);

void export_file(const Path& file, const std::string& format, const Path& output, bool overwrite,
                 const Log& log);

}  // namespace edgestep::api
