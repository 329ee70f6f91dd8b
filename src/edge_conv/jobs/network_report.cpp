#include "edge_conv/jobs/network_report.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "base/text.h"

namespace edgestep {
namespace {

void add_record(Json& json, const TrainingRecord& record, Json history) {
  json["graphs"] = record.set_sizes;
  json["best_epoch"] = record.kept_epoch;
  json["history"] = std::move(history);
}

/// A named output's own figures in each validation. The training's loss is not told apart.
Json validation_json(const std::vector<Epoch>& history, Index output, const std::string& score) {
  Json list = Json::array();
  for (const Epoch& epoch : history) {
    if (!epoch.validation) continue;
    const Epoch::Validation::Part& own = epoch.validation->parts[output];
    list.push_back({{"epoch", epoch.number},
                    {"validation_loss", own.loss},
                    {"validation_" + score, own.score}});
  }
  return list;
}

}  // namespace

void TrainingRecord::transfer_history(Archive& archive, const std::string& name,
                                      const Outputs& outputs) {
  transfer(archive, name, history, outputs.are_named() ? outputs.list.size() : 0);
}

void NetworkReport::transfer_folds(Archive& archive) {
  for (Index number = 0; TrainingRecord & fold : folds) {
    const std::string group = fmt::format("folds/{}/", number++);
    fold.transfer_history(archive, group + "history", outputs);
    archive.transfer_number(group + "best_epoch", fold.kept_epoch);
    fold.test_scores.resize(outputs.size());
    for (Index i = 0; i < outputs.size(); ++i) {
      archive.transfer_number(group + outputs.list[i].prefixed("test_" + score_names[i]),
                              fold.test_scores[i]);
    }
  }
}

const OutputReport* NetworkReport::test_of(Index output) const {
  if (tests.empty()) return nullptr;
  const std::optional<OutputReport>& test = tests[output];
  return test ? &*test : nullptr;
}

std::map<std::string, double> NetworkReport::metrics_of(Index output) const {
  std::map<std::string, double> figures;
  const OutputReport* test = test_of(output);
  if (test == nullptr) return figures;
  for (const auto& [name, value] : test->headlines) figures["test_" + name] = value;
  if (folds.empty()) return figures;

  const auto count = static_cast<double>(folds.size());
  double mean = 0;
  double variance = 0;
  for (const TrainingRecord& fold : folds) mean += fold.test_scores[output] / count;
  for (const TrainingRecord& fold : folds)
    variance += std::pow(fold.test_scores[output] - mean, 2) / count;
  figures["fold_" + score_names[output]] = mean;
  figures["fold_deviation"] = std::sqrt(variance);
  return figures;
}

std::map<std::string, double> NetworkReport::metrics() const {
  std::map<std::string, double> figures;
  for (Index i = 0; i < outputs.size(); ++i) {
    for (const auto& [name, value] : metrics_of(i)) figures[path_of(outputs.list[i], name)] = value;
  }
  return figures;
}

void NetworkReport::add_output(Json& section, Index output) const {
  const std::string& score = score_names[output];
  const auto history_of = [&](const TrainingRecord& record) {
    return outputs.are_named() ? validation_json(record.history, output, score)
                               : history_json(record.history, score);
  };
  for (const auto& [name, value] : metrics_of(output)) section[name] = value;
  section.update(columns_json(outputs.list[output]));
  if (const OutputReport* test = test_of(output)) section.update(test->details);
  if (const auto& baseline = baselines[output]) section["baseline"] = baseline->to_json();
  add_record(section, saved, history_of(saved));
  for (const TrainingRecord& fold : folds) {
    Json& entry = section["folds"].emplace_back(Json::object());
    if (!fold.test_scores.empty()) entry["test_" + score] = fold.test_scores[output];
    add_record(entry, fold, history_of(fold));
  }
}

std::string NetworkReport::to_json(const RunTimes& times) const {
  Json json = start_metrics_json(device, {});
  for (Index i = 0; i < outputs.size(); ++i) add_output(section_of(json, outputs.list[i]), i);
  if (outputs.are_named()) {
    add_record(json, saved, history_json(saved.history));
    for (const TrainingRecord& fold : folds)
      add_record(json["folds"].emplace_back(Json::object()), fold, history_json(fold.history));
  }
  if (cut_graphs > 0) json["cut_graphs"] = cut_graphs;
  if (seen_test_graphs > 0) json["seen_test_graphs"] = seen_test_graphs;
  json["time"] = times_json(times);
  return format_json(json);
}

std::string NetworkReport::to_text() const {
  std::string text;
  for (Index i = 0; i < outputs.size(); ++i) {
    const std::string& score = score_names[i];
    const OutputReport* test = test_of(i);
    text += heading_of(outputs.list[i]);
    if (test == nullptr) {
      const bool has_test = !folds.empty() || !saved.test_scores.empty();
      text += fmt::format("{}, so no {} was measured\n",
                          has_test ? "the test set has no known target" : "there is no test set",
                          score);
    } else if (folds.empty()) {
      text += "test " + test->text;
    } else {
      const std::map<std::string, double> own = metrics_of(i);
      text += fmt::format("{} {:.4f} ± {:.4f} over {}\ntheir test sets together: {}", score,
                          own.at("fold_" + score), own.at("fold_deviation"),
                          count_of(std::ssize(folds), "fold"), test->text);
    }
    if (const auto& baseline = baselines[i]) text += baseline->to_text();
  }
  return text;
}

std::string NetworkReport::figures() const {
  Json json = Json::object();
  for (Index i = 0; i < outputs.size(); ++i) {
    if (const OutputReport* test = test_of(i)) section_of(json, outputs.list[i]) = test->plots;
  }
  return format_json(json, -1);
}

}  // namespace edgestep
