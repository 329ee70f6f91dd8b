#include "embedding/evaluation/embedding_report.h"

#include <fmt/ranges.h>

#include "embedding/evaluation/map_sample.h"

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
  if (links && links->recall_at > 0) {
    figures["link_recall"] = links->recall.model;
    figures["popularity_recall"] = links->recall.popularity;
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
  if (links && links->recall_at > 0) json["recall_at"] = links->recall_at;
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
  if (links && links->recall_at > 0) {
    text += fmt::format("{:<22}{:.4f}; by popularity {:.4f}\n",
                        fmt::format("recall at {}:", links->recall_at), links->recall.model,
                        links->recall.popularity);
  }
  if (probe) {
    text += fmt::format("{:<22}accuracy {:.4f} ± {:.4f} over the folds; largest class {:.4f}\n",
                        "node classification:", probe->accuracy, probe->deviation, probe->majority);
  }
  return text;
}

std::string EmbeddingReport::figures(const NodeIds& ids, const Embeddings& embeddings,
                                     const NodeLabels* labels) const {
  Json json{{"map", sample_for_map(ids, embeddings, labels)}};
  if (links) {
    json["roc"] = {
        curve_json("edgestep", links->model.auc, links->model.curve),
        curve_json("Adamic-Adar", links->adamic_adar.auc, links->adamic_adar.curve),
        curve_json("degree product", links->degree_product.auc, links->degree_product.curve)};
  }
  return format_json(json, -1);
}

void EmbeddingReport::transfer_holdout(Archive& archive) {
  transfer(archive, "holdout/history", holdout_history);
  LinkMetrics& measured = links ? *links : links.emplace();
  for (const auto& [name, ranking] : {std::pair{"link", &measured.model},
                                      {"adamic_adar", &measured.adamic_adar},
                                      {"degree_product", &measured.degree_product}}) {
    archive.transfer_number(fmt::format("holdout/{}_auc", name), ranking->auc);
    archive.transfer_number(fmt::format("holdout/{}_average_precision", name),
                            ranking->average_precision);
    archive.transfer(fmt::format("holdout/{}_curve", name), ranking->curve);
  }
  archive.transfer_number("holdout/recall_at", measured.recall_at);
  archive.transfer_number("holdout/link_recall", measured.recall.model);
  archive.transfer_number("holdout/popularity_recall", measured.recall.popularity);
}

}  // namespace edgestep
