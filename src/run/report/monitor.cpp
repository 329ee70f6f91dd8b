#include "run/report/monitor.h"

#include <fmt/format.h>

#include <ctime>

#include "formats/output_file.h"
#include "report_page.h"
#include "run/report/metrics_json.h"
#include "runtime/context.h"

namespace edgestep {
namespace {

/// The record and each of its named outputs, under the start of their tags.
std::vector<std::pair<std::string, Json>> sections_of(const Json& record) {
  std::vector<std::pair<std::string, Json>> sections{{"", record}};
  const Json outputs = record.value("outputs", Json::object());
  for (const auto& [name, section] : outputs.items()) sections.emplace_back(name + '/', section);
  return sections;
}

/// Each training's history, under the start of its tags.
std::vector<std::pair<std::string, Json>> histories_of(const Json& record) {
  std::vector<std::pair<std::string, Json>> histories{
      {"holdout/", record.value("holdout_history", Json())}};
  for (const auto& [start, section] : sections_of(record)) {
    for (int number = 0; const Json& fold : section.value("folds", Json()))
      histories.emplace_back(fmt::format("fold_{}/{}", ++number, start), fold["history"]);
    histories.emplace_back(start, section["history"]);
  }
  return histories;
}

/// With no "<" in it, users' text cannot end the element that holds it.
std::string make_page(const Json& data) {
  constexpr std::string_view marker = "{{DATA}}";
  std::string json;
  for (const char c : format_json(data, -1)) c == '<' ? json += "\\u003c" : json += c;
  std::string page(report_page);
  return page.replace(page.find(marker), marker.size(), json);
}

}  // namespace

Monitor::Monitor(const Context& context, const RunFolder& folder, std::string settings,
                 MemoryUse memory)
    : context_(context),
      folder_(folder),
      settings_(std::move(settings)),
      memory_(std::move(memory)),
      time_(static_cast<double>(std::time(nullptr))) {}

void Monitor::show(const char* status, const std::string& figures) {
  Json record = Json::parse(record_);
  record["status"] = status;
  const std::filesystem::path page = folder_[RunFile::report];
  write_text(
      page,
      make_page({{"name", folder_.in_the_end(RunFile::report).parent_path().filename().string()},
                 {"record", record},
                 {"figures", Json::parse(figures)},
                 {"settings", settings_},
                 {"memory", memory_}}));

  if (!events_) events_.emplace(folder_.events());
  for (const auto& [start, history] : histories_of(record)) {
    for (std::size_t& i = epochs_logged_[start]; i < history.size(); ++i) {
      time_ = std::min(time_ + history[i].value("seconds", 0.0),
                       static_cast<double>(std::time(nullptr) + 1));
      for (const auto& [name, value] : history[i].items()) {
        if (name != "epoch") events_->add_scalar(start + name, history[i]["epoch"], value, time_);
      }
    }
  }
  for (const auto& [start, section] : sections_of(record)) {
    for (const auto& [name, value] : section.items()) {
      if (!value.is_number_float() || record["status"] != "finished") continue;
      events_->add_scalar(fmt::format("result/{}{}", start, name), std::ssize(record["history"]),
                          value, time_);
    }
  }
  events_->flush();
}

void Monitor::try_to_show(const char* status) {
  try {
    show(status, "{}");
  } catch (const std::exception& error) {
    context_.warn("{}; training goes on without refreshing the report", error.what());
    interval_ = INFINITY;
  }
}

void Monitor::update(const std::function<std::string()>& record) {
  if (since_shown_.seconds() < interval_) return;
  since_shown_ = {};
  record_ = record();
  try_to_show("running");
  interval_ = std::max(interval_, 100 * since_shown_.seconds());
}

void Monitor::withdraw_earlier() const {
  if (record_.empty()) remove(folder_[RunFile::report]);
}

void Monitor::show_end(const char* status) {
  if (!record_.empty()) try_to_show(status);
}

void Monitor::finish(const std::string& record, const std::string& figures) {
  record_ = record;
  show("finished", figures);
}

}  // namespace edgestep
