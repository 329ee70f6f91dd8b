#pragma once

#include "data/graph_sets/stored/stored_graphs.h"
#include "edge_conv/tasks/task.h"
#include "edge_conv/tasks/task_settings.h"

namespace edgestep {

/// The set must have labels or targets, and outlive the task. Throws InputError if they do not fit
/// the settings.
std::unique_ptr<Task> task_for_training(const TaskSettings& settings, const StoredGraphs& set);

/// A trained model's task, on a set that may lack targets.
std::unique_ptr<Task> task_for_predicting(const Context& context, const StoredTask& stored,
                                          const TaskSettings& settings, const StoredGraphs& set);

}  // namespace edgestep
