// The parts of metrics.json that both models share.
#pragma once

#include <nlohmann/json.hpp>

#include <map>

#include "run/report/profile.h"
#include "run/training/epoch.h"

namespace edgestep {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

inline Json start_metrics_json(const std::string& device,
                               const std::map<std::string, double>& figures) {
  constexpr int version = 1;
  Json json{{"format_version", version},
            {"edgestep_version", EDGESTEP_VERSION},
            {"status", "finished"},
            {"device", device}};
  for (const auto& [name, value] : figures) json[name] = value;
  return json;
}

inline Json history_json(const std::vector<Epoch>& history, const std::string& score_name = "") {
  Json list = Json::array();
  for (const Epoch& epoch : history) {
    list.push_back({{"epoch", epoch.number}, {"loss", epoch.loss}, {"seconds", epoch.seconds}});
    if (!epoch.validation) continue;
    list.back()["validation_loss"] = epoch.validation->loss;
    if (!score_name.empty()) list.back()["validation_" + score_name] = epoch.validation->score;
  }
  return list;
}

inline Json times_json(const RunTimes& times) {
  Json json{{"seconds", times.seconds}};
  if (times.ranks > 1) {
    json["ranks"] = times.ranks;
    json["collective_bytes"] = times.traffic.bytes;
    json["collective_seconds"] = times.traffic.seconds;
  }
  if (times.gpu_utilisation) json["gpu_utilisation"] = *times.gpu_utilisation;
  for (const RunTimes::OfStage& stage : times.stages) {
    json["stages"].push_back(
        {{"stage", stage.name}, {"device", stage.device}, {"seconds", stage.seconds}});
  }
  return json;
}

/// Describes a ROC curve for report.html.
inline Json curve_json(const std::string& name, double auc, const std::vector<float>& points) {
  return {{"name", name}, {"auc", auc}, {"points", points}};
}

/// Users' labels need not be UTF-8, as JSON must.
inline std::string format_json(const Json& json, int indent = 2) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace edgestep
