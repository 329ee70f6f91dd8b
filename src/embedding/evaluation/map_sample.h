#pragma once

#include "data/graph/node_ids.h"
#include "data/graph/node_labels.h"
#include "embedding/embeddings.h"
#include "run/report/metrics_json.h"

namespace edgestep {

/// Some nodes for report.html, which lays them out itself: their `ids`, their `labels` or null, and
/// their `directions`, as a printable character for each coordinate.
Json sample_for_map(const NodeIds& ids, const Embeddings& embeddings, const NodeLabels* labels);

}  // namespace edgestep
