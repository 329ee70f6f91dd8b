#include "data/edges/adjacency_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "edgestep/error.h"

namespace edgestep {
namespace {

bool has_only_numbers(std::string_view line) {
  return line.find_first_not_of("0123456789 \t\r") == std::string_view::npos;
}

}  // namespace

bool is_adjacency_list(std::string_view start) {
  std::set<std::string> nodes;
  std::map<std::size_t, std::size_t> lengths;
  Fields fields;
  for (std::size_t end = start.find('\n'); end != std::string_view::npos; end = start.find('\n')) {
    const std::string_view line =
        start.substr(0, end - (end > 0 && start[end - 1] == '\r' ? 1 : 0));
    start.remove_prefix(end + 1);
    if (line.starts_with('#') || !fields.split(line, blanks) || fields.size() == 0) continue;
    if (!has_only_numbers(line) || !nodes.emplace(fields[0]).second) return false;
    ++lengths[fields.size()];
  }
  const auto is_usual = [&](const auto& length) { return 10 * length.second > 8 * nodes.size(); };
  return lengths.size() >= 3 && lengths.rbegin()->first > 3 &&
         std::ranges::none_of(lengths, is_usual);
}

EdgeListFormat read_adjacency_list(TextStream stream, const EdgeSink& sink) {
  TableLines lines(std::move(stream), {});
  Fields fields;
  while (const auto line = lines.next()) {
    if (!has_only_numbers(*line) || !fields.split(*line, blanks)) {
      throw InputError(fmt::format("{}: this adjacency list has whole numbers, but this line is {}",
                                   lines.reader().place(lines.number()), quote(*line)));
    }
    if (fields.size() == 1) sink.node(fields[0], 0);
    for (std::size_t i = 1; i < fields.size(); ++i) sink.edge(fields[0], fields[i], 1);
  }
  return {"an adjacency list"};
}

}  // namespace edgestep
