#include "data/graph_sets/stored/graph_summaries.h"

#include <fmt/format.h>

#include <map>

#include "base/text.h"

namespace edgestep {
namespace {

/// Its values are held in doubles, whatever type a formula is to take them for.
class SummaryArray final : public Array {
 public:
  SummaryArray(std::string place, NumberFormat format, std::vector<double> values)
      : Array(std::move(place), {std::ssize(values)}),
        format_(format),
        values_(std::move(values)) {}

  void read_into(Index first, Index count, Numbers values, int /*axis*/) const override {
    Array::format().decode(bytes_of(view_of(values_).part(first, count)), values);
  }
  NumberFormat format() const override { return format_; }
  Index resident_bytes() const override { return view_of(values_).bytes(); }

 private:
  NumberFormat format_;
  std::vector<double> values_;
};

struct WantedSummary {
  FormulaColumn column;  ///< gives each node its graph's value, and knows only the one file
  std::vector<double> values;
};
using WantedSummaries = std::map<std::string, WantedSummary>;

void reserve_slabs(const WantedSummaries& wanted, const SetFiles& files, SlabCache& cache) {
  std::vector<const Array*> arrays = files.cuts().arrays(std::ssize(files.all()) - 1);
  for (const auto& [name, summary] : wanted)
    std::ranges::copy(summary.column.arrays(0), std::back_inserter(arrays));
  std::map<Index, Index> slab_bytes;
  for (const Array* array : arrays)
    slab_bytes[array->storage().number_in_cache] = array->storage().slab_bytes;
  Index bytes = 0;
  for (const auto& [number, own] : slab_bytes) bytes += own;
  cache.reserve(2 * bytes);
}

void summarise_range(GraphRange range, WantedSummaries& wanted) {
  range.file = 0;
  std::vector<double> spread(range.nodes);
  for (auto& [name, summary] : wanted) {
    summary.column.evaluate(range, spread.data());
    for (Index i = 0; i < range.graphs; ++i) {
      if (const RowRange nodes = range.nodes_of(i); nodes.count > 0)
        summary.values[range.first_graph + i] = spread[nodes.first];
    }
  }
}

}  // namespace

void add_summaries(const SetFiles& files, const std::vector<Formula>& formulas,
                   View<const char> is_selected, SlabCache& cache) {
  const SetFiles::File& file = files.all().back();
  WantedSummaries wanted;
  bool needs_pass = false;
  for (const Formula& formula : formulas) {
    for (const Formula::Operand& operand : formula.operands()) {
      if (!FormulaColumn::is_summary(operand, *file.tables) ||
          file.graph_rows->has_summary(operand.dataset))
        continue;
      wanted.emplace(operand.dataset, WantedSummary{FormulaColumn(formula.part(operand.dataset)),
                                                    std::vector<double>(is_selected.size)});
      needs_pass |= operand.summary != Formula::Summary::count || files.cuts().selects();
    }
  }
  if (wanted.empty()) return;
  for (auto& [name, summary] : wanted) summary.column.add_file(*file.tables, file.layout);

  std::vector<Index> graphs;
  for (Index graph = 0; graph < is_selected.size; ++graph) {
    if (is_selected[graph] != 0) graphs.push_back(file.first_graph + graph);
  }
  if (needs_pass) {
    reserve_slabs(wanted, files, cache);
    files.scan_uncounted(view_of(graphs),
                         [&](const GraphRange& range) { summarise_range(range, wanted); });
  } else {
    for (const Index graph : graphs) {
      wanted.begin()->second.values[graph - file.first_graph] =
          static_cast<double>(files.kept_nodes(graph));
    }
  }
  for (auto& [name, summary] : wanted) {
    file.graph_rows->add_summary(
        name, std::make_unique<SummaryArray>(
                  fmt::format("{}: {}", file.source->path().string(), quote(name)),
                  summary.column.format(0), std::move(summary.values)));
  }
}

}  // namespace edgestep
