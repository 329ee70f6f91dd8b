// The keys that say what a network learns: data.outputs, or data.labels or data.targets for one.
#pragma once

#include "data/graph_sets/stored/source.h"
#include "edge_conv/tasks/output.h"
#include "run/config/schema.h"

namespace edgestep {

void add_outputs(Schema& schema, GraphSetSource& source);
/// Throws InputError for keys that contradict one another.
void check_outputs(const Schema& schema, const GraphSetSource& source);

/// A loss's name, which is empty for auto.
Codec<std::string> loss_choice();
/// Gives each output its default loss. Throws InputError for a loss that does not fit its output.
void settle_losses(const Schema& schema, GraphSetSource& source);

/// Lists the classes of the outputs that were found in this source.
void list_classes(GraphSetSource& source, const Outputs& outputs);
/// Throws InputError unless a model's settings describe the outputs that its file lists.
void check_stored_outputs(const Schema& schema, const GraphSetSource& source,
                          const Outputs& outputs);
/// Gives a source a trained network's outputs, in their order. They are matched by name, and one
/// that the source lacks has no truth. Throws InputError for a truth that fits no output.
void follow_outputs(GraphSetSource& source, const Outputs& outputs);

}  // namespace edgestep
