#include <fmt/format.h>

#include "base/text.h"
#include "edge_conv/config/output_keys.h"
#include "edge_conv/files/model_file.h"
#include "edge_conv/files/predictions_file.h"
#include "edge_conv/jobs/graph_scan.h"
#include "edge_conv/jobs/held_predictions.h"
#include "edge_conv/jobs/jobs.h"
#include "edge_conv/tasks/output_report.h"
#include "formats/input_file.h"
#include "formats/output_file.h"
#include "formats/parquet/parquet_module.h"
#include "formats/parquet/parquet_source.h"

namespace edgestep {
namespace {

namespace fs = std::filesystem;

NetworkConfig configure(const StoredModel& model, const std::vector<fs::path>& inputs,
                        const Options& options) {
  const fs::path tables = "<memory: model>";
  NetworkConfig config =
      adapt_model_settings(read_model_settings(model, tables), parse_settings(options));
  for (FeatureSource& column : config.data.columns) {
    const auto found = model.tables.find(column.values.dataset);
    if (column.file == tables && found != model.tables.end()) column.table = found->second;
  }
  follow_outputs(config.data, model.outputs);
  const bool has_features = config.data.has(tag::node_features);
  if (inputs.empty()) throw InputError("name at least one file of graphs");
  if (std::error_code ignored; inputs.size() == 1 && is_directory(inputs.front(), ignored) &&
                               (!has_features || !is_parquet(inputs.front()))) {
    config.data.tu = inputs.front();
  } else if (!has_features) {
    throw InputError("data.features is missing; list the datasets that describe the nodes");
  } else {
    config.data.files = inputs;
  }
  return config;
}

/// A cut is often made on the truth, which the arrays of a caller who wants predictions lack.
void drop_cut_without_data(const Context& context, GraphSetSource& data) {
  if (!data.select || data.files.empty() || !is_in_memory(data.files.front())) return;
  const std::unique_ptr<ArraySource> arrays = open_array_source(data.files.front(), context);
  const auto is_held = [&](const Formula::Variable& one) { return arrays->has(one.dataset); };
  if (!std::ranges::all_of(data.select->variables(), is_held)) data.select.reset();
}

void check_kind_of_output(const fs::path& output, const WantedEmbeddings& wanted) {
  if (has_hdf5_extension(output)) return;
  if (has_parquet_extension(output)) {
    parquet_module();
  } else if (!has_csv_extension(output)) {
    throw InputError(fmt::format("cannot write {}: its name must end in .h5, .csv or .parquet",
                                 output.string()));
  }
  if (wanted.graphs || wanted.nodes)
    throw InputError(fmt::format("cannot write embeddings to {}: they need a file that ends in .h5",
                                 output.string()));
}

void check_widths(const StoredModel& model, const StoredGraphs& set) {
  const auto check = [](const char* key, Index wanted, Index given) {
    if (wanted == given) return;
    throw InputError(fmt::format(
        "the model takes {}, but {} gives {} for this input; choose the same columns with --set",
        count_of(wanted, "feature"), key, given));
  };
  check("data.features", model.features, set.feature_count());
  check("data.graph_features", model.graph_features, set.mapping().graph_feature_count);
}

/// `held` is null unless the predictions are to be measured.
void write_predictions(const Context& context, NetworkRunner& runner, const Task& task,
                       View<const Index> graphs, PredictionsFile& file, HeldPredictions* held) {
  PassProgress progress(context, "predicting", graphs.size, "graph");
  const Index width = task.outputs().prediction_width();
  std::vector<float> buffer;
  runner.predict(graphs, [&](const Predictions& some) {
    const PredictionTable& outputs = some.outputs;
    buffer.resize(outputs.rows.rows * width);
    const Matrix<float> rows = as_matrix(view_of(buffer), outputs.rows.rows, width);
    task.predict(outputs, rows);
    file.add({outputs.graphs, rows, outputs.node_targets});
    file.add_embeddings(some.graph_embeddings, some.node_embeddings);
    if (held != nullptr) held->add(outputs);
    progress.add(outputs.graphs.size);
    context.stop_if_asked();
  });
}

Result sum_up(const Outputs& outputs, const OutputReports& reports) {
  Result result;
  for (auto output = outputs.list.begin(); const std::optional<OutputReport>& report : reports) {
    const Output& own = *output++;
    if (!report) continue;
    for (const auto& [name, value] : report->headlines) result.metrics[path_of(own, name)] = value;
    result.summary += heading_of(own) + report->text;
  }
  return result;
}

/// Where the predictions go.
struct Destination {
  using Filler = std::function<void(PredictionsFile&)>;

  fs::path file;  ///< empty if there is none
  std::function<void(const StoredGraphs&, const Targets&, const Filler&)> write;
};

Result apply_model(const Context& context, StoredModel stored, const std::vector<fs::path>& inputs,
                   const Destination& output, const WantedEmbeddings& wanted,
                   const Options& options) {
  NetworkConfig config = configure(stored, inputs, options);
  drop_cut_without_data(context, config.data);
  if (!output.file.empty()) {
    check_distinct(stored.file, output.file);
    check_text_output(output.file, options.overwrite || options.dry_run);
  }
  return with_machine(context, config.run, options, [&](Machine& machine) -> Result {
    StoredGraphs set(context, config.data, StoredGraphs::Truth::optional, stored.closing_offset);
    if (!output.file.empty()) check_not_an_input({set.resolved()}, output.file);
    check_widths(stored, set);
    const View<const Index> graphs = set.selected();
    const Targets targets = targets_for_predicting(context, set, stored.outputs);
    const NetworkSettings settings =
        resolve_settings(config, summarise(set, graphs, stored.outputs));
    const Architecture& architecture = settings.architecture;
    Task task(targets, settings.task);
    task.criteria().adopt_head(stored.weights);
    if (wanted.graphs && !architecture.pools())
      throw InputError("this model pools no graph, so it has only --node-embeddings");
    const bool measures = targets.width() > 0;
    const Index held_bytes = measures ? HeldPredictions::bytes_for(targets, graphs) : 0;
    if (config.run.memory_limit && held_bytes > config.run.memory_limit) {
      throw InputError(fmt::format(
          "measuring the predictions needs {}, which is over run.memory_limit; raise that, or set "
          "{} to null to only write them",
          format_bytes(held_bytes),
          stored.outputs.are_named()  ? "data.outputs"
          : config.data.has_targets() ? "data.targets"
                                      : "data.labels"));
    }
    const Index node_width = wanted.nodes ? config.model.layers.back().widths.back() : 0;

    Backend& backend =
        machine.device_for({estimate_seconds(set, config.model, 1)}, {Operations::layers});
    std::optional<NetworkRunner> planned;
    MicroBatchPlan plan(
        context, backend, config.run,
        {set, graphs, architecture.wiring, std::nullopt, config.run.memory_limit,
         [&](MemoryPlan& memory, const MicroBatching& batching) {
           planned.emplace(backend, memory, set, architecture, batching,
                           NetworkUse{.embeddings = wanted});
           memory.count_on_host(set.size() * list_bytes_per_graph + held_bytes +
                                (has_parquet_extension(output.file) ? parquet_writer_bytes : 0) +
                                batching.capacity.nodes * node_width * Index{sizeof(float)});
         }});
    plan.prepare_reading(set, machine);
    if (options.dry_run) return check_without_running(context, set, plan, backend);
    context.log().write(describe(set) + plan.describe(backend));

    NetworkRunner& runner = planned.value();
    const std::vector<float> parameters = runner.layout().pack(stored.weights, stored.file);
    plan.memory.allocate(backend);
    runner.start(stored.standardisation);
    runner.set_parameters(parameters);
    if (!context.ranks().is_root()) {
      runner.predict(graphs, [](const Predictions&) {});
      set.require_unchanged();
      return {};
    }
    HeldPredictions held(task, {graphs.begin(), measures ? graphs.end() : graphs.begin()});
    output.write(set, targets, [&](PredictionsFile& file) {
      file.expect_embeddings(wanted.graphs ? runner.graph_embedding_width() : 0, node_width);
      write_predictions(context, runner, task, graphs, file, measures ? &held : nullptr);
      set.require_unchanged();
      file.close();
    });

    Result result = sum_up(stored.outputs, report_on(targets, settings.task, held.table()));
    result.summary += fmt::format("{}: {}\n", count_of(targets.rows_of(graphs), "prediction"),
                                  output.file.string());
    return result;
  });
}

}  // namespace

Result predict_graphs(const Context& context, const fs::path& model,
                      const std::vector<fs::path>& inputs, const fs::path& output,
                      const WantedEmbeddings& wanted, const Options& options) {
  check_kind_of_output(output, wanted);
  const auto write = [&](const StoredGraphs& set, const Targets& targets,
                         const Destination::Filler& fill) {
    write_output(output, [&](const fs::path& temporary) {
      fill(*PredictionsFile::create(temporary, set, targets, set.selected(), options.exact_text));
    });
  };
  return apply_model(context, read_model(model), inputs, {output, write}, wanted, options);
}

PredictedArrays predict_arrays(const Context& context, const StoredModel& model,
                               const fs::path& input, bool embeds_graphs, const Options& options) {
  PredictedArrays arrays;
  const auto write = [&](const StoredGraphs& set, const Targets& targets,
                         const Destination::Filler& fill) {
    fill(*PredictionsFile::in_memory(arrays, set, targets));
  };
  apply_model(context, model, {input}, {{}, write}, {.graphs = embeds_graphs}, options);
  return arrays;
}

}  // namespace edgestep
