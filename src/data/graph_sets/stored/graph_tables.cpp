#include "data/graph_sets/stored/graph_tables.h"

#include "data/graph_sets/stored/graph_summaries.h"
#include "edgestep/error.h"

namespace edgestep {

GraphTables::GraphTables(const GraphSetSource& source, bool allows_unknown)
    : targets(source.list(tag::graph_targets), allows_unknown),
      features(source.list(tag::graph_features)),
      weights(source.list(tag::sample_weights)),
      select_(source.select) {
  if (source.has_labels() && source.truth_level == Level::graph) labels.emplace(source.labels);
}

const Array* GraphTables::array_of_graphs(ArraySource& file, const GraphSetSource& source,
                                          bool with_truth) {
  if (with_truth && source.labels.values.given() && source.truth_level == Level::graph)
    return &file[source.labels.values.dataset];
  for (const ColumnTag tag : {tag::graph_targets, tag::graph_features, tag::sample_weights}) {
    if (tag.role == Role::target && !with_truth) continue;
    for (const FeatureSource& column : source.list(tag)) {
      if (!column.formula) return &file[column.datasets().front()];
      for (const Formula::Operand& operand : column.formula->operands()) {
        if (!operand.summary) return &FormulaColumn::find(file, *column.formula, operand);
      }
    }
  }
  return nullptr;
}

void GraphTables::select(const SetFiles& files, SlabCache& cache, std::vector<char>& is_selected) {
  FormulaColumn& cut = select_.value();
  try {
    add_summaries(files, {cut.formula()}, view_of(is_selected), cache);
    cut.add_file(*files.all().back().graph_rows, Layout::of_graphs(std::ssize(is_selected)));
  } catch (const InputError& error) {
    // A model may remember a cut on the truth, which new files lack.
    throw InputError(std::string(error.what()) + "; to use every graph, set data.select to null");
  }
  for_each_block(files_, view_of(is_selected), [&](const GraphRange& range) {
    for (Index graph = range.first_graph; const double passes : cut.numbers(range))
      is_selected[graph++] = passes != 0 ? 1 : 0;
  });
}

void GraphTables::read(const SetFiles& files, SlabCache& cache) {
  ArraySource& file = *files.all().back().graph_rows;
  const Index graphs = files.all().back().layout.graphs();
  std::vector<char> is_selected(graphs, 1);
  if (select_) select(files, cache, is_selected);
  std::vector<Formula> formulas;
  for (const GraphValues* values : {&targets, &features, &weights}) {
    for (const Feature& feature : values->features()) {
      if (const auto& formula = feature.source().formula) formulas.push_back(*formula);
    }
  }
  add_summaries(files, formulas, view_of(is_selected), cache);
  for (Index graph = 0; graph < graphs; ++graph) {
    if (is_selected[graph] != 0) selected.push_back(graphs_ + graph);
  }
  if (labels) labels->read(file, view_of(is_selected));
  for (GraphValues* values : {&targets, &features, &weights})
    values->read(file, files_, view_of(is_selected));
  graphs_ += graphs;
  ++files_;
}

void GraphTables::drop_truth() {
  labels.reset();
  targets = GraphValues();
}

void GraphTables::finish() {
  selected.shrink_to_fit();
  for (GraphValues* values : {&targets, &features, &weights}) values->finish();
}

Index GraphTables::resident_bytes() const {
  Index bytes = view_of(selected).bytes();
  for (const GraphValues* values : {&targets, &features, &weights})
    bytes += values->table().size() * Index{sizeof(float)};
  return bytes;
}

}  // namespace edgestep
