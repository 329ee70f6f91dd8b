#include <fmt/format.h>

#include "data/edges/listed_graph.h"
#include "embedding/files/embeddings_file.h"
#include "embedding/jobs/embedding_job.h"
#include "embedding/jobs/embedding_run.h"
#include "embedding/jobs/jobs.h"

namespace edgestep {
namespace {

void check_ranks(const Context& context, const EmbeddingConfig& config) {
  if (!config.embedder->traits().runs_on_ranks)
    require_one_process(context, fmt::format("the {} method", config.method.value()));
}

EmbeddingRun::Save save_to(const std::filesystem::path& file, const EmbeddingConfig& config) {
  return [file, &data = config.data](const NamedGraph& named, const Embeddings& embeddings) {
    write_embeddings(file, named, embeddings, {data.weighted, data.duplicates});
  };
}

EmbeddingConfig configure_for_graph(const detail::ListedGraph& graph, const Options& options) {
  std::vector<Value> assignments = parse_settings(options);
  for (const char* key :
       {"data.edges", "data.points", "data.directed", "data.weighted", "data.bipartite"}) {
    if (find_setting({}, assignments, key) == nullptr) continue;
    throw InputError(
        fmt::format("{} is for files, and a graph in memory describes itself; remove it", key));
  }
  assignments.push_back(path_argument("data.edges.file", "<memory: graph>"));
  EmbeddingConfig config = read_embedding_config(Command::embed, {}, assignments);
  config.data.directed = graph.directed;
  return config;
}

Result summarise(const EmbeddingReport& report, const std::filesystem::path& output) {
  return {report.metrics(), fmt::format("{}embeddings: {}\n", report.to_text(), output.string())};
}

}  // namespace

Result train_embeddings(const Context& context, EmbeddingConfig settings, const Options& options) {
  check_ranks(context, settings);
  RunFolder folder(context, settings.run.output, {RunFile::embeddings}, options);
  for (const auto& file : folder.files_at_stake()) check_not_an_input(settings, file);
  Checkpoints checkpoints(context, embedding_traits(), folder, settings.run, options.resume);
  return with_machine(context, settings.run, options, [&](Machine& machine) -> Result {
    EmbeddingRun job(settings, machine, load_graph(settings, machine));
    const std::string plan = job.plan(options.dry_run);
    if (options.dry_run) return {.summary = plan};
    if (auto finished =
            checkpoints.begin(job.identity(), job.phase_names(), job.backend(), job.memory()))
      return *finished;
    return supervise(checkpoints, [&] {
      const EmbeddingReport& report =
          job.run(save_to(folder[RunFile::embeddings], settings), &checkpoints);
      checkpoints.record_success(report.to_json(machine.times()), job.figures());
      return summarise(report, folder.in_the_end(RunFile::embeddings));
    });
  });
}

Result embed_edges(const Context& context, const std::filesystem::path& edges,
                   const std::filesystem::path& output, const Options& options,
                   StoredEmbeddings* kept) {
  if (output.empty() && kept == nullptr) throw InputError("the output's name is empty; give one");
  EmbeddingConfig settings = configure_for_file(Command::embed, edges, output, options);
  check_ranks(context, settings);
  return with_machine(context, settings.run, options, [&](Machine& machine) -> Result {
    EmbeddingRun job(settings, machine, load_graph(settings, machine));
    const std::string plan = job.plan(options.dry_run);
    if (options.dry_run) return {.summary = plan};
    const auto save = [&](const NamedGraph& named, const Embeddings& embeddings) {
      if (!output.empty()) save_to(output, settings)(named, embeddings);
      if (kept != nullptr)
        *kept = {named, embeddings, {settings.data.weighted, settings.data.duplicates}};
    };
    return summarise(job.run(save, nullptr, kept == nullptr), output);
  });
}

NodeVectors embed_in_memory(const Context& context, const detail::ListedGraph& graph,
                            const Options& options) {
  require_one_process(context, "a graph in memory");
  EmbeddingConfig settings = configure_for_graph(graph, options);
  std::vector<float> values;
  Result result = with_machine(context, settings.run, options, [&](Machine& machine) -> Result {
    EmbeddingRun job(settings, machine, timed(machine.timer(), Stage::read, [&] {
                       return read_listed_graph(machine.context(), graph, settings.data.duplicates);
                     }));
    const std::string plan = job.plan(options.dry_run);
    if (options.dry_run) return {.summary = plan};
    const EmbeddingReport& report = job.run(
        [&](const NamedGraph&, const Embeddings& embeddings) { values = embeddings.values; },
        nullptr);
    return {report.metrics(), report.to_text()};
  });
  return {std::move(values), static_cast<std::size_t>(settings.dimension), std::move(result)};
}

}  // namespace edgestep
