// The scales of the nodes' features, as a sample of the training graphs shows them.
#pragma once

#include "edge_conv/jobs/graph_scan.h"

namespace edgestep {

/// Gives each of the nodes' features mean 0 and a deviation of about 1. The coordinates share one
/// deviation, so a graph keeps its shape. Graphs that lie far apart for their size are drawn
/// together, until their shapes show; their positions shrink, and are not lost.
Standardisation standardise_geometrically(const GraphScan& scan, const StoredGraphs& set,
                                          View<const Index> graphs);

/// Warns of the first feature whose values a new network would find far too large or too small.
void warn_of_wild_scales(const GraphScan& scan, const StoredGraphs& set, View<const Index> graphs);

}  // namespace edgestep
