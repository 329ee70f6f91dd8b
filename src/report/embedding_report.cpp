#include "report/embedding_report.h"

#include <fmt/ranges.h>

#include "report/metrics_json.h"

namespace edgestep {

std::map<std::string, double> EmbeddingReport::metrics() const {
  std::map<std::string, double> figures;
  const auto add = [&](const std::string& name, const Ranking& ranking) {
    figures[name + "_auc"] = ranking.auc;
    figures[name + "_average_precision"] = ranking.average_precision;
  };
  if (links) {
    add("link", links->model);
    add("adamic_adar", links->adamic_adar);
    add("degree_product", links->degree_product);
  }
  if (probe) {
    figures["probe_accuracy"] = probe->accuracy;
    figures["probe_deviation"] = probe->deviation;
    figures["majority_accuracy"] = probe->majority;
  }
  return figures;
}

std::string EmbeddingReport::to_json(const RunTimes& times) const {
  Json json = start_metrics_json(device, metrics());
  json["graph"] = graph;
  json["attention"] = attention;
  json["history"] = history_json(history);
  if (!holdout_history.empty()) json["holdout_history"] = history_json(holdout_history);
  json["time"] = times_json(times);
  return format_json(json);
}

std::string EmbeddingReport::to_text() const {
  std::string text = fmt::format("attention by hop: {:.3f}\n", fmt::join(attention, " "));
  const auto add = [&](std::string_view name, const Ranking& ranking) {
    text += fmt::format("{:<22}AUC {:.4f}   average precision {:.4f}\n", name, ranking.auc,
                        ranking.average_precision);
  };
  if (links) {
    add("link prediction:", links->model);
    add("  by Adamic-Adar:", links->adamic_adar);
    add("  by degree product:", links->degree_product);
  }
  if (probe) {
    text += fmt::format("{:<22}accuracy {:.4f} ± {:.4f} over the folds; largest class {:.4f}\n",
                        "node classification:", probe->accuracy, probe->deviation, probe->majority);
  }
  return text;
}

}  // namespace edgestep
