#include "data/graph_sets/stored/set_files.h"

#include <fmt/format.h>
#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "data/read_ahead.h"
#include "edgestep/error.h"
#include "formats/parquet/parquet_source.h"
#include "formats/tables/table_writer.h"

namespace edgestep {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_open_files = 16;

/// Links and other spellings of a path lead to one inode. So may the parts of two folders.
void refuse_repeated_files(const std::vector<fs::path>& files) {
  std::map<std::tuple<dev_t, ino_t, fs::path>, fs::path> seen;
  for (const fs::path& listed : files) {
    std::error_code ignored;
    for (const fs::path& file :
         is_directory(listed, ignored) ? parquet_parts(listed) : std::vector{listed}) {
      struct stat status {};
      const fs::path if_absent = stat(file.c_str(), &status) == 0 ? "" : file;
      const auto [earlier, is_new] =
          seen.try_emplace({status.st_dev, status.st_ino, if_absent}, file);
      if (is_new) continue;
      throw InputError(fmt::format(
          "{} is among the files twice{}; name it once", file.string(),
          earlier->second == file ? ""
                                  : ", since it is the same file as " + earlier->second.string()));
    }
  }
}

GraphIds read_distinct_ids(ArraySource& file, const ArrayPart& part) {
  std::vector<Index> ids;
  IdColumn(file, part).for_each([&](Index /*row*/, Index id) {
    if (ids.empty() || id != ids.back()) ids.push_back(id);
  });
  file.close();
  return GraphIds(std::move(ids));
}

}  // namespace

std::vector<fs::path> SetFiles::expand(const std::vector<fs::path>& patterns) {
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
  refuse_repeated_files(files);
  return files;
}

SetFiles::File& SetFiles::add(std::unique_ptr<ArraySource> source) {
  first_graphs_.push_back(graphs());
  files_.push_back({std::move(source), graphs(), nodes()});
  use(std::ssize(files_) - 1);
  return files_.back();
}

Index SetFiles::graphs() const {
  return files_.empty() ? 0 : files_.back().first_graph + files_.back().layout.graphs();
}

Index SetFiles::nodes() const {
  if (files_.empty()) return 0;
  const std::vector<Node>& sizes = files_.back().layout.sizes;
  return std::accumulate(sizes.begin(), sizes.end(), files_.back().first_node);
}

Index SetFiles::stored_nodes(Index graph) const {
  const File& file = of(graph);
  return file.layout.sizes[graph - file.first_graph];
}

void SetFiles::refuse_divided_graphs(const ArrayPart& graph_ids) const {
  std::map<Index, const File*> by_first_id;
  for (const File& file : files_) {
    if (const auto& ends = file.layout.end_ids) by_first_id.emplace(ends->first, &file);
  }
  for (const File& file : files_) {
    const auto& ends = file.layout.end_ids;
    if (!ends || ends->first == ends->second || !by_first_id.contains(ends->second)) continue;
    ArraySource& next = *by_first_id[ends->second]->source;
    const GraphIds own = read_distinct_ids(*file.source, graph_ids);
    const auto is_shared = [&](Index id) { return own.graph_of(id).has_value(); };
    if (std::ranges::count_if(read_distinct_ids(next, graph_ids).all(), is_shared) > 1) continue;
    throw InputError(fmt::format(
        "the rows of graph id {} end {} and go on in {}, but each file must hold whole graphs; {}",
        ends->second, file.source->path().string(), next.path().string(),
        has_parquet_extension(next.path())
            ? "name the folder in place of its parts, which are then read as one table"
            : "put them together in one file"));
  }
}

Index SetFiles::number_of(Index graph) const {
  return std::ranges::upper_bound(first_graphs_, graph) - first_graphs_.begin() - 1;
}

void SetFiles::use(Index number) const {
  std::unique_lock lock(mutex_);
  if (std::ranges::find(open_, number) == open_.end()) open_.push_back(number);
  if (open_.size() <= most_open_files) return;
  const Index oldest = open_.front();
  open_.pop_front();
  lock.unlock();
  files_[oldest].source->close();
}

GraphRange SetFiles::next_range(View<const Index> graphs) const {
  const Index number = number_of(graphs[0]);
  const Layout& layout = files_[number].layout;
  GraphRange range{number, layout, graphs[0] - first_graphs_[number], 1};
  range.nodes = layout.sizes[range.first_graph];
  for (; range.graphs < graphs.size; ++range.graphs) {
    const Index next = range.first_graph + range.graphs;
    if (graphs[range.graphs] != graphs[0] + range.graphs || next == layout.graphs() ||
        layout.first_row(next) != layout.end_row(next - 1) ||
        (layout.end_row(next) - range.first_row()) * layout.padded_size > most_cells_per_range) {
      break;
    }
    range.nodes += layout.sizes[next];
  }
  return range;
}

Index SetFiles::kept_nodes(Index graph) const {
  const File& file = of(graph);
  return cuts_.limit(
      (cuts_.selects() ? file.selected_nodes : file.layout.sizes)[graph - file.first_graph]);
}

void SetFiles::count_selected_nodes(View<const Index> graphs) {
  if (!cuts_.selects()) return;
  for (File& file : files_) file.selected_nodes.resize(file.layout.graphs());
  scan(graphs, &SetFiles::select_nodes, [&](const GraphRange& range) {
    for (Index i = 0; i < range.graphs; ++i) {
      files_[range.file].selected_nodes[range.first_graph + i] =
          static_cast<Node>(range.nodes_of(i).count);
    }
    return [] {};
  });
}

void SetFiles::select_nodes(GraphRange& range) const {
  if (files_.size() > most_open_files) use(range.file);
  leave_out_padding(range);
  cuts_.apply_selection(range);
}

void SetFiles::cut_nodes(GraphRange& range) const {
  select_nodes(range);
  cuts_.apply_limit(range);
}

void SetFiles::scan_uncounted(View<const Index> graphs,
                              const std::function<void(const GraphRange&)>& visit) const {
  scan(graphs, &SetFiles::cut_nodes, [&](const GraphRange& range) {
    visit(range);
    return [] {};
  });
}

void SetFiles::prepare(GraphRange& range) const {
  select_nodes(range);
  const File& file = files_[range.file];
  for (Index i = 0; i < range.graphs && cuts_.selects(); ++i) {
    if (range.nodes_of(i).count == file.selected_nodes[range.first_graph + i]) continue;
    throw InputError(
        fmt::format("{} has changed since it was opened", file.source->path().string()));
  }
  cuts_.apply_limit(range);
}

void SetFiles::prefetch(Index graph) const {
  const File& file = of(graph);
  const Index first = file.layout.first_row(graph - file.first_graph);
  const RowRange rows{first, file.layout.end_row(graph - file.first_graph) - first};
  for (const Array* array : file.node_arrays) array->prefetch(rows);
}

void SetFiles::for_each_range(View<const Index> graphs,
                              const std::function<void(const GraphRange&)>& visit) const {
  for (Index done = 0; done < graphs.size;) {
    GraphRange range = next_range(graphs.part(done, graphs.size - done));
    if (done + range.graphs < graphs.size) prefetch(graphs[done + range.graphs]);
    prepare(range);
    visit(range);
    finish(range);
    done += range.graphs;
  }
}

void SetFiles::scan(View<const Index> graphs, const RangeReader& read) const {
  scan(graphs, &SetFiles::prepare, read);
}

void SetFiles::scan(View<const Index> graphs, void (SetFiles::*preparation)(GraphRange&) const,
                    const RangeReader& read) const {
  const Index threads = ReadAhead::usual_threads();
  std::vector<std::optional<GraphRange>> ranges(ReadAhead::slots_for(threads));
  std::vector<std::function<void()>> sequels(ranges.size());
  const auto choose = [&](Index slot) {
    if (graphs.empty()) return false;
    const Index count = ranges[slot].emplace(next_range(graphs)).graphs;
    graphs = graphs.part(count, graphs.size - count);
    return true;
  };
  const auto read_range = [&](Index slot) {
    GraphRange& range = ranges[slot].value();
    (this->*preparation)(range);
    sequels[slot] = read(range);
    finish(range);
  };
  for (ReadAhead ahead(threads, {choose, read_range}); const auto slot = ahead.next();
       ahead.release()) {
    heartbeat();
    sequels[*slot]();
  }
}

void SetFiles::leave_out_padding(GraphRange& range) const {
  const Layout& layout = range.layout;
  const Index cells = range.rows() * layout.padded_size;
  if (range.nodes == cells) return;

  const File& file = files_[range.file];
  std::vector<Index> filled;
  filled.reserve(range.nodes);
  if (file.mask != nullptr) {
    std::vector<double> flags(cells);
    GraphRange{range.file, layout, range.first_graph, range.graphs, cells}.read(
        *file.mask, {&file.mask_column, 1}, flags.data());
    for (Index cell = 0; cell < cells; ++cell) {
      if (std::abs(flags[cell]) > 0) filled.push_back(cell);
    }
    if (std::ssize(filled) != range.nodes) file.mask->fail("it has changed since it was opened");
  } else {
    for (Index i = 0; i < range.graphs; ++i) {
      for (Index node = 0; node < layout.sizes[range.first_graph + i]; ++node)
        filled.push_back(i * layout.padded_size + node);
    }
  }
  range.cells = std::move(filled);
}

void SetFiles::finish(const GraphRange& range) const {
  if (files_.size() <= most_open_files) return;
  // If another thread has closed the file meanwhile, this one may have opened it again.
  std::unique_lock lock(mutex_);
  if (std::ranges::find(open_, range.file) != open_.end()) return;
  lock.unlock();
  files_[range.file].source->close();
}

Index SetFiles::resident_bytes() const {
  constexpr Index per_graph = 2 * sizeof(Index) + sizeof(Node) + sizeof(int);
  constexpr Index per_open_file = Index{1} << 20;
  const std::scoped_lock lock(mutex_);
  Index bytes = graphs() * per_graph + std::ssize(open_) * per_open_file;
  for (const File& file : files_)
    bytes += file.source->resident_bytes() + file.tables->resident_bytes() +
             file.graph_rows->resident_bytes() + view_of(file.selected_nodes).bytes();
  return bytes;
}

void SetFiles::require_unchanged() const {
  for (const File& file : files_) file.source->require_unchanged();
}

}  // namespace edgestep
