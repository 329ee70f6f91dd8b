#include "edge_conv/tasks/prediction_columns.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "data/graph_sets/stored/labels.h"
#include "edge_conv/tasks/classification.h"
#include "edge_conv/tasks/classification_metrics.h"

namespace edgestep {
namespace {

using LabelAppender = std::function<void(const std::vector<const char*>&)>;

/// Labels are written as they came: as integers, or as text.
LabelAppender create_labels(Hdf5Writer& writer, const std::string& name, Index rows,
                            bool as_numbers) {
  Hdf5Writer::Appender& dataset =
      as_numbers ? writer.create<Index>(name, {rows}) : writer.create<const char*>(name, {rows});
  return [&dataset, as_numbers](const std::vector<const char*>& texts) {
    if (!as_numbers)
      return dataset.append(static_cast<const void*>(texts.data()), std::ssize(texts));
    std::vector<Index> numbers(texts.size());
    std::ranges::transform(texts, numbers.begin(),
                           [](const char* text) { return parse_number<Index>(text).value(); });
    dataset.append(numbers.data(), std::ssize(numbers));
  };
}

const std::string& likeliest_label(const OutputTargets& targets, const Sample& sample) {
  return targets.output.columns[likeliest(sample.values)];
}

const std::string& true_label(const OutputTargets& targets, const Sample& sample) {
  return class_of(sample) >= 0 ? targets.output.columns[class_of(sample)]
                               : (*targets.labels)[place_of_label(sample, targets.output.level)];
}

bool are_true_labels_numbers(const OutputTargets& targets, View<const Index> graphs) {
  const bool is_of_nodes = targets.output.level == Level::node;
  std::vector<Index> of_nodes(is_of_nodes ? targets.labels->size() : 0);
  std::iota(of_nodes.begin(), of_nodes.end(), 0);
  return targets.output.are_numbers &&
         targets.labels->are_numbers(is_of_nodes ? view_of(of_nodes) : graphs);
}

bool gives_probabilities(const Output& output) {
  return output.has_classes() || output.kind() == OutputKind::binary;
}

/// Creates one output's datasets, and adds what fills each to a list.
class OutputDatasets {
 public:
  OutputDatasets(Hdf5Writer& writer, const OutputTargets& targets, View<const Index> graphs,
                 std::vector<DatasetAppender>& appenders)
      : writer_(writer),
        targets_(targets),
        graphs_(graphs),
        rows_(targets.all.rows_of(graphs)),
        appenders_(appenders) {}

  void create() {
    const Output& output = targets_.output;
    const Index width = output.width();
    write_column_names(writer_, output);
    add_floats(gives_probabilities(output) ? "probabilities" : "outputs", {rows_, width},
               [width](const Sample& sample) { return sample.values.part(0, width); });
    if (output.loss->has_kappa) {
      add_floats("kappa", {rows_},
                 [width](const Sample& sample) { return sample.values.part(width, 1); });
    }
    if (output.has_classes()) add_labels("predictions", output.are_numbers, likeliest_label);
    if (targets_.labels != nullptr) {
      add_labels("labels", are_true_labels_numbers(targets_, graphs_), true_label);
    } else if (targets_.is_known()) {
      add_floats("targets", {rows_, width}, [](const Sample& sample) { return sample.target; });
    }
  }

 private:
  template <class ValuesOf>
  void add_floats(const char* name, const std::vector<Index>& shape, const ValuesOf& values_of) {
    Hdf5Writer::Appender& dataset = writer_.create<float>(targets_.output.prefixed(name), shape);
    appenders_.emplace_back([&dataset, values_of, own = targets_](const PredictionTable& table) {
      std::vector<float> values;
      own.for_each_sample(table, [&](const Sample& sample) {
        std::ranges::copy(values_of(sample), std::back_inserter(values));
      });
      dataset.append(values.data(), table.rows.rows);
    });
  }

  void add_labels(const char* name, bool as_numbers, decltype(&true_label) label_of) {
    const LabelAppender append =
        create_labels(writer_, targets_.output.prefixed(name), rows_, as_numbers);
    appenders_.emplace_back([append, label_of, own = targets_](const PredictionTable& table) {
      std::vector<const char*> labels;
      own.for_each_sample(
          table, [&](const Sample& sample) { labels.push_back(label_of(own, sample).c_str()); });
      append(labels);
    });
  }

  Hdf5Writer& writer_;
  OutputTargets targets_;
  View<const Index> graphs_;
  Index rows_;
  std::vector<DatasetAppender>& appenders_;
};

void add_table_columns(const OutputTargets& targets, View<const Index> graphs,
                       std::vector<TableColumn>& columns) {
  const Output& output = targets.output;
  const auto add_labels = [&](const char* part, bool are_numbers) {
    const std::string name = output.prefixed(part);
    columns.push_back(are_numbers ? TableColumn::of_integers(name) : TableColumn::of_text(name));
  };
  const auto add_floats = [&](const char* part) {
    for (const std::string& name : output.columns)
      columns.push_back(TableColumn::of_floats(output.prefixed(part + name)));
  };
  if (output.has_classes()) add_labels("prediction", output.are_numbers);
  if (targets.labels != nullptr) add_labels("label", are_true_labels_numbers(targets, graphs));
  add_floats(gives_probabilities(output) ? "probability_" : "prediction_");
  if (output.loss->has_kappa) columns.push_back(TableColumn::of_floats(output.prefixed("kappa")));
  if (!output.has_classes() && targets.is_known()) add_floats("target_");
}

}  // namespace

DatasetAppender create_prediction_datasets(Hdf5Writer& writer, const Targets& targets,
                                           View<const Index> graphs) {
  std::vector<DatasetAppender> appenders;
  for (Index i = 0; i < targets.outputs.size(); ++i)
    OutputDatasets(writer, {targets, i}, graphs, appenders).create();
  return [appenders](const PredictionTable& table) {
    for (const DatasetAppender& append : appenders) append(table);
  };
}

std::vector<TableColumn> prediction_columns(const Targets& targets, View<const Index> graphs) {
  std::vector<TableColumn> columns;
  for (Index i = 0; i < targets.outputs.size(); ++i)
    add_table_columns({targets, i}, graphs, columns);
  return columns;
}

void add_prediction_cells(const Targets& targets, const Sample& sample, TableWriter& table) {
  for (Index i = 0; i < targets.outputs.size(); ++i) {
    const OutputTargets own(targets, i);
    const Sample part = own.part_of(sample);
    if (own.output.has_classes()) table.add(likeliest_label(own, part));
    if (own.labels != nullptr) table.add(true_label(own, part));
    for (const float value : part.values) table.add(value);
    if (own.output.has_classes()) continue;
    for (const float value : part.target) table.add(value);
  }
}

void write_column_names(Hdf5Writer& writer, const Output& output) {
  std::vector<const char*> texts(output.columns.size());
  std::ranges::transform(output.columns, texts.begin(), &std::string::c_str);
  create_labels(writer, names_dataset(output), output.width(), output.are_numbers)(texts);
}

}  // namespace edgestep
