#pragma once

#include "data/graph_sets/stored/joined_tables.h"

namespace edgestep {

/// A file's arrays of whole graphs. A flat table repeats a graph's label in each of its rows, and
/// such a column comes with one row for each graph.
class GraphRows final : public ArraySource {
 public:
  GraphRows(JoinedTables& file, const Layout& layout)
      : ArraySource(file.path()), file_(file), layout_(layout) {}

  bool has(const std::string& name) const override { return file_.has(name); }
  std::vector<std::string> members(const std::string& name) const override {
    return file_.members(name);
  }
  Index resident_bytes() const override;

  /// Adds an array that was computed from the nodes.
  void add_summary(const std::string& name, std::unique_ptr<Array> array) {
    summaries_[name] = std::move(array);
  }
  bool has_summary(const std::string& name) const { return summaries_.contains(name); }

 private:
  const Array& find_or_open(const std::string& name, bool as_pairs) override;
  std::unique_ptr<Array> open(const std::string& name, bool as_pairs) override;

  JoinedTables& file_;
  const Layout& layout_;
  Arrays summaries_;
};

}  // namespace edgestep
