// What a training decides about its settings, once it knows its data.
#pragma once

#include "edge_conv/files/model_file.h"
#include "edge_conv/jobs/labelled_graphs.h"
#include "run/checkpoints/checkpoints.h"

namespace edgestep {

/// Spares a resumed run the pass over the nodes that found them.
void recall_one_hot_values(GraphSetSource& data, const Checkpoints& checkpoints);

/// Tells the augmentation which features are coordinates, and warns of what it would spoil.
ClassifierTraining adapt_training(const Context& context, const ClassifierConfig& config,
                                  const LabelledGraphs& data);

/// Random ones, or those of model.weights, of which the task takes its part.
Weights first_weights(const Context& context, const ClassifierConfig& config,
                      const ParameterLayout& layout, Task& task);

/// Renames the look-up tables that have files of their own to datasets of the model's file.
LookUpTables adopt_tables(GraphSetSource& data, const StoredGraphs& set);

}  // namespace edgestep
