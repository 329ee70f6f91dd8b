#include "data/graph_sets/stored/graph_rows.h"

#include <algorithm>
#include <numeric>

#include "data/graph_sets/stored/chosen_rows.h"
#include "formats/arrays/memory_arrays.h"

namespace edgestep {

Index GraphRows::resident_bytes() const {
  Index bytes = ArraySource::resident_bytes();
  for (const auto& [name, array] : summaries_) bytes += array->resident_bytes();
  return bytes;
}

const Array& GraphRows::find_or_open(const std::string& name, bool as_pairs) {
  if (has_summary(name)) return *summaries_[name];
  return file_.repeats_by_node(name) ? ArraySource::find_or_open(name, as_pairs) : file_[name];
}

std::unique_ptr<Array> GraphRows::open(const std::string& name, bool /*as_pairs*/) {
  const Array& array = file_[name];
  // Even a graph with no row has an id.
  if (file_.is_id_of_nodes(name) && array.format().is_integer()) {
    const NumberFormat format{array.format().kind, std::min<Index>(array.format().bytes, 8)};
    std::string bytes;
    bytes.reserve(layout_.graphs() * format.bytes);
    for (const Index& id : layout_.ids.all())
      bytes += bytes_of(View<const Index>{&id, 1}).substr(0, format.bytes);
    return std::make_unique<BinaryArray>(array.place(), std::vector{layout_.graphs()}, format,
                                         std::move(bytes));
  }
  std::vector<Index> by_row;
  if (!std::ranges::is_sorted(layout_.first_nodes)) {
    by_row.resize(layout_.graphs());
    std::iota(by_row.begin(), by_row.end(), 0);
    std::ranges::sort(by_row, {}, [&](Index graph) { return layout_.first_nodes[graph]; });
  }
  return choose_rows(array,
                     {view_of(layout_.first_nodes), view_of(layout_.sizes), view_of(by_row)});
}

}  // namespace edgestep
