#include "edge_conv/files/predictions_file.h"

#include <fmt/ranges.h>

#include "base/text.h"
#include "edge_conv/tasks/classification.h"
#include "edge_conv/tasks/label_column.h"
#include "formats/output_file.h"
#include "formats/text/csv.h"

namespace edgestep {
namespace {

constexpr Index predictions_version = 1;

View<const float> row_of(const PredictionTable& table, Index row) {
  return {table.probabilities.row(row), table.probabilities.columns};
}

const std::string& prediction_of(const PredictionTable& table, Index row) {
  return table.classes.names[likeliest(row_of(table, row))];
}

void write_csv(const std::filesystem::path& file, const PredictionTable& table) {
  TextWriter writer(file);
  writer.write(table.with_labels ? "file,index,prediction,label" : "file,index,prediction");
  for (const std::string& name : table.classes.names)
    writer.write(',' + csv_field("probability_" + name));
  writer.write("\n");
  for (Index row = 0; row < table.graphs.size; ++row) {
    const StoredGraphs::Origin origin = table.set.origin(table.graphs[row]);
    const std::string label =
        table.with_labels ? csv_field((*table.set.labels())[table.graphs[row]]) + ',' : "";
    writer.write(fmt::format("{},{},{},{}{}\n", csv_field(origin.file.native()), origin.index,
                             csv_field(prediction_of(table, row)), label,
                             fmt::join(row_of(table, row), ",")));
  }
  writer.close();
}

void write_hdf5(Hdf5Writer& writer, const PredictionTable& table) {
  const Index rows = table.graphs.size;
  const auto origin = [&](Index row) { return table.set.origin(table.graphs[row]); };
  write_classes(writer, table.classes);
  writer.create<float>("probabilities", {rows, table.classes.size()})
      .append(table.probabilities.data, rows);
  write_label_column(writer, "predictions", rows, table.classes.are_numbers,
                     [&](Index row) { return prediction_of(table, row).c_str(); });
  write_label_column(writer, "file", rows, false,
                     [&](Index row) { return origin(row).file.c_str(); });
  std::vector<Index> indices(rows);
  for (Index row = 0; row < rows; ++row) indices[row] = origin(row).index;
  writer.write("index", indices);
  if (table.with_labels) {
    const GraphLabels& labels = *table.set.labels();
    write_label_column(writer, "labels", rows,
                       table.classes.are_numbers && labels.are_numbers(table.graphs),
                       [&](Index row) { return labels[table.graphs[row]].c_str(); });
  }
  writer.close();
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

void PredictionsFile::finish(const PredictionTable& table) {
  if (hdf5_) return write_hdf5(*hdf5_, table);
  write_csv(file_, table);
}

}  // namespace edgestep
