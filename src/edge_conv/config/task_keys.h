// The keys of the loss and the metrics, and of the sets that they are taken on.
#pragma once

#include "edge_conv/config/network_config.h"
#include "run/config/schema.h"

namespace edgestep {

void add_split(Schema& schema, NetworkConfig& config);
void add_loss_keys(Schema& schema, NetworkConfig& config);
void add_measures(Schema& schema, TaskSettings& task);

/// Each fills in what was left to a default, and throws InputError for keys that contradict one
/// another or would have no effect.
void settle_split(const Schema& schema, NetworkConfig& config);
void settle_task(const Schema& schema, NetworkConfig& config);

}  // namespace edgestep
