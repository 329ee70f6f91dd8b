#include "edge_conv/jobs/clean_test.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <set>
#include <utility>

#include "base/fingerprint.h"

namespace edgestep {
namespace {

/// This bounds a model's file, and the share of unseen graphs that match one by chance.
constexpr std::size_t most_seen_graphs = 1 << 16;

std::uint32_t whole_checksum(const StoredGraphs& set, const Checksums& checksums, Index graph) {
  const Matrix<const float> features = set.tables().features.table();
  const std::array<Index, 2> of_nodes{checksums.fingerprint({&graph, 1}), set.nodes(graph)};
  return static_cast<std::uint32_t>(
      Fingerprint()
          .add(view_of(of_nodes))
          .add(View<const float>{features.row(graph), features.columns})
          .value());
}

/// A checksum of the file's size and of a piece from its middle. A folder is known by its last
/// file.
Index checksum_of_file(std::filesystem::path path) {
  std::error_code ignored;
  while (is_directory(path, ignored) && !is_empty(path, ignored))
    path = std::ranges::max(std::vector(std::filesystem::directory_iterator(path), {})).path();
  if (!is_regular_file(path, ignored)) return 0;
  const auto size = static_cast<Index>(file_size(path));
  std::vector<char> piece(1 << 16);
  std::ifstream(path, std::ios::binary).seekg(size / 2).read(piece.data(), std::ssize(piece));
  return Fingerprint().add(piece).add(std::vector{size}).value() >> 1;
}

/// The set's files, as SeenGraphs::files has them.
std::set<Index> files_of(const NetworkConfig& config, const StoredGraphs& set) {
  const Value settings = parse_yaml(model_settings_to_yaml(config), "");
  std::string keys;
  const auto add_from = [&](const Value& map, const char* key) {
    const Value* value = find_setting(map, {}, key);
    keys += value == nullptr ? "\n" : to_yaml(*value);
  };
  const auto add = [&](const char* key) { add_from(settings, key); };
  for (const char* key :
       {"data.features", "data.graph_features", "data.select_nodes", "data.max_nodes", "data.mask",
        "data.counts", "data.edges", "data.per_node"})
    add(key);
  // The nodes' labels or targets are among the values by which a graph is known.
  if (config.data.truth_level == Level::node) {
    for (const char* key : {"data.labels.dataset", "data.labels.columns", "data.targets"}) add(key);
    if (config.data.unnamed_output.labels.formula) add("data.labels.formula");
    const Value* outputs = find_setting(settings, {}, "data.outputs");
    for (const Value& output : outputs == nullptr ? std::vector<Value>() : outputs->items) {
      for (const char* key : {"labels.dataset", "labels.columns", "labels.formula", "targets"})
        add_from(output, key);
    }
  }
  const Index reading = Fingerprint().add(View<const char>{keys.data(), std::ssize(keys)}).value();
  std::set<Index> files;
  const std::filesystem::path* last = nullptr;
  for (Index graph = 0; graph < set.size(); ++graph) {
    const std::filesystem::path& file = set.origin(graph).file;
    if (std::exchange(last, &file) == &file) continue;
    if (const Index checksum = checksum_of_file(file)) files.insert(checksum << 32 | reading);
  }
  return files;
}

}  // namespace

void refuse_hidden_graphs(const NetworkConfig& config, const StoredGraphs& set) {
  const StoredModel& model = *config.first_model;
  if (!model.seen || !config.split.file.empty() || config.split.is_by_files()) return;
  const std::vector<Index>& known = model.seen->files;
  for (const Index file : files_of(config, set)) {
    const auto same =
        std::ranges::equal_range(known, file >> 32, {}, [](Index one) { return one >> 32; });
    if (same.empty() || std::ranges::count(same, file) > 0) continue;
    const bool of_nodes = config.data.truth_level == Level::node;
    refuse_seen_test(
        model, fmt::format("graphs of these files, which other {} now hide",
                           of_nodes ? "features, cuts, labels or targets" : "features or cuts"));
  }
}

void refuse_seen_test(const StoredModel& model, std::string_view how_many) {
  throw InputError(fmt::format(
      "{} was trained on {}, so the test would flatter it; set data.split to the split.npz of its "
      "run, test on other files, or give the test no share",
      model.file.string(), how_many));
}

std::vector<Index> find_seen_graphs(const StoredModel& model, const StoredGraphs& set,
                                    View<const Index> tested, const GraphScan& scan,
                                    Checksums& checksums) {
  if (tested.empty()) return {};
  if (!model.seen) {
    scan.context().warn(
        "{} does not record its training graphs; if this run reads the same files, set data.split "
        "to the split.npz of its run",
        model.file.string());
    return {};
  }
  scan.confirm("checking the test", tested, checksums);

  const std::vector<std::uint32_t>& known = model.seen->checksums;
  std::vector<Index> seen;
  std::copy_if(tested.begin(), tested.end(), std::back_inserter(seen), [&](Index graph) {
    return std::ranges::binary_search(known, whole_checksum(set, checksums, graph));
  });
  // A graph's values give 30 bits of its checksum.
  const double by_chance = 0x1p-30 * static_cast<double>(tested.size * std::ssize(known));
  if (model.seen->is_sample &&
      static_cast<double>(seen.size()) > by_chance + 6 * std::sqrt(by_chance))
    refuse_seen_test(model, "some of the test's graphs");
  return seen;
}

SeenGraphs seen_after(const NetworkConfig& config, const StoredGraphs& set, const Split& split,
                      const Checksums& checksums) {
  SeenGraphs seen =
      config.first_model ? config.first_model->seen.value_or(SeenGraphs()) : SeenGraphs();
  std::set<Index> files = config.training.epochs > 0 ? files_of(config, set) : std::set<Index>();
  files.insert(seen.files.begin(), seen.files.end());
  seen.files.assign(files.begin(), files.end());
  std::vector<std::uint32_t>& sums = seen.checksums;
  // The least checksums are a sample that does not depend on the graphs' order.
  const auto tidy = [&] {
    std::ranges::sort(sums);
    sums.erase(std::ranges::unique(sums).begin(), sums.end());
    seen.is_sample = seen.is_sample || sums.size() > most_seen_graphs;
    sums.resize(std::min(sums.size(), most_seen_graphs));
  };
  for (const std::vector<Index>* graphs : {&split.train, &split.validation}) {
    for (std::size_t i = 0; i < graphs->size() && config.training.epochs > 0; ++i) {
      sums.push_back(whole_checksum(set, checksums, (*graphs)[i]));
      if (sums.size() == 4 * most_seen_graphs) tidy();
    }
  }
  tidy();
  // A set may hold one graph twice. Its copy in the test stays there, so that the same split gives
  // the same test again.
  for (const Index graph : split.test) {
    const auto copy = std::ranges::equal_range(sums, whole_checksum(set, checksums, graph));
    sums.erase(copy.begin(), copy.end());
  }
  return seen;
}

}  // namespace edgestep
