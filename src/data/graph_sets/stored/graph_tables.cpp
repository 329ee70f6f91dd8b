#include "data/graph_sets/stored/graph_tables.h"

#include "data/graph_sets/stored/graph_summaries.h"
#include "edgestep/error.h"

namespace edgestep {

GraphTables::GraphTables(const GraphSetSource& source, bool allows_unknown)
    : outputs(source.output_count()),
      features(source.list(tag::graph_features)),
      weights(source.list(tag::sample_weights)),
      select_(source.select) {
  for (Index i = 0; i < source.output_count() && source.truth_level == Level::graph; ++i) {
    if (source.outputs()[i].labels.given()) outputs[i].labels.emplace(source.outputs()[i]);
    outputs[i].targets = GraphValues(source.targets_of(i), allows_unknown);
  }
}

const Array* GraphTables::array_of_graphs(ArraySource& file, const GraphSetSource& source,
                                          std::optional<Index> known_output) {
  const bool has_truth = known_output && source.truth_level == Level::graph;
  for (const std::vector<FeatureSource>& columns :
       {has_truth ? source.truth_of(*known_output) : std::vector<FeatureSource>(),
        source.list(tag::graph_features), source.list(tag::sample_weights)}) {
    for (const FeatureSource& column : columns) {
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
  const auto add_formulas = [&](const std::vector<Feature>& columns) {
    for (const Feature& column : columns) {
      if (const auto& formula = column.source().formula) formulas.push_back(*formula);
    }
  };
  for (const auto& [labels, targets] : outputs)
    add_formulas(labels ? labels->features() : targets.features());
  add_formulas(features.features());
  add_formulas(weights.features());
  add_summaries(files, formulas, view_of(is_selected), cache);
  for (Index graph = 0; graph < graphs; ++graph) {
    if (is_selected[graph] != 0) selected.push_back(graphs_ + graph);
  }
  for (auto& [labels, targets] : outputs) {
    if (labels) labels->read(file, files_, view_of(is_selected));
    targets.read(file, files_, view_of(is_selected));
  }
  for (GraphValues* values : {&features, &weights})
    values->read(file, files_, view_of(is_selected));
  graphs_ += graphs;
  ++files_;
}

void GraphTables::finish() {
  selected.shrink_to_fit();
  for (OutputTables& output : outputs) output.targets.finish();
  for (GraphValues* values : {&features, &weights}) values->finish();
}

Index GraphTables::resident_bytes() const {
  Index floats = features.table().size() + weights.table().size();
  // A job holds each output's truth once more, beside the other outputs'.
  for (const auto& [labels, targets] : outputs)
    floats += 2 * (labels ? labels->size() : targets.table().size());
  return view_of(selected).bytes() + floats * Index{sizeof(float)};
}

}  // namespace edgestep
