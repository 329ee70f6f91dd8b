#include "io/edge_list.h"

#include <fmt/format.h>

#include <limits>

#include "core/log.h"
#include "edgestep/error.h"
#include "io/hdf5_reader.h"
#include "io/table_reader.h"

namespace edgestep {
namespace {

bool is_valid_weight(double weight) {
  using Limits = std::numeric_limits<float>;
  return weight == 0 || (weight >= Limits::min() && weight <= Limits::max());
}

std::string invalid_weight(double weight) {
  return fmt::format("a weight must be 0, or from 1.2e-38 to 3.4e38, but this one is {}", weight);
}

EdgeListFormat read_text(const EdgeSource& source, const std::string& key, bool weighted,
                         const EdgeVisitor& visit) {
  if (!source.dataset.empty()) {
    throw InputError(fmt::format("{}.dataset is set, but {} is not an HDF5 file", key,
                                 source.table.file.string()));
  }
  std::vector<Column> columns{
      {"source", source.source, {"source", "src", "from", "head", "start", "user", "node1", "id1"}},
      {"target",
       source.target,
       {"target", "dst", "dest", "destination", "to", "tail", "end", "item", "node2", "id2"}}};
  if (weighted) columns.push_back({"weight", source.weight, {"weight"}});

  TableReader table(source.table, key, std::move(columns));
  while (table.next()) {
    const double weight = weighted ? table.number(2) : 1;
    if (!is_valid_weight(weight)) table.fail(invalid_weight(weight));
    visit(table[0], table[1], static_cast<float>(weight));
  }
  return {table.description(), table.header_in_doubt()};
}

Hdf5Dataset open_weights(const EdgeSource& source, const std::string& key, hsize_t edges) {
  if (source.weight.empty()) {
    throw InputError(
        fmt::format("{} is an HDF5 file, so {}.weight must name its dataset of weights",
                    source.table.file.string(), key));
  }
  Hdf5Dataset weights(source.table.file, source.weight);
  if (weights.shape() != std::vector{edges} && weights.shape() != std::vector<hsize_t>{edges, 1}) {
    weights.fail(fmt::format("expected a weight for each edge, [{}], but found {}", edges,
                             weights.shape_text()));
  }
  return weights;
}

EdgeListFormat read_hdf5(const EdgeSource& source, const std::string& key, bool weighted,
                         const EdgeVisitor& visit) {
  if (!source.source.empty() || !source.target.empty()) {
    throw InputError(
        fmt::format("{0}.source and {0}.target are columns of a text table, but {1} "
                    "is an HDF5 file; name its dataset with {0}.dataset",
                    key, source.table.file.string()));
  }
  const std::string name = source.dataset.empty() ? "edge_index" : source.dataset;
  const Hdf5Dataset ends(source.table.file, name);
  const std::vector<hsize_t>& shape = ends.shape();
  if (shape.size() != 2 || (shape[0] != 2 && shape[1] != 2)) {
    ends.fail("expected the shape [2, edges] or [edges, 2], but found " + ends.shape_text());
  }
  const bool by_rows = shape[0] != 2;
  if (shape[0] == shape[1]) warn("{} is [2, 2]; its first row is taken for the sources", name);
  const hsize_t edges = shape[by_rows ? 0 : 1];
  std::optional<Hdf5Dataset> weight_dataset;
  if (weighted) weight_dataset = open_weights(source, key, edges);

  constexpr hsize_t block = 1 << 18;
  for (hsize_t first = 0; first < edges; first += block) {
    const hsize_t count = std::min(block, edges - first);
    const std::vector<std::string> ids = ends.read_text(
        by_rows ? Hdf5Region{{first, 0}, {count, 2}} : Hdf5Region{{0, first}, {2, count}});
    std::vector<double> weights(count, 1);
    if (weight_dataset) {
      Hdf5Region region = weight_dataset->whole();
      region.start[0] = first;
      region.count[0] = count;
      weights = weight_dataset->read<double>(region);
    }
    for (hsize_t i = 0; i < count; ++i) {
      const std::string& from = ids[by_rows ? 2 * i : i];
      const std::string& to = ids[by_rows ? 2 * i + 1 : count + i];
      if (from.empty() || to.empty()) ends.fail(fmt::format("edge {} has an empty id", first + i));
      if (!is_valid_weight(weights[i])) {
        weight_dataset->fail(fmt::format("edge {}: {}", first + i, invalid_weight(weights[i])));
      }
      visit(from, to, static_cast<float>(weights[i]));
    }
  }
  return {fmt::format("HDF5 dataset {} {}", name, ends.shape_text())};
}

}  // namespace

EdgeListFormat read_edge_list(const EdgeSource& source, const std::string& key, bool weighted,
                              const EdgeVisitor& visit) {
  return (is_hdf5(source.table.file) ? read_hdf5 : read_text)(source, key, weighted, visit);
}

}  // namespace edgestep
