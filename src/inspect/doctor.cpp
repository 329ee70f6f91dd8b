#include <fmt/ranges.h>
#include <hwy/targets.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "backend/cuda_loader.h"
#include "backend/device.h"
#include "backend/nvml.h"
#include "backend/self_test/self_test.h"
#include "base/text.h"
#include "inspect/inspect.h"
#include "inspect/survey.h"
#include "run/report/metrics_json.h"
#include "runtime/context.h"
#include "runtime/limits.h"

namespace edgestep {
namespace {

std::vector<Trial> run_portable_trials() {
  struct PortableCode {
    PortableCode() { hwy::DisableTargets(HWY_EMU128 - 1); }  // A better target has a lower bit.
    ~PortableCode() { hwy::DisableTargets(0); }
  } const while_in_scope;
  return run_trials(*make_cpu_backend(), all_operations());
}

/// The device's bandwidth is taken to be that of `copy`.
Json time_operations(Backend& backend, Index nodes) {
  const auto rate = [](const Trial& trial) {
    return static_cast<double>(trial.bytes) / trial.seconds;
  };
  const std::vector<Trial> trials = run_trials(backend, all_operations(), nodes, true);
  const double bandwidth = rate(*std::find_if(
      trials.begin(), trials.end(), [](const Trial& trial) { return trial.operation == "copy"; }));
  Json times{{"gigabytes_per_second", bandwidth / 1e9}};
  for (const Trial& trial : trials) {
    times["operations"].push_back({{"name", trial.operation},
                                   {"microseconds", 1e6 * trial.seconds},
                                   {"share_of_bandwidth", rate(trial) / bandwidth}});
  }
  return times;
}

Json examine(const std::function<std::unique_ptr<Backend>()>& open,
             const std::vector<Trial>& expected, Index timed_nodes) {
  std::set<std::string> names;
  for (const Trial& trial : expected) names.insert(trial.operation);
  Json result{{"passed", false}, {"operations", names.size()}};
  try {
    const std::unique_ptr<Backend> backend = open();
    const auto wrong = find_disagreements(run_trials(*backend, all_operations()), expected);
    if (!wrong.empty()) result["wrong"] = wrong;
    result["passed"] = wrong.empty();
    if (timed_nodes > 0) result["times"] = time_operations(*backend, timed_nodes);
  } catch (const std::exception& error) {
    result["problem"] = error.what();
  }
  return result;
}

/// The bytes of a sum that all ranks complete in a second.
Json time_all_reduce(const Context& context, Backend& backend) {
  backend.join(context.ranks());
  const std::string address = backend.pci_address();
  const auto before = nvml::bytes_sent_by_nvlink(address);
  Workbench bench(backend, true);
  const View<float> values = bench.zeros<float>(Index{1} << 21);
  bench.run("all_reduce", [&] { backend.all_reduce(values); }, {values}, {});
  const double rate = static_cast<double>(values.bytes()) / bench.trials().front().seconds;
  Json result{{"all_reduce_gigabytes_per_second", rate / 1e9}};
  const auto after = nvml::bytes_sent_by_nvlink(address);
  if (before && after) result["nvlink_sent_bytes"] = *after - *before;
  return result;
}

Json examine_ranks(const Context& context, const std::vector<int>& gpus) {
  Ranks& ranks = context.ranks();
  ranks.wait_for_all();
  Json result{{"count", ranks.size()}, {"cpu", time_all_reduce(context, *make_cpu_backend())}};
  std::unique_ptr<Backend> gpu;
  if (!gpus.empty()) gpu = load_cuda_module().open(gpus[ranks.place().local_rank % gpus.size()]);
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  std::vector<std::size_t> cards;
  if (gpu) cards.push_back(std::hash<std::string>()(host.data() + gpu->pci_address()));
  cards = ranks.concatenate(cards);
  const bool all_differ = std::ssize(std::set(cards.begin(), cards.end())) == ranks.size();
  result["cuda"] = all_differ ? time_all_reduce(context, *gpu)
                              : Json("not measured, since a rank has no GPU of its own");
  return result;
}

std::string verdict(const Json& report, const std::vector<int>& gpus) {
  for (const auto& [device, result] : report["self_test"].items()) {
    if (result["passed"] == false) return device + " failed its self-test, so do not train on it";
  }
  if (!gpus.empty()) return fmt::format("the CPU and {} work", count_of(std::ssize(gpus), "GPU"));
  const Json& cuda = report["cuda"];
  const Json& problem = cuda.contains("problem") ? cuda["problem"] : cuda["gpus"][0]["problem"];
  return "the CPU works. No GPU can be used: " + problem.get<std::string>();
}

std::string on_one_line(const std::string& key, const Json& value) {
  if (value.is_null() || (value.is_array() && value.empty())) return value.is_null() ? "-" : "none";
  if (value.is_string()) return value;
  if (value.is_boolean()) return value ? "yes" : "no";
  if (key.ends_with("_bytes")) return format_bytes(value);
  if (value.is_number()) return fmt::format("{:.6g}", value.get<double>());
  std::vector<std::string> parts;
  for (const auto& [name, item] : value.items()) {
    parts.push_back((value.is_object() ? name + ' ' : "") + on_one_line(name, item));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// An indented outline, in which a list's small records take a line each.
std::string outline(const Json& section, const std::string& indent = "") {
  std::string text;
  for (const auto& [key, value] : section.items()) {
    const bool nested =
        value.is_object() || (value.is_array() && !value.empty() && value[0].is_object());
    const std::string start = fmt::format("{}{}", indent, section.is_array() ? "-" : key + ':');
    text += nested && !(section.is_array() && value.size() <= 3)
                ? fmt::format("{}\n{}", start, outline(value, indent + "  "))
                : fmt::format("{} {}\n", start, on_one_line(key, value));
  }
  return text;
}

}  // namespace

Diagnosis diagnose(const Context& context, Index timed_nodes) {
  constexpr Index most_nodes = Index{1} << 24;
  if (timed_nodes != 0 && (timed_nodes < self_test_nodes || timed_nodes > most_nodes)) {
    throw InputError(fmt::format("--time takes from {} to {} nodes", self_test_nodes, most_nodes));
  }
  std::vector<int> gpus;
  Json report{{"format_version", 1},
              {"edgestep_version", EDGESTEP_VERSION},
              {"cpu", survey_cpu()},
              {"cuda", survey_gpus(gpus)},
              {"libraries", survey_libraries()}};
  context.with_threads(usable_cores()).execute([&] {
    const std::vector<Trial> expected = run_portable_trials();
    report["self_test"]["cpu"] = examine(make_cpu_backend, expected, timed_nodes);
    for (const int gpu : gpus) {
      report["self_test"][fmt::format("cuda:{}", gpu)] =
          examine([&] { return load_cuda_module().open(gpu); }, expected, timed_nodes);
    }
    if (context.ranks().size() > 1) report["ranks"] = examine_ranks(context, gpus);
  });
  const Json& results = report["self_test"];
  const bool passed = std::all_of(results.begin(), results.end(),
                                  [](const Json& result) { return result["passed"] == true; });
  const std::string conclusion = verdict(report, gpus);
  report["verdict"] = conclusion;
  return {passed, outline(report), format_json(report)};
}

}  // namespace edgestep
