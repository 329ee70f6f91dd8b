#include "io/graph_sets/stored_graphs.h"

#include <fmt/format.h>
#include <glob.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "core/log.h"
#include "core/text.h"
#include "edgestep/error.h"
#include "io/graph_sets/columns.h"
#include "io/graph_sets/tu_folder.h"

namespace edgestep {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_open_files = 16;
constexpr Index most_slots_per_run = Index{1} << 16;

/// A pattern's matches are sorted by byte.
std::vector<fs::path> expand(const std::vector<fs::path>& patterns) {
  std::vector<fs::path> files;
  for (const fs::path& pattern : patterns) {
    std::error_code ignored;
    if (exists(pattern, ignored) || pattern.string().find_first_of("*?[") == std::string::npos) {
      files.push_back(pattern);
      continue;
    }
    glob_t found{};
    glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found);
    const std::set<std::string> matches(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    globfree(&found);
    if (matches.empty()) throw InputError(fmt::format("no file matches {}", pattern.string()));
    files.insert(files.end(), matches.begin(), matches.end());
  }
  std::set<fs::path> seen;
  for (const fs::path& file : files) {
    if (seen.insert(file).second) continue;
    throw InputError(fmt::format("{} is among the files twice; name it once", file.string()));
  }
  return files;
}

}  // namespace

StoredGraphs::StoredGraphs(const GraphSetSource& source, Labels labels,
                           std::optional<bool> closing_offset)
    : source_(source), resolved_(source), labels_(source.labels) {
  std::optional<ArrayFile> folder;
  if (!source.tu.empty()) {
    folder = read_tu_folder(source_);
    labels_.emplace(source_.labels);
  }
  for (const FeatureSource& feature : source_.features) readers_.emplace_back(feature);
  if (source.coordinates.array) readers_.emplace_back(*source.coordinates.array);

  if (folder) add_part(std::move(*folder), labels, closing_offset);
  resolved_.files = expand(source.files);
  for (const fs::path& file : resolved_.files) add_part(ArrayFile(file), labels, closing_offset);
  if (size_ == 0)
    throw InputError(fmt::format("{} holds no graphs", parts_[0].file.path().string()));
  find_one_hot_values();
  finish_opening();
  Index largest = 0;
  for (const Part& part : parts_) {
    for (const Node size : part.layout.sizes) largest = std::max<Index>(largest, size);
  }
  resident_bytes_ = estimate_resident_bytes(largest);
}

void StoredGraphs::will_read_only(View<const Index> graphs) {
  Index largest = 0;
  for (const Index graph : graphs) largest = std::max(largest, nodes(graph));
  resident_bytes_ = estimate_resident_bytes(largest);
}

Index StoredGraphs::estimate_resident_bytes(Index largest_graph) const {
  constexpr Index per_graph = 2 * sizeof(Index) + sizeof(Node) + sizeof(int);
  constexpr Index per_open_file = Index{1} << 20;
  Index bytes = size_ * per_graph + std::ssize(open_parts_) * per_open_file;
  Index slots = largest_graph;
  for (const Part& part : parts_) {
    bytes += part.file.resident_bytes();
    const Layout& layout = part.layout;
    slots = std::max({slots, std::min(most_slots_per_run, layout.rows * layout.padded_size),
                      layout.padded_size});
  }
  for (const FeatureReader& reader : readers_) bytes += reader.resident_bytes(slots);
  return bytes + slots * Index{sizeof(Index)};
}

void StoredGraphs::add_part(ArrayFile file, Labels labels, std::optional<bool> closing_offset) {
  parts_.push_back({std::move(file), size_, node_count_});
  Part& part = use(parts_.size() - 1);
  const ArrayPart& stored_labels = source_.labels.values;
  const bool has_labels =
      stored_labels.given() && (labels == Labels::required || part.file.has(stored_labels.dataset));
  part.layout =
      read_layout(part.file, source_,
                  {has_labels ? &part.file[stored_labels.dataset] : nullptr, closing_offset});
  size_ += part.layout.graphs();
  node_count_ = std::accumulate(part.layout.sizes.begin(), part.layout.sizes.end(), node_count_);

  for (FeatureReader& reader : readers_) {
    reader.meet(part.file, part.layout);
    const Index rows = part.file[reader.node_dataset()].chunk_rows();
    if (rows > 1) chunk_nodes_ = std::max(chunk_nodes_, rows * part.layout.padded_size);
  }
  if (source_.k == 0) part.edges.emplace(part.file, part.layout, source_.edges);
  if (labels_ && (has_labels || source_.labels.per_file)) {
    labels_->read(part.file, part.layout.graphs());
  } else if (labels_) {
    if (labels_->size() > 0) warn("{} has no labels, so none are used", part.file.path().string());
    labels_.reset();
  }
}

void StoredGraphs::find_one_hot_values() {
  for (FeatureReader& reader : readers_) {
    if (!reader.seeks_values()) continue;
    std::vector<Index> all(size_);
    std::iota(all.begin(), all.end(), 0);
    for (Index done = 0; done < size_;) {
      const Run run = next_run(view_of(all).part(done, size_ - done));
      reader.find_values(run);
      done += run.graphs;
    }
  }
}

void StoredGraphs::finish_opening() {
  resolved_.features.clear();
  for (std::size_t i = 0; i < source_.features.size(); ++i) {
    resolved_.features.push_back(readers_[i].source());
    feature_count_ += readers_[i].width();
  }
  const std::optional<bool> closed = parts_.front().layout.closing_offset;
  const auto agrees = [&](const Part& part) { return part.layout.closing_offset == closed; };
  if (source_.tu.empty() && std::all_of(parts_.begin(), parts_.end(), agrees)) {
    resolved_.closing_offset = closed;
  }

  if (source_.coordinates.array) resolved_.coordinates.array = readers_.back().source();
  if (source_.k == 0 || source_.coordinates.array) return;
  coordinate_columns_ = resolve(source_.coordinates.columns, feature_count_);
  if (coordinate_columns_.empty()) {
    throw InputError(fmt::format("graph.coordinates must choose among the {}, numbered from 0",
                                 count_of(feature_count_, "feature column")));
  }
}

std::size_t StoredGraphs::part_of(Index graph) const {
  const auto after = std::partition_point(
      parts_.begin(), parts_.end(), [&](const Part& part) { return part.first_graph <= graph; });
  return after - parts_.begin() - 1;
}

StoredGraphs::Part& StoredGraphs::use(std::size_t part) {
  if (std::count(open_parts_.begin(), open_parts_.end(), part) == 0) open_parts_.push_back(part);
  if (open_parts_.size() > most_open_files) {
    parts_[open_parts_.front()].file.close();
    open_parts_.pop_front();
  }
  return parts_[part];
}

Index StoredGraphs::coordinate_count() const {
  return source_.coordinates.array ? readers_.back().width() : std::ssize(coordinate_columns_);
}

Index StoredGraphs::nodes(Index graph) const {
  const Part& part = parts_[part_of(graph)];
  return part.layout.sizes[graph - part.first_graph];
}

Index StoredGraphs::edges(Index graph) const {
  if (source_.k > 0) return 0;
  const Part& part = parts_[part_of(graph)];
  return part.edges->count(graph - part.first_graph);
}

StoredGraphs::Origin StoredGraphs::origin(Index graph) const {
  const Part& part = parts_[part_of(graph)];
  const Index index = graph - part.first_graph;
  return {part.file.path(), index, part.first_node + part.layout.first_nodes[index]};
}

std::string StoredGraphs::describe(Index graph) const {
  return fmt::format("graph {} of {}", origin(graph).index, origin(graph).file.string());
}

Run StoredGraphs::next_run(View<const Index> graphs) {
  Part& part = use(part_of(graphs[0]));
  const Layout& layout = part.layout;
  Run run{part.file, layout, graphs[0] - part.first_graph, 1};
  const Index first_row = layout.first_row(run.first_graph);
  for (; run.graphs < graphs.size; ++run.graphs) {
    const Index next = run.first_graph + run.graphs;
    if (graphs[run.graphs] != graphs[0] + run.graphs || next == layout.graphs() ||
        layout.first_row(next) != layout.end_row(next - 1) ||
        (layout.end_row(next) - first_row) * layout.padded_size > most_slots_per_run) {
      break;
    }
  }

  slots_.clear();
  if (source_.mask.given()) {
    const Array& mask = part.file[source_.mask.dataset];
    const Index column = choose_column(mask, source_.mask.columns, 2);
    const Index width = mask.width(2);
    run.read(mask, mask_);
    for (Index slot = 0; slot < run.graphs * layout.padded_size; ++slot) {
      if (mask_[slot * width + column] != 0) slots_.push_back(slot);
    }
  } else {
    for (Index graph = run.first_graph; graph < run.first_graph + run.graphs; ++graph) {
      slots_.resize(slots_.size() + layout.sizes[graph]);
      std::iota(slots_.end() - layout.sizes[graph], slots_.end(),
                (layout.first_row(graph) - first_row) * layout.padded_size);
    }
  }
  run.slots = view_of(slots_);
  return run;
}

void StoredGraphs::read_nodes(const Run& run, GraphBatch& batch) {
  const auto extend = [&](std::vector<float>& values, Index columns) {
    values.resize(values.size() + run.slots.size * columns);
    return Matrix<float>{values.data() + values.size() - run.slots.size * columns, run.slots.size,
                         columns};
  };
  const Matrix<float> features = extend(batch.features, batch.feature_count);
  for (Index i = 0, column = 0; column < features.columns; column += readers_[i++].width()) {
    readers_[i].read(run, features.with_columns(column, readers_[i].width()));
  }
  const Matrix<float> coordinates = extend(batch.coordinates, batch.coordinate_count);
  if (source_.coordinates.array) return readers_.back().read(run, coordinates);
  for (Index i = 0; i < coordinates.columns; ++i) {
    const Index column = coordinate_columns_[i];
    for (Index node = 0; node < features.rows; ++node)
      coordinates(node, i) = features(node, column);
  }
}

void StoredGraphs::read(View<const Index> graphs, GraphBatch& batch) {
  batch.clear();
  batch.feature_count = feature_count();
  batch.coordinate_count = coordinate_count();
  while (batch.size() < graphs.size) {
    const View<const Index> rest = graphs.part(batch.size(), graphs.size - batch.size());
    const Run run = next_run(rest);
    read_nodes(run, batch);
    if (const auto& edges = parts_[part_of(rest[0])].edges) edges->read(run, batch.nodes(), batch);
    for (Index i = 0; i < run.graphs; ++i) {
      batch.graphs.push_back(rest[i]);
      batch.graph_offsets.push_back(batch.nodes() + run.layout.sizes[run.first_graph + i]);
    }
  }
}

}  // namespace edgestep
