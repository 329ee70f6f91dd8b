#include "edge_conv/jobs/jobs.h"
#include "run/tuning/search.h"

namespace edgestep {

Result tune_classifier(const Settings& given, const TuningConfig& tuning, const Options& options) {
  Search<ClassifierConfig> search(given, tuning, options, read_classifier_config);
  if (search.own().folds > 0)
    throw InputError(
        "with evaluate.folds every graph is a test graph, so none can judge settings; remove it");
  if (options.dry_run) return {.summary = search.list()};

  RunConfig run = search.own().run;
  run.trace.clear();
  return with_machine(run, options, [&](Machine& machine) {
    search.run(search.own().training.epochs, "validation_loss", -1,
               [&](ClassifierConfig config, Index epochs) {
                 config.training.epochs = epochs;
                 return lowest_validation_loss(std::move(config), machine, options);
               });
    return search.result;
  });
}

}  // namespace edgestep
