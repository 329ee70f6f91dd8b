#include "data/graph_sets/stored/stored_graphs.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "data/graph_sets/stored/columns.h"
#include "data/graph_sets/stored/graph_rows.h"
#include "data/graph_sets/stored/one_hot.h"
#include "data/graph_sets/stored/padding.h"
#include "data/graph_sets/stored/sample.h"
#include "data/graph_sets/stored/tu_folder.h"
#include "edgestep/error.h"
#include "runtime/activity.h"
#include "runtime/context.h"

namespace edgestep {
namespace {

/// Below this many numbers for each graph, a system call costs more than the bytes that it reads.
constexpr Index least_numbers_per_read = 256;

/// The most columns that one reader holds at a time for its formulas and cuts.
Index formula_columns(const GraphSetSource& source) {
  Index columns = source.cuts_nodes() ? 4 : 0;
  const auto add = [&](const std::optional<Formula>& formula) {
    if (formula) columns += std::ssize(formula->variables()) + std::ssize(formula->operands());
  };
  for (const FeatureSource& column : source.columns) {
    if (column.tag.role != Role::weight) add(column.formula);
  }
  for (const OutputSource& output : source.outputs()) add(output.labels.formula);
  add(source.select_nodes);
  add(source.max_nodes.by);
  return columns;
}

GraphSetSource with_formulas_typed(GraphSetSource source) {
  if (!source.formulas_in_float64) return source;
  std::vector formulas{&source.select, &source.select_nodes, &source.max_nodes.by};
  for (FeatureSource& column : source.columns) formulas.push_back(&column.formula);
  for (OutputSource& output : source.outputs()) formulas.push_back(&output.labels.formula);
  for (std::optional<Formula>* formula : formulas) {
    if (*formula) *formula = (*formula)->in_float64();
  }
  return source;
}

}  // namespace

StoredGraphs::StoredGraphs(const Context& context, const GraphSetSource& source, Truth truth,
                           std::optional<bool> closing_offset)
    : source_(with_formulas_typed(source)),
      resolved_(source),
      folder_(source.tu.empty()
                  ? nullptr
                  : during(context, "reading the graphs", [&] { return read_tu_folder(source_); })),
      files_(source_),
      tables_(source_, truth == Truth::optional),
      has_truth_(source.output_count(), 1),
      node_labels_(source.output_count()) {
  const Activity activity(context, "opening the graphs");
  const bool has_node_truth = source.truth_level == Level::node;
  for (const ColumnTag tag : {tag::node_features, tag::coordinates}) {
    for (const FeatureSource& column : source_.list(tag)) features_.emplace_back(column);
  }
  input_features_ = std::ssize(features_);
  if (has_node_truth) add_node_truth(truth);
  for (const std::string& name : source.keep) kept_.emplace_back(name, has_node_truth);

  if (folder_) add_file(context, std::move(folder_), truth, closing_offset);
  resolved_.files = SetFiles::expand(source.files);
  for (const std::filesystem::path& file : resolved_.files)
    add_file(context, open_array_source(file, context, cache_), truth, closing_offset);
  files_.refuse_divided_graphs(source_.layout_as<ByIds>());
  tables_.finish();
  if (size() == 0) {
    throw InputError(
        fmt::format("{} holds no graphs", files_.all().front().source->path().string()));
  }
  if (selected().empty())
    throw InputError(fmt::format("data.select leaves none of the {}", count_of(size(), "graph")));
  files_.count_selected_nodes(selected());
  for (const Index graph : selected()) node_count_ += nodes(graph);
  find_one_hot_values(files_, selected(), features_);
  map_columns();
  resolve_source();
  // A training asks for this itself, unless it resumes.
  if (truth == Truth::optional) refuse_padding(selected());
  // A column that cannot be kept should not wait for the end of a training to say so.
  for_each_range(selected().part(0, kept_.empty() ? 0 : std::min<Index>(selected().size, 16)),
                 [&](const GraphRange& range) {
                   std::vector<std::string> values;
                   for (const KeptColumn& column : kept_) column.read(range, values);
                 });

  resident_bytes_ = files_.resident_bytes() + tables_.resident_bytes() + cache_->capacity() +
                    view_of(mapping().tables).bytes();
  for (const Feature* feature : all_columns())
    resident_bytes_ +=
        view_of(feature->table()).bytes() + view_of(feature->own_table().values).bytes();
  will_read_only(selected());
  warn_of_scattered_graphs(context);
  for (Index i = 0; i < source_.output_count() && truth == Truth::required; ++i) {
    if (labels(i) == nullptr) continue;
    for (const std::string& key : labels(i)->unmatched_keys())
      context.warn("{}.map has the key {}, but no label is spelt so", labels(i)->key(), quote(key));
  }
}

void StoredGraphs::add_node_truth(Truth truth) {
  for (Index i = 0; i < source_.output_count(); ++i) {
    for (FeatureSource column : source_.truth_of(i)) {
      if (source_.outputs()[i].labels.given()) {
        // The nodes' labels are found and numbered as the values of a one-hot feature are.
        column.one_hot.emplace();
        column.tag = {Level::node, Role::label};
        column.output = i;
      } else if (truth == Truth::optional && !column.centre && !column.one_hot) {
        column.ignore.insert(column.ignore.end(), {NAN, INFINITY, -INFINITY});
      }
      features_.emplace_back(std::move(column));
    }
  }
}

void StoredGraphs::refuse_padding(View<const Index> graphs, View<const Index> suspects) const {
  const bool marks_padding =
      source_.layout_as<ByCounts>().given() || source_.layout_as<ByMask>().given();
  if (!source_.is_unpadded && !marks_padding && source_.tu.empty())
    refuse_evident_padding(files_, graphs, suspects, view_of(features_).part(0, input_features_));
}

void StoredGraphs::refuse_doubts(View<const Index> graphs) const {
  refuse_padding(graphs);

  // A good model's error may be a small share of its target's spread.
  constexpr double of_targets = 1e-3;
  constexpr double of_features = 1e-2;
  for (const auto& [labels, targets] : tables_.outputs) {
    if (labels) labels->refuse_doubtful_classes();
    for (const Rounding& rounding : targets.roundings()) rounding.refuse_above(of_targets);
  }
  for (const Rounding& rounding : tables_.features.roundings()) rounding.refuse_above(of_features);
  std::vector<Rounding> roundings(features_.begin(), features_.end());
  if (std::ranges::none_of(roundings, &Rounding::is_possible)) return;
  for_each_sampled_range(files_, graphs, view_of(features_), [&](const GraphRange& range) {
    for (Index i = 0; i < std::ssize(features_); ++i) {
      if (!roundings[i].is_possible()) continue;
      const std::vector<double> values = features_[i].values(range);
      const Index width = features_[i].width();
      for (Index graph = 0; graph < range.graphs; ++graph) {
        const RowRange nodes = range.nodes_of(graph);
        roundings[i].add(view_of(values).part(nodes.first * width, nodes.count * width),
                         i < input_features_);
      }
    }
  });
  for (Index i = 0; i < std::ssize(features_); ++i)
    roundings[i].refuse_above(i < input_features_ ? of_features : of_targets);
}

void StoredGraphs::warn_of_scattered_graphs(const Context& context) const {
  constexpr Index few_slabs = 16;
  if (storage_.all_bytes <= few_slabs * storage_.slab_bytes) return;
  const Index slab_rows = files_.nodes() / (storage_.all_bytes / storage_.slab_bytes);
  for (const SetFiles::File& file : files_.all()) {
    const Layout& layout = file.layout;
    Index jumps = 0;
    for (Index graph = 1; graph < layout.graphs() && layout.from_ids; ++graph) {
      const bool is_far = std::abs(layout.first_row(graph) - layout.end_row(graph - 1)) > slab_rows;
      jumps += is_far && layout.sizes[graph] > 0 && layout.sizes[graph - 1] > 0 ? 1 : 0;
    }
    if (jumps * slab_rows <= 4 * layout.rows) continue;
    return context.warn(
        "{} has its labels in another order than its nodes, so an epoch may decode each block of "
        "nodes many times; sort both by graph id",
        file.source->path().string());
  }
}

void StoredGraphs::will_read_only(View<const Index> graphs) {
  Index cells = 0;
  Index most_edges = 0;
  for (const Index graph : graphs) {
    cells = std::max(cells, stored_nodes(graph));
    most_edges = std::max(most_edges, edges(graph));
  }
  for (const SetFiles::File& file : files_.all()) {
    const Layout& layout = file.layout;
    cells = std::max({cells, layout.padded_size,
                      std::min(SetFiles::most_cells_per_range, layout.rows * layout.padded_size)});
  }
  // A range's rows of one array, with their cells; the columns of its formulas and cuts; its edges'
  // two ends; and a slab as it is stored.
  reader_bytes_ = (cells * (widest_array_ + 1 + formula_columns(source_)) + 2 * most_edges) *
                      Index{sizeof(double)} +
                  storage_.slab_bytes;
  Index table_numbers = 0;
  for (const Feature& feature : features_) {
    for (const Feature::InFile& file : feature.files()) {
      if (file.table != nullptr && !feature.holds_tables())
        table_numbers = std::max(table_numbers, file.table->rows() * file.table->width());
    }
  }
  reader_bytes_ += table_numbers * Index{sizeof(double)};
}

void StoredGraphs::drop_absent_truth(const Context& context, const ArraySource& file) {
  const auto is_there = [&](const std::string& name) { return file.has(name); };
  for (Index i = 0; i < source_.output_count(); ++i) {
    if (has_truth_[i] == 0 || std::ranges::all_of(source_.truth_datasets(i), is_there)) continue;
    const OutputSource& output = source_.outputs()[i];
    if (files_.all().size() > 1) {
      context.warn("{} has no {}{}, so none are used", file.path().string(),
                   output.labels.given() ? "labels" : "targets",
                   output.name.empty() ? "" : " for " + quote(output.name));
    }
    tables_.outputs[i] = OutputTables();
    const auto is_own = [&](const Feature& feature) { return feature.source().output == i; };
    features_.erase(std::remove_if(features_.begin() + input_features_, features_.end(), is_own),
                    features_.end());
    has_truth_[i] = 0;
  }
}

std::optional<Index> StoredGraphs::find_known_output(const ArraySource& file) const {
  for (Index i = 0; i < source_.output_count(); ++i) {
    // A file's own labels tell its number of graphs, even if another file has none.
    const ArrayPart& labels = source_.outputs()[i].labels.values;
    if (has_truth_[i] != 0 ? !source_.truth_datasets(i).empty()
                           : labels.given() && file.has(labels.dataset))
      return i;
  }
  return std::nullopt;
}

void StoredGraphs::add_file(const Context& context, std::unique_ptr<ArraySource> source,
                            Truth truth, std::optional<bool> closing_offset) {
  SetFiles::File& file = files_.add(std::move(source));
  ArraySource& arrays = *file.source;
  const auto node_ids = source_.layout_as<ByIds>();
  if (node_ids.given()) arrays.group_rows_by(node_ids.dataset);
  if (truth == Truth::optional) drop_absent_truth(context, arrays);
  const std::optional<Index> known_output = find_known_output(arrays);
  const ArrayPart& label_ids = source_.truth_ids;
  const Array* of_graphs = GraphTables::array_of_graphs(arrays, source_, known_output);
  // A joined table may have more rows than there are graphs, so it tells nothing about the offsets.
  if (label_ids.given() && !node_ids.given() && arrays.has(label_ids.dataset))
    of_graphs = JoinedTables::find_own_ids(arrays, source_).array;
  file.layout = read_layout(context, arrays, source_, {of_graphs, closing_offset});
  if (truth == Truth::required && label_ids.given()) arrays[label_ids.dataset].require_stored();
  file.tables = std::make_unique<JoinedTables>(arrays, file.layout, source_, known_output);
  JoinedTables& tables = *file.tables;
  file.graph_rows = std::make_unique<GraphRows>(tables, file.layout);
  if (const Array* joined = GraphTables::array_of_graphs(*file.graph_rows, source_, known_output))
    file.layout.check_count(*joined, source_);

  if (const auto* mask = std::get_if<ByMask>(&source_.layout)) {
    file.mask = &tables[mask->dataset];
    file.mask_column = choose_column(*file.mask, mask->columns, 2);
  }
  for (Feature& feature : features_) feature.add_file(tables, file.layout);
  files_.cuts().add_file(tables, file.layout);
  if (source_.k == 0) file.edges.emplace(tables, file.layout, source_.edges);
  note_storage(file);
  tables_.read(files_, *cache_);

  std::erase_if(kept_, [&](const KeptColumn& column) {
    if (truth == Truth::required || arrays.has(column.name())) return false;
    context.warn("{} has no {}, so the predictions do not keep it", arrays.path().string(),
                 quote(column.name()));
    return true;
  });
  // Even an empty graph has an id. And with as many nodes as graphs, a column of the nodes would
  // pass for one of the graphs, whose order may differ.
  const Layout& first = files_.all().front().layout;
  for (KeptColumn& column : kept_) {
    const bool is_by_graph = source_.truth_level == Level::graph &&
                             (tables.is_id_of_nodes(column.name()) || first.rows == first.graphs());
    column.add_file(is_by_graph ? *file.graph_rows : static_cast<ArraySource&>(tables),
                    file.layout);
  }
  file.layout.ids = GraphIds();
}

void StoredGraphs::note_storage(SetFiles::File& file) {
  const Index number = std::ssize(files_.all()) - 1;
  std::vector<const Array*> arrays = files_.cuts().arrays(number);
  for (const Feature& feature : features_)
    std::ranges::copy(feature.arrays(number), std::back_inserter(arrays));
  for (const Array* array : arrays) {
    if (!file.layout.fits(*array)) continue;
    file.node_arrays.push_back(array);
    widest_array_ = std::max(widest_array_, array->width(file.layout.dimensions()));
    if (const Index rows = array->storage().chunk_rows; rows > 1)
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

void StoredGraphs::map_columns() {
  planes_ = std::make_unique<Planes>(features_);
  mapping_ = planes_->mapping();
  const std::vector<InputColumn> stored = std::exchange(mapping_.columns, {});
  for (auto first = stored.begin(); const Feature& feature : features_) {
    const Role role = feature.source().tag.role;
    if (role == Role::feature) mapping_.feature_count += feature.width();
    if (role == Role::target) mapping_.target_count += feature.width();
    if (role != Role::label) {
      mapping_.columns.insert(mapping_.columns.end(), first, first + feature.width());
    } else if (feature.width() > 0) {
      add_label_column(feature, *first);
    }
    first += feature.width();
  }
  mapping_.graph_feature_count = tables_.features.table().columns;

  if (source_.k == 0 || source_.has(tag::coordinates)) return;
  coordinate_columns_ = resolve(source_.coordinates, feature_count());
  if (coordinate_columns_.empty()) {
    throw InputError(fmt::format("graph.coordinates must choose among the {}, numbered from 0",
                                 count_of(feature_count(), "feature column")));
  }
  std::vector<InputColumn>& columns = mapping_.columns;
  for (const Index column : coordinate_columns_)
    columns.insert(columns.begin() + mapping_.first_target(), InputColumn(columns[column]));
}

/// In place of the labels' one-hot columns, of which `column` is the first, this adds one column
/// that looks up each label's class.
void StoredGraphs::add_label_column(const Feature& places, InputColumn column) {
  const FeatureSource& source = places.source();
  GraphLabels& labels = node_labels_[source.output].emplace(source_.outputs()[source.output]);
  labels.add_values(source.formula ? labels.key() : places.files().front().nodes->place(),
                    source.one_hot.value());
  column.kind = InputColumn::Kind::table;
  column.offset = std::ssize(mapping_.tables);
  mapping_.columns.push_back(column);
  ++mapping_.target_count;
  for (int place = 0; const int known : labels.classify(labels.classes())) {
    mapping_.tables.push_back(known == no_class ? -1 - place : known);
    ++place;
  }
}

std::vector<const Feature*> StoredGraphs::all_columns() const {
  std::vector<const Feature*> all;
  std::vector lists{&features_, &tables_.features.features()};
  for (const OutputTables& output : tables_.outputs) lists.push_back(&output.targets.features());
  for (const std::vector<Feature>* list : lists) {
    for (const Feature& feature : *list) {
      if (feature.source().tag.role != Role::label) all.push_back(&feature);
    }
  }
  std::ranges::stable_partition(
      all, [](const Feature* feature) { return feature->source().tag.role != Role::target; });
  return all;
}

std::vector<const Feature*> StoredGraphs::columns(ColumnTag tag) const {
  std::vector<const Feature*> chosen = all_columns();
  std::erase_if(chosen, [&](const Feature* feature) { return feature->source().tag != tag; });
  return chosen;
}

const GraphLabels* StoredGraphs::labels(Index output) const {
  const std::optional<GraphLabels>& found =
      node_labels_[output] ? node_labels_[output] : tables_.outputs[output].labels;
  return found ? &*found : nullptr;
}

std::vector<const Feature*> StoredGraphs::targets(Index output) const {
  std::vector<const Feature*> chosen = columns(source_.target_tag());
  std::erase_if(chosen, [&](const Feature* target) { return target->source().output != output; });
  return chosen;
}

void StoredGraphs::resolve_source() {
  // The columns as they were read have their one-hot values, and a TU folder's default features.
  for (const Feature* feature : all_columns()) resolved_.set(feature->source().tag, {});
  for (const Feature* feature : all_columns()) resolved_.columns.push_back(feature->source());

  const std::optional<bool> closed = files_.all().front().layout.closing_offset;
  const auto agrees = [&](const SetFiles::File& file) {
    return file.layout.closing_offset == closed;
  };
  auto* const offsets = std::get_if<ByOffsets>(&resolved_.layout);
  if (offsets != nullptr && std::ranges::all_of(files_.all(), agrees)) offsets->is_closed = closed;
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
  Index place = 0;
  files_.for_each_range(graphs, [&](const GraphRange& range) {
    const bool is_safe = planes_->read(range, batch.graph_offsets[place], batch);
    if (const auto& edges = files_.all()[range.file].edges) edges->read(range, batch);
    for (const Index end = place + range.graphs; place < end; ++place) {
      if (!is_safe) doubtful.push_back(place);
    }
  });
  mapping().find_means(batch);
  for (const Index suspect : doubtful) {
    files_.for_each_range(graphs.part(suspect, 1),
                          [&](const GraphRange& range) { planes_->check(range, batch, suspect); });
  }

  const Matrix<const float> features = tables_.features.table();
  for (const Index graph : graphs)
    std::copy_n(features.row(graph), features.columns, std::back_inserter(batch.graph_features));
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
