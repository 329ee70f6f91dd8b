#include "run/report/profile.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "formats/output_file.h"

namespace edgestep {
namespace {

/// A GPU's waiting is always told, and the CPU's only if it matters. Its share leaves out the time
/// before the first batch, when the device starts and the files are opened.
std::string describe_waiting(const RunTimes& times) {
  const auto waiting =
      std::ranges::find(times.stages, name_of(Stage::starved), &RunTimes::OfStage::name);
  if (waiting == times.stages.end()) return "";
  const double share = waiting->seconds / (times.seconds - waiting->first_start);
  const bool matters = share > 0.1 && (times.on_gpu || waiting->seconds >= 0.5);
  if (!matters && !times.on_gpu) return "";
  return fmt::format("the device waited for data for {:.0f}% of the time ({:.1f} s){}\n",
                     100 * share, waiting->seconds, matters ? "; " + times.feeding_advice : "");
}

}  // namespace

std::string RunTimes::to_text() const {
  std::string text = fmt::format("{:<22}{:<8}{:>10}{:>7}\n", "stage", "device", "seconds", "share");
  for (const OfStage& stage : stages) {
    text += fmt::format("{:<22}{:<8}{:>10.2f}{:>6.0f}%\n", stage.name, stage.device, stage.seconds,
                        100 * stage.seconds / seconds);
  }
  text += fmt::format("{:<30}{:>10.2f}\n", "the whole run", seconds);
  if (ranks > 1) {
    text += fmt::format("within those, collectives of {} ranks: {} in {}\n", ranks,
                        format_bytes(traffic.bytes), format_seconds(traffic.seconds));
  }
  text += describe_waiting(*this);
  if (!on_gpu) return text;
  return text + (gpu_utilisation ? fmt::format("GPU utilisation: {:.0f}%\n", 100 * *gpu_utilisation)
                                 : "GPU utilisation: unknown, since NVML did not answer\n");
}

double Profile::advance() {
  const double now = clock_.seconds();
  int open = 0;
  for (const Total& total : totals_) open += total.open;
  for (Total& total : totals_)
    total.seconds += (now - last_change_) * total.open / std::max(1, open);
  return last_change_ = now;
}

void Profile::keep(const Range& range) {
  Total& total = total_of(range.stage);
  if (!std::exchange(total.seen, true)) total.first_start = range.start;
  if (tracing_ && ranges_.size() < most_ranges) ranges_.push_back(range);
}

double Profile::begin_stage(Stage stage) {
  const std::scoped_lock lock(mutex_);
  const double now = advance();
  ++total_of(stage).open;
  return now;
}

void Profile::end_stage(Stage stage, double start) noexcept {
  const std::scoped_lock lock(mutex_);
  keep({start, advance() - start, stage, tracing_ ? gettid() : 0});
  --total_of(stage).open;
}

void Profile::add_from_device(Stage stage, double seconds_ago, double seconds) {
  const std::scoped_lock lock(mutex_);
  total_of(stage).seconds += seconds;
  keep({clock_.seconds() - seconds_ago, seconds, stage, device_track});
}

bool Profile::has_work() const {
  const std::scoped_lock lock(mutex_);
  return std::any_of(totals_.begin() + 1, totals_.end(), [](Total total) { return total.seen; });
}

RunTimes Profile::times(const std::string& device) const {
  const std::scoped_lock lock(mutex_);
  RunTimes result{.seconds = clock_.seconds(), .on_gpu = device != "cpu"};
  for (std::size_t i = 0; i < totals_.size(); ++i) {
    const auto stage = static_cast<Stage>(i);
    if (!totals_[i].seen) continue;
    result.stages.push_back({name_of(stage), is_on_host(stage) ? "cpu" : device, totals_[i].seconds,
                             totals_[i].first_start});
  }
  return result;
}

void Profile::write_trace(const Context& context, const std::filesystem::path& file,
                          const std::string& device) const {
  const std::scoped_lock lock(mutex_);
  write_output(file, [&](const std::filesystem::path& temporary) {
    TextWriter writer(temporary);
    writer.write(fmt::format(
        R"({{"traceEvents": [{{"ph": "M", "name": "thread_name", "pid": 1, "tid": {}, "args": {{"name": "{}"}}}})",
        device_track, device));
    for (const Range& range : ranges_) {
      writer.write(",\n");
      writer.write(fmt::format(
          R"({{"ph": "X", "name": "{}", "pid": 1, "tid": {}, "ts": {:.3f}, "dur": {:.3f}}})",
          name_of(range.stage), range.track, 1e6 * range.start, 1e6 * range.seconds));
    }
    writer.write("]}\n");
    writer.close();
  });
  context.note(
      "trace: {}{}", file.string(),
      ranges_.size() < most_ranges ? "" : ", of the first " + count_of(most_ranges, "stage"));
}

}  // namespace edgestep
