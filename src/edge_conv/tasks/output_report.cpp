#include "edge_conv/tasks/output_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace edgestep {

OutputReports report_on(const Targets& targets, const TaskSettings& settings,
                        const PredictionTable& table) {
  OutputReports reports(targets.outputs.size());
  for (Index i = 0; i < targets.outputs.size(); ++i) {
    const OutputTargets own(targets, i);
    const auto report = own.output.has_classes()                  ? report_classes
                        : own.output.kind() == OutputKind::binary ? report_answers
                                                                  : report_numbers;
    if (own.is_known()) reports[i] = report(own, settings, table);
  }
  return reports;
}

std::size_t widest_name(const Output& output, std::string_view title) {
  std::size_t width = title.size();
  for (const std::string& name : output.columns) width = std::max(width, quote(name).size());
  return width;
}

std::string or_dash(const std::optional<double>& share) {
  return share ? fmt::format("{:.4f}", *share) : "-";
}

Json columns_json(const Output& output) {
  Json json;
  for (Index i = 0; i < output.width(); ++i)
    json[output.has_classes() ? "classes" : "targets"].push_back(column_json(output, i));
  if (output.level == Level::node) json["per_node"] = true;
  return json;
}

}  // namespace edgestep
