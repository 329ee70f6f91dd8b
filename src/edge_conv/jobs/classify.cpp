#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "edge_conv/files/model_file.h"
#include "edge_conv/files/predictions_file.h"
#include "edge_conv/jobs/graph_scan.h"
#include "edge_conv/jobs/jobs.h"
#include "edge_conv/tasks/task_choice.h"
#include "formats/output_file.h"
#include "runtime/context.h"

namespace edgestep {
namespace {

namespace fs = std::filesystem;

ClassifierConfig configure(const fs::path& file, const StoredModel& model,
                           const std::vector<fs::path>& inputs, const Options& options) {
  ClassifierConfig stored = read_model_settings(parse_yaml(model.settings, file.string()));
  // The model holds its tables, whatever it is called by now.
  const auto relocate = [&](FeatureSource& feature) {
    if (!feature.file.empty()) feature.file = absolute(file);
  };
  std::for_each(stored.data.features.begin(), stored.data.features.end(), relocate);
  if (stored.data.coordinates.array) relocate(*stored.data.coordinates.array);

  ClassifierConfig config = adapt_model_settings(std::move(stored), parse_settings(options));
  if (inputs.empty()) throw InputError("name at least one file to classify");
  if (std::error_code ignored; inputs.size() == 1 && is_directory(inputs.front(), ignored)) {
    config.data.tu = inputs.front();
  } else if (config.data.features.empty()) {
    throw InputError("data.features is missing; list the datasets that describe the nodes");
  } else {
    config.data.files = inputs;
  }
  return config;
}

void check_kind_of_output(const fs::path& output, const WantedEmbeddings& wanted) {
  if (has_hdf5_extension(output)) return;
  if (!has_csv_extension(output))
    throw InputError(
        fmt::format("cannot write {}: its name must end in .h5 or .csv", output.string()));
  if (wanted.graphs || wanted.nodes)
    throw InputError(fmt::format("cannot write embeddings to {}: they need a file that ends in .h5",
                                 output.string()));
}

}  // namespace

Result classify_graphs(const Context& context, const fs::path& model,
                       const std::vector<fs::path>& inputs, const fs::path& output,
                       const WantedEmbeddings& wanted, const Options& options) {
  check_kind_of_output(output, wanted);
  const StoredModel stored = read_model(model);
  ClassifierConfig config = configure(model, stored, inputs, options);
  check_distinct(model, output);
  check_output(output, options.overwrite || options.dry_run);
  return with_machine(context, config.run, options, [&](Machine& machine) -> Result {
    StoredGraphs set(context, config.data, StoredGraphs::Labels::optional, stored.closing_offset);
    check_not_an_input({set.resolved()}, output);
    if (set.feature_count() != stored.features) {
      throw InputError(
          fmt::format("the model takes {}, but data.features gives {} for this input; choose the "
                      "same columns with --set",
                      count_of(stored.features, "feature"), set.feature_count()));
    }
    const std::vector<Index> graphs = all_graphs(set);
    const std::unique_ptr<Task> task = task_for_predicting(context, stored.task, set);
    const Architecture architecture{config.model, wiring_of(set), stored.features, task->outputs()};
    Backend& backend =
        machine.device_for({estimate_seconds(set, config.model, 1)}, {Operations::layers});
    std::optional<Classifier> classifier;
    MicroBatchPlan plan(
        context, backend, config.run,
        {set, view_of(graphs), architecture.wiring, std::nullopt, config.run.memory_limit,
         [&](MemoryPlan& memory, const MicroBatching& batching) {
           classifier.emplace(backend, memory, set, architecture, batching,
                              ClassifierUse{.embeddings = wanted});
           const Index node_floats = wanted.nodes ? config.model.layers.back().widths.back() : 0;
           memory.count_on_host(set.size() * result_bytes_per_graph(architecture.outputs) +
                                batching.capacity.nodes * node_floats * Index{sizeof(float)});
         }});
    plan.prepare_reading(set, machine);
    if (options.dry_run) return check_without_running(context, set, plan, backend);
    context.log().write(describe(set) + plan.describe(backend));

    plan.memory.allocate(backend);
    classifier.value().start(stored.standardisation);
    classifier.value().set_parameters(classifier.value().layout().pack(stored.weights, model));
    std::vector<float> predictions(set.size() * architecture.outputs);
    const Matrix<float> rows = as_matrix(view_of(predictions), set.size(), architecture.outputs);
    if (!context.ranks().is_root()) {
      classifier.value().predict(view_of(graphs), [](const Predictions&) {});
      set.require_unchanged();
      return {};
    }
    write_output(output, [&](const fs::path& temporary) {
      PredictionsFile file(temporary);
      file.expect_embeddings(set, wanted, classifier.value().graph_embedding_width(),
                             config.model.layers.back().widths.back());
      PassProgress progress(context, "classifying", set.size(), "graph");
      classifier.value().predict(view_of(graphs), [&](const Predictions& some) {
        for (Index i = 0; i < some.graphs.size; ++i)
          task->predict(some.outputs_of(i), rows.row(some.graphs[i]));
        file.add_embeddings(some.graph_embeddings, some.node_embeddings);
        progress.add(some.graphs.size);
        context.stop_if_asked();
      });
      set.require_unchanged();
      file.finish(set, *task, {view_of(graphs), rows});
    });

    Result result;
    if (const auto metrics = task->measure({view_of(graphs), rows}))
      result = {metrics->headlines(), metrics->to_text()};
    result.summary += fmt::format("{}: {}\n", count_of(set.size(), "prediction"), output.string());
    return result;
  });
}

}  // namespace edgestep
