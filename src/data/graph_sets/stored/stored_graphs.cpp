#include "data/graph_sets/stored/stored_graphs.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/text.h"
#include "data/graph_sets/stored/columns.h"
#include "data/graph_sets/stored/one_hot.h"
#include "data/graph_sets/stored/tu_folder.h"
#include "edgestep/error.h"
#include "runtime/context.h"

namespace edgestep {
namespace {

/// Below this many numbers for each graph, a system call costs more than the bytes that it reads.
constexpr Index least_numbers_per_read = 256;

}  // namespace

StoredGraphs::StoredGraphs(const Context& context, const GraphSetSource& source, Labels labels,
                           std::optional<bool> closing_offset)
    : source_(source), resolved_(source), labels_(source.labels) {
  std::unique_ptr<ArraySource> folder;
  if (!source.tu.empty()) {
    folder = read_tu_folder(source_);
    labels_.emplace(source_.labels);
  }
  for (const FeatureSource& feature : source_.features) features_.emplace_back(feature);
  if (source.coordinates.array) features_.emplace_back(*source.coordinates.array);

  if (folder) add_file(context, std::move(folder), labels, closing_offset);
  resolved_.files = SetFiles::expand(source.files);
  for (const std::filesystem::path& file : resolved_.files)
    add_file(context, open_array_source(file, cache_), labels, closing_offset);
  if (size() == 0) {
    throw InputError(
        fmt::format("{} holds no graphs", files_.all().front().source->path().string()));
  }
  node_count_ = files_.nodes();
  find_one_hot_values(files_, features_);
  finish_opening();

  resident_bytes_ =
      files_.resident_bytes() + cache_->capacity() + view_of(mapping().tables).bytes();
  for (const Feature& feature : features_)
    resident_bytes_ +=
        view_of(feature.table()).bytes() + view_of(feature.own_table().values).bytes();
  std::vector<Index> all(size());
  std::iota(all.begin(), all.end(), 0);
  will_read_only(view_of(all));
}

void StoredGraphs::will_read_only(View<const Index> graphs) {
  Index cells = 0;
  Index most_edges = 0;
  for (const Index graph : graphs) {
    cells = std::max(cells, nodes(graph));
    most_edges = std::max(most_edges, edges(graph));
  }
  for (const SetFiles::File& file : files_.all()) {
    const Layout& layout = file.layout;
    cells = std::max({cells, layout.padded_size,
                      std::min(SetFiles::most_cells_per_range, layout.rows * layout.padded_size)});
  }
  // A range's rows of one array, with their cells; its edges' two ends; and a slab as it is stored.
  reader_bytes_ =
      (cells * (widest_array_ + 1) + 2 * most_edges) * Index{sizeof(double)} + storage_.slab_bytes;
  Index table_numbers = 0;
  for (const Feature& feature : features_) {
    for (const Feature::InFile& file : feature.files()) {
      if (file.table != nullptr && !feature.holds_tables())
        table_numbers = std::max(table_numbers, file.table->rows() * file.table->width());
    }
  }
  reader_bytes_ += table_numbers * Index{sizeof(double)};
}

void StoredGraphs::add_file(const Context& context, std::unique_ptr<ArraySource> source,
                            Labels labels, std::optional<bool> closing_offset) {
  SetFiles::File& file = files_.add(std::move(source));
  ArraySource& arrays = *file.source;
  const ArrayPart& stored_labels = source_.labels.values;
  const bool has_labels =
      stored_labels.given() && (labels == Labels::required || arrays.has(stored_labels.dataset));
  file.layout =
      read_layout(context, arrays, source_,
                  {has_labels ? &arrays[stored_labels.dataset] : nullptr, closing_offset});
  if (source_.mask.given()) {
    file.mask = &arrays[source_.mask.dataset];
    file.mask_column = choose_column(*file.mask, source_.mask.columns, 2);
  }
  for (Feature& feature : features_) feature.meet(arrays, file.layout);
  if (source_.k == 0) file.edges.emplace(arrays, file.layout, source_.edges);
  note_storage(file);

  if (labels_ && (has_labels || source_.labels.per_file)) {
    labels_->read(arrays, file.layout.graphs());
  } else if (labels_) {
    if (labels_->size() > 0)
      context.warn("{} has no labels, so none are used", arrays.path().string());
    labels_.reset();
  }
}

void StoredGraphs::note_storage(const SetFiles::File& file) {
  std::vector<const Array*> arrays;
  for (const Feature& feature : features_) {
    const Array& array = *arrays.emplace_back(feature.files().back().nodes);
    widest_array_ = std::max(widest_array_, array.width(file.layout.dimensions()));
    if (const Index rows = array.storage().chunk_rows; rows > 1)
      storage_.chunk_nodes = std::max(storage_.chunk_nodes, rows * file.layout.padded_size);
  }
  if (file.mask != nullptr) arrays.push_back(file.mask);
  if (file.edges) arrays.push_back(&file.edges->array());

  std::set<Index> in_cache;
  Index slab_bytes = 0;
  for (const Array* array : arrays) {
    if (array->rows() * array->width() < least_numbers_per_read * file.layout.graphs())
      array->expect_small_reads();
    const Array::Storage storage = array->storage();
    storage_.is_serial = storage_.is_serial || storage.is_serial;
    if (!in_cache.insert(storage.number_in_cache).second) continue;
    slab_bytes += storage.slab_bytes;
    storage_.all_bytes += storage.slab_bytes * storage.slabs;
  }
  storage_.slab_bytes = std::max(storage_.slab_bytes, slab_bytes);
  cache_->reserve(2 * slab_bytes);
}

void StoredGraphs::finish_opening() {
  resolved_.features.clear();
  Index feature_count = 0;
  for (std::size_t i = 0; i < source_.features.size(); ++i) {
    resolved_.features.push_back(features_[i].source());
    feature_count += features_[i].width();
  }
  planes_ = std::make_unique<Planes>(features_, feature_count);
  const std::optional<bool> closed = files_.all().front().layout.closing_offset;
  const auto agrees = [&](const SetFiles::File& file) {
    return file.layout.closing_offset == closed;
  };
  if (source_.tu.empty() && std::ranges::all_of(files_.all(), agrees))
    resolved_.closing_offset = closed;

  if (source_.coordinates.array) resolved_.coordinates.array = features_.back().source();
  if (source_.k == 0 || source_.coordinates.array) return;
  coordinate_columns_ = resolve(source_.coordinates.columns, feature_count);
  if (coordinate_columns_.empty()) {
    throw InputError(fmt::format("graph.coordinates must choose among the {}, numbered from 0",
                                 count_of(feature_count, "feature column")));
  }
  planes_->add_coordinates(coordinate_columns_);
}

Index StoredGraphs::nodes(Index graph) const {
  const SetFiles::File& file = files_.of(graph);
  return file.layout.sizes[graph - file.first_graph];
}

Index StoredGraphs::edges(Index graph) const {
  if (source_.k > 0) return 0;
  const SetFiles::File& file = files_.of(graph);
  return file.edges.value().count(graph - file.first_graph);
}

StoredGraphs::Origin StoredGraphs::origin(Index graph) const {
  const SetFiles::File& file = files_.of(graph);
  const Index index = graph - file.first_graph;
  return {file.source->path(), index, file.first_node + file.layout.first_nodes[index]};
}

std::string StoredGraphs::describe(Index graph) const {
  return fmt::format("graph {} of {}", origin(graph).index, origin(graph).file.string());
}

void StoredGraphs::fill_unwatched(GraphBatch& batch) const {
  const View<const Index> graphs = view_of(batch.graphs);
  std::vector<Index> doubtful;
  for (Index place = 0; place < graphs.size;) {
    GraphRange range = files_.next_range(graphs.part(place, graphs.size - place));
    files_.prepare(range);
    const Index first_node = batch.graph_offsets[place];
    const bool is_safe = planes_->read(range, first_node, batch);
    if (const auto& edges = files_.all()[range.file].edges) edges->read(range, first_node, batch);
    files_.finish(range);
    for (const Index end = place + range.graphs; place < end; ++place) {
      if (!is_safe) doubtful.push_back(place);
    }
  }
  mapping().find_means(batch);
  for (const Index place : doubtful)
    planes_->check(files_.next_range(graphs.part(place, 1)), batch, place);
}

void StoredGraphs::fill(GraphBatch& batch) const {
  try {
    fill_unwatched(batch);
  } catch (const InputError&) {
    require_unchanged();  // If it has changed, that is the cause.
    throw;
  }
  // A look at one file for each batch costs little, and ends a spoilt run early.
  if (batch.size() > 0) files_.of(batch.graphs.back()).source->require_unchanged();
}

}  // namespace edgestep
