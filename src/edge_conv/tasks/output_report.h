// How good some predictions are, in the forms that a run and `predict` report.
#pragma once

#include "edge_conv/tasks/targets.h"
#include "run/report/metrics_json.h"

namespace edgestep {

struct OutputReport {
  std::map<std::string, double> headlines;  ///< the few figures that sum the predictions up
  std::string text;
  Json details = Json::object();  ///< the other figures, for metrics.json
  Json plots = Json::object();    ///< what only report.html shows
};

// Each of these measures the predictions that have a target, and returns nothing if none has.

/// The accuracy and the AUC, a table with a row for each class, and their ROC curves.
std::optional<OutputReport> report_classes(const OutputTargets& targets,
                                           const TaskSettings& settings,
                                           const PredictionTable& table);
/// Each target's errors, with a plot of its predictions against its true values. A direction also
/// has the angles by which it was missed.
std::optional<OutputReport> report_numbers(const OutputTargets& targets,
                                           const TaskSettings& settings,
                                           const PredictionTable& table);
/// The accuracy, the AUC and the average precision of each yes-or-no target, and their ROC curves.
std::optional<OutputReport> report_answers(const OutputTargets& targets,
                                           const TaskSettings& settings,
                                           const PredictionTable& table);

/// For each output, its report if it could be measured.
using OutputReports = std::vector<std::optional<OutputReport>>;
OutputReports report_on(const Targets& targets, const TaskSettings& settings,
                        const PredictionTable& table);

/// Where an output's keys lie in metrics.json: at the top, or else in outputs.NAME.
inline Json& section_of(Json& json, const Output& output) {
  return output.name.empty() ? json : json["outputs"][output.name];
}
/// The path of one of those keys, which also names that figure in a job's Result.
inline std::string path_of(const Output& output, const std::string& key) {
  return output.name.empty() ? key : "outputs." + output.name + '.' + key;
}
/// What stands before an output's figures in the log.
inline std::string heading_of(const Output& output) {
  return output.name.empty() ? "" : output.name + ": ";
}

/// The width of a table's column of an output's quoted classes or targets, under this title.
std::size_t widest_name(const Output& output, std::string_view title);
/// A share for a table, which is a dash if it is not defined.
std::string or_dash(const std::optional<double>& share);

/// A column's name, which is a number if it is a class and the labels were numbers.
inline Json column_json(const Output& output, Index i) {
  return output.are_numbers ? Json(std::stoll(output.columns[i])) : Json(output.columns[i]);
}

/// An output's classes or targets, and their level, for metrics.json.
Json columns_json(const Output& output);

}  // namespace edgestep
