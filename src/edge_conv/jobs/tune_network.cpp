#include <algorithm>

#include "edge_conv/jobs/jobs.h"
#include "edge_conv/jobs/labelled_graphs.h"
#include "run/tuning/search.h"

namespace edgestep {
namespace {

/// Throws InputError if a trial's measure would mean something else than the first trial's.
void require_same_measure(const NetworkConfig& first, const NetworkConfig& trial) {
  const auto kind_of = [](const OutputSource& output) { return loss_of(output).kind; };
  const auto loss_terms = [](const OutputSource& output) {
    return std::tie(output.name, output.loss, output.weight);
  };
  const std::span outputs = first.data.outputs();
  if (outputs.size() > 1 &&
      (trial.task.standardises_targets != first.task.standardises_targets ||
       !std::ranges::equal(outputs, trial.data.outputs(), {}, loss_terms, loss_terms))) {
    throw InputError(
        "several outputs are tuned by their joint loss, so every trial needs the same one; take "
        "data.outputs and data.standardise_targets out of tune.space");
  }
  if (std::ranges::equal(outputs, trial.data.outputs(), {}, kind_of, kind_of)) return;
  const bool has_angle = kind_of(outputs.front()) == OutputKind::direction ||
                         kind_of(trial.data.outputs().front()) == OutputKind::direction;
  throw InputError(
      has_angle ? "an angle cannot be compared with an error; take direction out of tune.space"
                : "outputs of different kinds cannot be compared; keep one kind in tune.space");
}

}  // namespace

Result tune_network(const Context& context, const Settings& given, const TuningConfig& tuning,
                    const Options& options) {
  // Every candidate starts from edgestep's own choice, and the winner's file spells it out.
  Settings chosen = given;
  if (const NetworkConfig asked =
          read_network_config(Command::train, given.document, given.assignments);
      asked.is_chosen) {
    std::ranges::move(choose_network(asked, LabelledGraphs(context, asked).summary().size),
                      std::back_inserter(chosen.assignments));
  }
  Search<NetworkConfig> search(context, chosen, tuning, options, read_network_config);
  if (search.own().folds > 0)
    throw InputError(
        "with evaluate.folds every graph is a test graph, so none can judge settings; remove it");
  if (options.dry_run) return {.summary = search.list()};

  RunConfig run = search.own().run;
  run.trace.clear();
  // Settings change the unit of a regression's loss, but not that of its error.
  const NetworkConfig& own = search.own();
  const OutputKind kind = loss_of(own.data.outputs().front()).kind;
  const bool by_loss =
      own.data.output_count() > 1 || kind == OutputKind::classes || kind == OutputKind::binary;
  return with_machine(context, run, options, [&](Machine& machine) {
    const auto score_name = [&] {
      const LabelledGraphs data(machine.context(), own);
      return Criteria(data.targets().outputs, own.task).score_names().front();
    };
    const std::string measure = "validation_" + (by_loss ? "loss" : score_name());
    search.run(own.training.epochs, measure, -1, [&](NetworkConfig config, Index epochs) {
      require_same_measure(own, config);
      config.training.epochs = epochs;
      const Epoch::Validation best = best_validation(std::move(config), machine);
      return by_loss ? best.loss : best.score;
    });
    return search.result;
  });
}

}  // namespace edgestep
