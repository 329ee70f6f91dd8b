#include "edge_conv/jobs/graph_set_job.h"

#include <fmt/format.h>

#include <bit>
#include <utility>

#include "base/text.h"
#include "formats/output_file.h"
#include "runtime/context.h"

namespace edgestep {
namespace {

/// The change that would feed the device faster.
std::string feeding_advice(const Context& context, const GraphSet& set,
                           const MicroBatchPlan& plan) {
  const int threads = context.threads();
  const GraphSet::Storage storage = set.storage();
  if (plan.is_short_of_cache || (threads > 1 && plan.batching.readers < threads))
    return "reading ahead is short of memory, so raise run.memory_limit or free some of the host's";
  if (storage.is_serial) {
    return "HDF5 decodes these datasets on one thread, so store them as plain arrays, contiguous "
           "or with gzip";
  }
  if (threads < context.own_cores())
    return fmt::format("raise run.threads, up to {}", context.own_cores());
  if (storage.chunk_nodes > 1)
    return "give the job more cores, or store the files without compression";
  return "give the job more cores, or put the files on a faster disk";
}

std::string describe_cuts(const StoredGraphs& set) {
  const GraphSetSource& data = set.resolved();
  std::string text;
  if (data.select) {
    text += fmt::format("\ncut: {} of {}, by data.select",
                        count_of(set.size() - set.selected().size, "graph"), set.size());
  }
  if (!data.cuts_nodes()) return text;
  Index nodes = 0;
  Index graphs = 0;
  for (const Index graph : set.selected()) {
    const Index lost = set.stored_nodes(graph) - set.nodes(graph);
    nodes += lost;
    graphs += lost > 0 ? 1 : 0;
  }
  const bool has_both = data.select_nodes && data.max_nodes.count > 0;
  return fmt::format("{}\ncut: {} of {}, by {}{}", text, count_of(nodes, "node"),
                     count_of(graphs, "graph"),
                     data.select_nodes ? "data.select_nodes" : "data.max_nodes",
                     has_both ? " and data.max_nodes" : "");
}

}  // namespace

void check_not_an_input(const NetworkConfig& config, const std::filesystem::path& output) {
  for (const auto& file : config.data.files) check_distinct(file, output);
  for (const FeatureSource& column : config.data.columns) check_distinct(column.file, output);
  check_distinct(config.split.file, output);
  check_distinct(config.weights.file, output);
}

Wiring wiring_of(const StoredGraphs& set) {
  return {set.resolved().k, set.coordinate_count(), set.resolved().with_self};
}

DataSummary summarise(const StoredGraphs& set, View<const Index> graphs, const Outputs& outputs) {
  const InputMapping& mapping = set.mapping();
  const Index node_bytes = mapping.node_bytes();
  Index bytes = 0;
  for (const Index graph : graphs)
    bytes += set.nodes(graph) * node_bytes + set.edges(graph) * Index{sizeof(Edge)};
  return {set.resolved(),
          outputs,
          mapping.feature_count,
          mapping.graph_feature_count,
          mapping.coordinate_count(),
          set.coordinate_columns(),
          bytes};
}

std::string describe(const StoredGraphs& set) {
  const Index k = set.resolved().k;
  Index smallest = set.nodes(set.selected()[0]);
  Index largest = 0;
  Index edges = 0;
  Index empty = 0;
  Index small = 0;
  for (const Index graph : set.selected()) {
    const Index nodes = set.nodes(graph);
    smallest = std::min(smallest, nodes);
    largest = std::max(largest, nodes);
    edges += set.edges(graph);
    empty += nodes == 0 ? 1 : 0;
    small += nodes > 0 && wiring_of(set).degree(nodes) < k ? 1 : 0;
  }
  std::string text =
      fmt::format("data: {}, {} ({} to {} each), {}", count_of(set.selected().size, "graph"),
                  count_of(set.node_count(), "node"), smallest, largest,
                  count_of(set.feature_count(), "feature"));
  if (const Index count = set.mapping().graph_feature_count; count > 0)
    text += fmt::format(", and {} of each graph", count);
  if (empty > 0) text += fmt::format("; {}", count_of(empty, "empty graph"));
  text += describe_cuts(set);
  if (k == 0)
    return fmt::format("{}\nedges: {} from the files\n", text, count_of(edges, "directed edge"));
  text += fmt::format("\nedges: {} in {}", count_of(k, "nearest neighbour"),
                      count_of(set.coordinate_count(), "coordinate"));
  if (set.resolved().with_self) text += ", self included";
  if (small > 0) text += fmt::format("; too few nodes for that in {}", count_of(small, "graph"));
  return text + '\n';
}

double estimate_seconds(const StoredGraphs& set, const EdgeConvSettings& model, double passes) {
  constexpr double products_per_second = 3e10;  // As in docs/reference/performance.md.
  const Wiring wiring = wiring_of(set);
  Index products_per_node = 0;
  Index inputs = set.feature_count();
  for (const EdgeNetwork& network : model.layers) {
    Index rows = 2;
    for (const Index width : network.widths) {
      products_per_node +=
          std::exchange(rows, std::max<Index>(4, wiring.k)) * std::exchange(inputs, width) * width;
    }
  }
  for (const Index width : model.node_widths)
    products_per_node += std::exchange(inputs, width) * width;
  const Index graphs = set.selected().size;
  const double search =
      wiring.estimate_seconds(set.node_count() / graphs) * static_cast<double>(graphs);
  return passes * (search + static_cast<double>(set.node_count()) *
                                static_cast<double>(products_per_node) / products_per_second);
}

MicroBatchPlan::MicroBatchPlan(const Context& context, Backend& backend, RunConfig& run,
                               const MicroBatchRequest& request) {
  MicroBatchRequest whole = request;
  whole.reserve = [&](MemoryPlan& plan, const MicroBatching& tried) {
    plan.count_on_host(request.set.resident_bytes());
    request.reserve(plan, tried);
  };
  const auto choose = [&] {
    batching = choose_micro_batching(backend, whole);
    whole.reserve(memory = {}, batching);
  };
  choose();
  if (const Index available = backend.available_bytes();
      !run.memory_limit && backend.footprint(memory) > available) {
    // A coarse figure is likelier to come out the same when the run is resumed.
    run.memory_limit = whole.memory_limit =
        std::max(Index{1} << 20, static_cast<Index>(std::bit_floor<std::size_t>(available)));
    context.note("{} has only {}, so run.memory_limit is {}", backend.name(),
                 format_bytes(available), format_bytes(*run.memory_limit));
    choose();
  }
  require_memory(memory, run, backend,
                 backend.is_host() ? "lower run.threads"
                                   : "lower run.memory_limit, for smaller micro-batches");
  recomputed_layers = std::max<Index>(0, request.layers - batching.kept_layers);
  is_short_of_cache = batching.cache_bytes < request.shuffle_cache_bytes;
  if (is_short_of_cache && request.set.storage().chunk_nodes > 1) {
    context.warn(
        "the files' compressed chunks need a cache of {}, but there is room for {}, so each is "
        "decoded many times an epoch; raise run.memory_limit, or store smaller chunks",
        format_bytes(request.shuffle_cache_bytes), format_bytes(batching.cache_bytes));
  }
}

void MicroBatchPlan::prepare_reading(const StoredGraphs& set, Machine& machine) const {
  set.cache().reserve(set.cache().capacity() + batching.cache_bytes);
  machine.advise_on_feeding(feeding_advice(machine.context(), set, *this));
}

std::string MicroBatchPlan::describe(const Backend& backend) const {
  const std::string nodes = count_of(batching.capacity.nodes, "node");
  std::string text =
      batching.whole_batches
          ? fmt::format("batches: whole, for batch norm, of up to {}\n", nodes)
          : fmt::format("micro-batches: up to {}, {} at once\n", nodes, batching.workers);
  if (recomputed_layers > 0) {
    text += fmt::format("activations: computed again in {}, for want of memory to keep them\n",
                        count_of(recomputed_layers, "layer"));
  }
  return text + edgestep::describe(memory, backend) + '\n';
}

}  // namespace edgestep
