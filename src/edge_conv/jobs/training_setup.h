// What a training checks and prepares before its first step.
#pragma once

#include "edge_conv/files/model_file.h"
#include "edge_conv/jobs/labelled_graphs.h"
#include "edge_conv/tasks/task.h"
#include "run/config/records.h"

namespace edgestep {

/// Takes the one-hot values that the resumed run found, which spares a pass over the nodes.
void recall_one_hot_values(NetworkConfig& config, const Record& resumed);

/// Throws InputError for settings that would train another network than they seem to describe. A
/// run that is resumed is not asked, so that it ends as it began.
void check_new_training(const NetworkConfig& config, const LabelledGraphs& data);

/// Warns of what the augmentation would spoil.
void warn_of_augmentation(const Context& context, const Augmentation& augmentation,
                          const LabelledGraphs& data);

/// Random weights, or those of model.weights, of which the task's criteria take their part.
Weights first_weights(const Context& context, const NetworkConfig& config,
                      const ParameterLayout& layout, Task& task, bool is_resumed);

/// Renames the look-up tables that have files of their own to datasets of the model's file.
LookUpTables adopt_tables(GraphSetSource& data, const StoredGraphs& set);

}  // namespace edgestep
