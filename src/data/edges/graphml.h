#pragma once

#include "data/edges/edge_list.h"

namespace edgestep {

bool is_xml(std::string_view start);

/// `weight` names the edges' attribute; if empty, it has a usual name.
EdgeListFormat read_graphml(TextStream stream, const std::string& weight, const EdgeSink& sink);

}  // namespace edgestep
