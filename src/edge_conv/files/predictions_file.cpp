#include "edge_conv/files/predictions_file.h"

#include <fmt/ranges.h>

#include <cmath>

#include "base/text.h"
#include "edge_conv/tasks/prediction_columns.h"
#include "formats/output_file.h"

namespace edgestep {
namespace {

constexpr const char* predictions_format = "edgestep predictions";
constexpr Index predictions_version = 1;

class TablePredictions final : public PredictionsFile {
 public:
  TablePredictions(const std::filesystem::path& file, const StoredGraphs& set,
                   const Targets& targets, View<const Index> graphs, bool exact_text)
      : PredictionsFile(set, targets) {
    std::vector<TableColumn> columns{TableColumn::of_text("file"),
                                     TableColumn::of_integers("index")};
    if (numbers_nodes()) columns.push_back(TableColumn::of_integers("node"));
    std::ranges::move(prediction_columns(targets, graphs), std::back_inserter(columns));
    for (const KeptColumn& column : set.kept()) {
      for (Index i = 0; i < column.width(); ++i) {
        const std::string name = column.name() + (column.width() > 1 ? fmt::format("_{}", i) : "");
        const bool is_taken = std::ranges::count(columns, name, &TableColumn::name) > 0;
        columns.push_back({is_taken ? "kept_" + name : name, column.format()});
      }
    }
    writer_ = create_table(file, {columns, predictions_format, predictions_version}, exact_text);
  }

  void close() override { writer_->close(); }

 private:
  bool numbers_nodes() const override { return has_rows_of_nodes(); }

  void add_block(const PredictionTable& table, const Origins& origins) override {
    Index place = 0;
    targets().for_each_sample(table, [&](const Sample& sample) {
      while (table.graphs[place] != sample.graph) ++place;
      const StoredGraphs::Origin origin = set().origin(sample.graph);
      writer_->add(origin.file.native());
      writer_->add(std::to_string(origin.index));
      if (numbers_nodes()) writer_->add(std::to_string(origins.nodes[sample.row]));
      add_prediction_cells(targets(), sample, *writer_);
      for (auto values = origins.kept.begin(); const KeptColumn& column : set().kept()) {
        const Index first = (column.is_of_nodes() ? sample.row : place) * column.width();
        for (Index i = 0; i < column.width(); ++i) writer_->add((*values)[first + i]);
        ++values;
      }
    });
  }

  std::unique_ptr<TableWriter> writer_;
};

using TextAppender = std::function<void(const std::vector<std::string>&)>;

template <class T>
TextAppender create_kept_as(Hdf5Writer& writer, const KeptColumn& column, Index rows) {
  const Index width = column.width();
  Hdf5Writer::Appender& dataset = writer.create<T>(
      "kept/" + column.name(), width == 1 ? std::vector{rows} : std::vector{rows, width});
  return [&dataset, width](const std::vector<std::string>& texts) {
    std::vector<T> values(texts.size());
    std::ranges::transform(texts, values.begin(), [](const std::string& text) {
      if constexpr (std::is_pointer_v<T>) {
        return text.c_str();
      } else {
        return parse_number<T>(text).value();
      }
    });
    dataset.append(static_cast<const void*>(values.data()),
                   std::ssize(values) / std::max<Index>(1, width));
  };
}

TextAppender create_kept(Hdf5Writer& writer, const KeptColumn& column, Index rows) {
  const std::optional<NumberFormat>& format = column.format();
  if (!format) return create_kept_as<const char*>(writer, column, rows);
  if (!format->is_integer())
    return (format->fits_float32() ? create_kept_as<float> : create_kept_as<double>)(writer, column,
                                                                                     rows);
  constexpr std::array with_sign{create_kept_as<std::int8_t>, create_kept_as<std::int16_t>,
                                 create_kept_as<std::int32_t>, create_kept_as<std::int64_t>};
  constexpr std::array without{create_kept_as<std::uint8_t>, create_kept_as<std::uint16_t>,
                               create_kept_as<std::uint32_t>, create_kept_as<std::uint64_t>};
  const bool is_signed = format->kind == NumberFormat::Kind::signed_integer;
  return (is_signed ? with_sign : without)
      .at(std::countr_zero<std::size_t>(format->bytes))(writer, column, rows);
}

class Hdf5Predictions final : public PredictionsFile {
 public:
  Hdf5Predictions(const std::filesystem::path& file, const StoredGraphs& set,
                  const Targets& targets, View<const Index> graphs)
      : PredictionsFile(set, targets),
        graphs_(graphs),
        writer_(file, predictions_format, predictions_version),
        append_columns_(create_prediction_datasets(writer_, targets, graphs)),
        files_(writer_.create<const char*>("file", {graphs.size})),
        indices_(writer_.create<Index>("index", {graphs.size})) {
    for (const KeptColumn& column : set.kept()) {
      kept_.push_back(create_kept(writer_, column,
                                  column.is_of_nodes() ? targets.rows_of(graphs) : graphs.size));
    }
    if (has_rows_of_nodes()) describe_nodes();
  }

  void expect_embeddings(Index graph_width, Index node_width) override {
    if (graph_width > 0)
      graph_embeddings_ = &writer_.create<float>("graph_embeddings", {graphs_.size, graph_width});
    if (node_width == 0) return;
    if (!has_rows_of_nodes()) describe_nodes();
    node_embeddings_ = &writer_.create<float>("node_embeddings", {node_count_, node_width});
  }

  void add_embeddings(Matrix<const float> graphs, Matrix<const float> nodes) override {
    if (graph_embeddings_ != nullptr) graph_embeddings_->append(graphs.data, graphs.rows);
    if (node_embeddings_ != nullptr) node_embeddings_->append(nodes.data, nodes.rows);
  }

  void close() override { writer_.close(); }

 private:
  void describe_nodes() {
    std::vector<Index> offsets{0};
    for (const Index graph : graphs_) offsets.push_back(node_count_ += set().nodes(graph));
    writer_.write("node_offsets", offsets);
    if (set().resolved().cuts_nodes() || set().resolved().layout_as<ByMask>().given())
      node_numbers_ = &writer_.create<Index>("node_index", {node_count_});
  }

  bool numbers_nodes() const override { return node_numbers_ != nullptr; }

  void add_block(const PredictionTable& table, const Origins& origins) override {
    append_columns_(table);
    std::vector<const char*> files;
    std::vector<Index> indices;
    for (const Index graph : table.graphs) {
      files.push_back(set().origin(graph).file.c_str());
      indices.push_back(set().origin(graph).index);
    }
    files_.append(static_cast<const void*>(files.data()), table.graphs.size);
    indices_.append(indices.data(), table.graphs.size);
    if (numbers_nodes()) node_numbers_->append(origins.nodes.data(), std::ssize(origins.nodes));
    for (std::size_t i = 0; i < kept_.size(); ++i) kept_[i](origins.kept[i]);
  }

  View<const Index> graphs_;
  Hdf5Writer writer_;
  DatasetAppender append_columns_;
  Hdf5Writer::Appender& files_;
  Hdf5Writer::Appender& indices_;
  std::vector<TextAppender> kept_;
  Index node_count_ = 0;
  Hdf5Writer::Appender* node_numbers_ = nullptr;
  Hdf5Writer::Appender* graph_embeddings_ = nullptr;
  Hdf5Writer::Appender* node_embeddings_ = nullptr;
};

class ArrayPredictions final : public PredictionsFile {
 public:
  ArrayPredictions(PredictedArrays& arrays, const StoredGraphs& set, const Targets& targets)
      : PredictionsFile(set, targets), arrays_(arrays) {
    arrays.width = targets.outputs.prediction_width();
  }

  void expect_embeddings(Index graph_width, Index /*node_width*/) override {
    arrays_.embedding_width = graph_width;
  }
  void add_embeddings(Matrix<const float> graphs, Matrix<const float> /*nodes*/) override {
    const Index width = arrays_.embedding_width;
    for (Index row = 0; row < graphs.rows && width > 0; ++row)
      put(arrays_.graph_embeddings, set().selected()[embedded_++], {graphs.row(row), width});
  }
  void close() override {
    skip_to(set().size());
    arrays_.graph_embeddings.resize(set().size() * arrays_.embedding_width, NAN);
  }

 private:
  /// The rows before it that were never given become NaN.
  static void put(std::vector<float>& rows, Index place, View<const float> row) {
    rows.resize(std::max(std::ssize(rows), (place + 1) * row.size), NAN);
    std::copy(row.begin(), row.end(), rows.begin() + place * row.size);
  }

  bool numbers_nodes() const override {
    return has_rows_of_nodes() && set().resolved().cuts_nodes();
  }

  /// Closes the graphs before this one, with NaN for what they have lost to the cuts.
  void skip_to(Index graph) {
    for (Index next = std::ssize(arrays_.nodes); next < graph; ++next) {
      const Index rows = std::max(std::ssize(arrays_.rows) / arrays_.width - first_row_,
                                  has_rows_of_nodes() ? set().stored_nodes(next) : 1);
      arrays_.nodes.push_back(rows);
      arrays_.rows.resize((first_row_ += rows) * arrays_.width, NAN);
    }
  }

  void add_block(const PredictionTable& table, const Origins& origins) override {
    for (Index row = 0; const Index graph : table.graphs) {
      skip_to(graph);
      for (Index i = 0; i < targets().rows_of(graph); ++i, ++row) {
        put(arrays_.rows, first_row_ + (numbers_nodes() ? origins.nodes[row] : i),
            {table.rows.row(row), arrays_.width});
      }
    }
  }

  Index first_row_ = 0;  ///< of the graph that is not closed yet
  Index embedded_ = 0;   ///< how many graphs have their embedding
  PredictedArrays& arrays_;
};

}  // namespace

std::unique_ptr<PredictionsFile> PredictionsFile::in_memory(PredictedArrays& arrays,
                                                            const StoredGraphs& set,
                                                            const Targets& targets) {
  return std::make_unique<ArrayPredictions>(arrays, set, targets);
}

bool has_csv_extension(const std::filesystem::path& file) {
  return file == standard_output || lower_case(file.extension().string()) == ".csv";
}

std::unique_ptr<PredictionsFile> PredictionsFile::create(const std::filesystem::path& file,
                                                         const StoredGraphs& set,
                                                         const Targets& targets,
                                                         View<const Index> graphs,
                                                         bool exact_text) {
  if (has_csv_extension(file) || has_parquet_extension(file))
    return std::make_unique<TablePredictions>(file, set, targets, graphs, exact_text);
  return std::make_unique<Hdf5Predictions>(file, set, targets, graphs);
}

PredictionsFile::Origins PredictionsFile::read_origins(View<const Index> graphs) const {
  Origins origins{.kept = decltype(Origins::kept)(set_.kept().size())};
  if (!numbers_nodes() && origins.kept.empty()) return origins;
  set_.for_each_range(graphs, [&](const GraphRange& range) {
    for (std::size_t i = 0; i < origins.kept.size(); ++i)
      set_.kept()[i].read(range, origins.kept[i]);
    for (Index i = 0; i < range.graphs && numbers_nodes(); ++i) {
      const RowRange nodes = range.nodes_of(i);
      for (Index node = 0; node < nodes.count; ++node)
        origins.nodes.push_back(range.cell_of(nodes[node]) - range.first_cell(i));
    }
  });
  return origins;
}

void PredictionsFile::add(const PredictionTable& table) {
  constexpr Index block_rows = Index{1} << 14;
  RowRange rows;
  for (Index first = 0, end = 0; first < table.graphs.size; first = end) {
    heartbeat(first, table.graphs.size);
    rows = {rows.first + rows.count, 0};
    while (end < table.graphs.size && rows.count < block_rows)
      rows.count += targets_.rows_of(table.graphs[end++]);
    const View<const Index> graphs = table.graphs.part(first, end - first);
    add_block({graphs, table.rows.with_rows(rows), table.node_targets.with_rows(rows)},
              read_origins(graphs));
  }
}

}  // namespace edgestep
