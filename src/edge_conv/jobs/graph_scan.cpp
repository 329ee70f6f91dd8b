#include "edge_conv/jobs/graph_scan.h"

namespace edgestep {

void GraphScan::run(std::string activity, View<const Index> graphs, const Visit& prepare,
                    const Visit& finish) const {
  const MicroBatching cutting{{.graphs = 2048, .nodes = Index{1} << 14, .edges = Index{1} << 19}};
  PassProgress progress(std::move(activity), graphs.size);
  std::vector<View<const Index>> chosen(slots());
  std::vector<GraphBatch> batches(slots());
  const auto choose = [&](Index slot) {
    chosen[slot] = graphs.part(0, cutting.next_size(set_, graphs));
    graphs = graphs.part(chosen[slot].size, graphs.size - chosen[slot].size);
    return !chosen[slot].empty();
  };
  const auto read = [&](Index slot) {
    set_.read(chosen[slot], batches[slot]);
    if (prepare) prepare(slot, batches[slot]);
  };
  for (ReadAhead ahead(readers_, {choose, read}); const auto slot = ahead.next(); ahead.release()) {
    if (finish) finish(*slot, batches[*slot]);
    progress.add(batches[*slot].size());
    between_batches_();
  }
  set_.require_unchanged();
}

Result check_without_running(const StoredGraphs& set, const MicroBatchPlan& plan,
                             const Backend& backend, const Options& options) {
  const std::vector<Index> graphs = all_graphs(set);
  GraphScan(set, plan.batching.readers, [&] {
    stop_if_asked(options);
  }).run("checking the data", view_of(graphs));
  return {.summary = describe(set) + plan.describe(backend)};
}

}  // namespace edgestep
