#include "edge_conv/jobs/jobs.h"
#include "run/tuning/search.h"

namespace edgestep {

Result tune_classifier(const Context& context, const Settings& given, const TuningConfig& tuning,
                       const Options& options) {
  Search<ClassifierConfig> search(context, given, tuning, options, read_classifier_config);
  if (search.own().folds > 0)
    throw InputError(
        "with evaluate.folds every graph is a test graph, so none can judge settings; remove it");
  if (options.dry_run) return {.summary = search.list()};

  RunConfig run = search.own().run;
  run.trace.clear();
  return with_machine(context, run, options, [&](Machine& machine) {
    search.run(search.own().training.epochs, "validation_loss", -1,
               [&](ClassifierConfig config, Index epochs) {
                 config.training.epochs = epochs;
                 return lowest_validation_loss(std::move(config), machine);
               });
    return search.result;
  });
}

}  // namespace edgestep
