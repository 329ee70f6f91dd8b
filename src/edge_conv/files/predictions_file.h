// Predictions, as HDF5 or CSV. docs/files.md gives the layouts.
#pragma once

#include "data/graph_sets/stored/stored_graphs.h"
#include "edge_conv/tasks/task.h"
#include "edgestep/train.h"
#include "formats/hdf5/hdf5_writer.h"

namespace edgestep {

/// Embeddings can be larger than memory, so they are written as they come, before the table.
class PredictionsFile {
 public:
  /// CSV if `file` ends in .csv, which has no embeddings, and otherwise HDF5.
  explicit PredictionsFile(std::filesystem::path file);

  /// Of all the set's graphs.
  void expect_embeddings(const StoredGraphs& set, const WantedEmbeddings& wanted, Index graph_width,
                         Index node_width);
  /// The rows have no gaps.
  void add_embeddings(Matrix<const float> graphs, Matrix<const float> nodes);
  void finish(const StoredGraphs& set, const Task& task, const PredictionTable& table);

 private:
  std::filesystem::path file_;
  std::optional<Hdf5Writer> hdf5_;
  Hdf5Writer::Appender* graph_embeddings_ = nullptr;
  Hdf5Writer::Appender* node_embeddings_ = nullptr;
};

bool has_csv_extension(const std::filesystem::path& file);

}  // namespace edgestep
