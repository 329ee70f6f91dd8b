#include <fmt/format.h>

#include <iostream>

#include "core/lanes.h"
#include "core/log.h"
#include "core/text.h"
#include "io/neighbours_file.h"
#include "io/output_file.h"
#include "jobs/graph_set_job.h"

namespace edgestep {
namespace {

struct Lane {
  DeviceEdges edges;
  GraphBatch batch;
  std::vector<Node> sources;
};

void find_neighbours(Backend& backend, GraphSet& set, View<const Index> graphs,
                     const MicroBatching& batching, std::vector<Lane>& lanes, NeighboursFile& file,
                     const Options& options) {
  GraphStream stream(set, graphs, std::nullopt);
  PassProgress progress("finding neighbours", graphs.size);
  const auto load = [&](Index lane) {
    if (stream.remaining().empty()) return false;
    stop_if_asked(options);
    const StageRange range(backend, Stage::read);
    stream.take(batching.next_size(set, stream.remaining()), lanes[lane].batch);
    return true;
  };
  const auto work = [&](Index number) {
    Lane& lane = lanes[number];
    const View<const Node> sources = lane.edges.load(lane.batch).sources;
    lane.sources.resize(sources.size);
    backend.download(sources, lane.sources.data());
  };
  const auto finish = [&](Index lane) {
    const StageRange range(backend, Stage::save);
    file.add(lanes[lane].batch, lanes[lane].sources);
    progress.add(lanes[lane].batch.size());
  };
  run_in_lanes(batching.lanes, {load, work, finish});
}

}  // namespace

Result knn(const std::filesystem::path& config, const std::filesystem::path& output,
           const Options& options) {
  require_one_process("knn");
  const Settings given(config, options);
  ClassifierConfig settings =
      read_classifier_config(Command::knn, given.document, given.assignments);
  check_distinct(config, output);
  check_output(output, options.overwrite || options.dry_run);
  return with_machine(settings.run, options, [&](Machine& machine) -> Result {
    StoredGraphs set(settings.data, StoredGraphs::Labels::optional);
    settings.data = set.resolved();
    check_not_an_input(settings, output);
    const std::vector<Index> graphs = all_graphs(set);
    const Wiring wiring = wiring_of(set);
    Backend& backend =
        machine.device_for({estimate_seconds(set, {.layers = {}}, 1)}, {Operations::neighbours});
    std::vector<Lane> lanes;
    const auto reserve = [&](MemoryPlan& memory, const MicroBatching& batching) {
      lanes.clear();
      const Index edges = batching.capacity.edges;
      memory.count_on_host(2 * (set.size() + edges) * Index{sizeof(Index)} +
                           batching.lanes *
                               (batching.batch_bytes(set) + edges * Index{sizeof(Node)}));
      while (std::ssize(lanes) < batching.lanes) {
        memory.separate_scratch();
        lanes.push_back({{backend, memory, wiring, batching.capacity}});
      }
    };
    MicroBatchPlan plan(
        backend, settings.run,
        {set, view_of(graphs), wiring, std::nullopt, settings.run.memory_limit, reserve});
    if (options.dry_run) return {.summary = describe(set) + plan.describe(backend)};
    std::cerr << describe(set) + plan.describe(backend);

    plan.memory.allocate(backend);
    Index edges = 0;
    write_output(output, [&](const std::filesystem::path& temporary) {
      NeighboursFile file(temporary, set, [&](Index nodes) { return wiring.degree(nodes); });
      find_neighbours(backend, set, view_of(graphs), plan.batching, lanes, file, options);
      edges = file.edges();
      file.close();
    });
    return {.summary = fmt::format("{}: {}\n", count_of(edges, "edge"), output.string())};
  });
}

}  // namespace edgestep
