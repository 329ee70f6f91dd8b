// The columns that a network's outputs give a file of predictions, beside those that say where
// each row came from.
#pragma once

#include "edge_conv/tasks/targets.h"
#include "formats/hdf5/hdf5_writer.h"
#include "formats/tables/table_writer.h"

namespace edgestep {

/// Creates the datasets for these graphs' rows, and returns what adds some rows to them. The
/// targets must outlive that.
using DatasetAppender = std::function<void(const PredictionTable&)>;
DatasetAppender create_prediction_datasets(Hdf5Writer& writer, const Targets& targets,
                                           View<const Index> graphs);

std::vector<TableColumn> prediction_columns(const Targets& targets, View<const Index> graphs);
/// Adds a cell for each of those columns.
void add_prediction_cells(const Targets& targets, const Sample& sample, TableWriter& table);

/// Writes an output's classes or targets, as both a model's file and its predictions have them.
void write_column_names(Hdf5Writer& writer, const Output& output);
/// The dataset in which that leaves them.
inline std::string names_dataset(const Output& output) {
  return output.prefixed(output.has_classes() ? "classes" : "target_names");
}

}  // namespace edgestep
