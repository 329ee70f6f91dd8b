#include "edge_conv/files/predictions_file.h"

#include <fmt/ranges.h>

#include "base/text.h"
#include "edge_conv/tasks/label_column.h"
#include "formats/output_file.h"
#include "formats/text/csv.h"

namespace edgestep {
namespace {

constexpr Index predictions_version = 1;

void write_csv(const std::filesystem::path& file, const StoredGraphs& set, const Task& task,
               const PredictionTable& table) {
  TextWriter writer(file);
  writer.write(fmt::format("file,index,{}\n", task.csv_header()));
  for (Index row = 0; row < table.graphs.size; ++row) {
    const StoredGraphs::Origin origin = set.origin(table.graphs[row]);
    writer.write(fmt::format("{},{},{}\n", csv_field(origin.file.native()), origin.index,
                             task.csv_row(table.graphs[row], table[row])));
  }
  writer.close();
}

void write_origins(Hdf5Writer& writer, const StoredGraphs& set, View<const Index> graphs) {
  write_label_column(writer, "file", graphs.size, false,
                     [&](Index row) { return set.origin(graphs[row]).file.c_str(); });
  std::vector<Index> indices(graphs.size);
  for (Index row = 0; row < graphs.size; ++row) indices[row] = set.origin(graphs[row]).index;
  writer.write("index", indices);
}

}  // namespace

bool has_csv_extension(const std::filesystem::path& file) {
  return lower_case(file.extension().string()) == ".csv";
}

PredictionsFile::PredictionsFile(std::filesystem::path file) : file_(std::move(file)) {
  if (!has_csv_extension(file_)) hdf5_.emplace(file_, "edgestep predictions", predictions_version);
}

void PredictionsFile::expect_embeddings(const StoredGraphs& set, const WantedEmbeddings& wanted,
                                        Index graph_width, Index node_width) {
  if (wanted.graphs)
    graph_embeddings_ = &hdf5_.value().create<float>("graph_embeddings", {set.size(), graph_width});
  if (!wanted.nodes) return;
  node_embeddings_ =
      &hdf5_.value().create<float>("node_embeddings", {set.node_count(), node_width});
  std::vector<Index> offsets{0};
  for (Index graph = 0; graph < set.size(); ++graph)
    offsets.push_back(offsets.back() + set.nodes(graph));
  hdf5_.value().write("node_offsets", offsets);
}

void PredictionsFile::add_embeddings(Matrix<const float> graphs, Matrix<const float> nodes) {
  if (graph_embeddings_ != nullptr) graph_embeddings_->append(graphs.data, graphs.rows);
  if (node_embeddings_ != nullptr) node_embeddings_->append(nodes.data, nodes.rows);
}

void PredictionsFile::finish(const StoredGraphs& set, const Task& task,
                             const PredictionTable& table) {
  if (!hdf5_) return write_csv(file_, set, task, table);
  task.write_columns(*hdf5_, table);
  write_origins(*hdf5_, set, table.graphs);
  hdf5_->close();
}

}  // namespace edgestep
