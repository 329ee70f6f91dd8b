// One step for each version of a record. A step gives each key that the version lacked the value
// that says what edgestep did then, whatever today's default is.
#include <algorithm>

#include "run/config/records.h"

namespace edgestep {
namespace {

class RecordEditor {
 public:
  explicit RecordEditor(Record& record) : record_(record) {}

  bool has(const std::string& key) const { return find(key) != nullptr; }
  std::string text_of(const std::string& key) const { return has(key) ? find(key)->text : ""; }

  /// A key that is there already keeps its value.
  void add(const std::string& key, const std::string& text) {
    Value& settings = record_.settings;
    if (!has(key)) settings.items.push_back({Value::Kind::scalar, text, {}, key, settings.origin});
  }

  /// The first key of a group always had a value, so its absence shows that the group was lost.
  void mark_if_lost(const std::vector<std::string>& group) {
    if (has(group.front())) return;
    std::ranges::copy_if(group, std::back_inserter(record_.unknown_keys),
                         [&](const std::string& key) { return !has(key); });
  }

 private:
  const Value* find(const std::string& key) const {
    return find_setting(record_.settings, {}, key);
  }

  Record& record_;
};

/// edgestep 0.1 wrote version 1 in both of its releases. The first left out groups by mistake.
void upgrade_embedding_from_1(RecordEditor record) {
  record.mark_if_lost(
      {"evaluate.recall_at", "evaluate.refit", "evaluate.folds", "evaluate.links.holdout"});
  record.mark_if_lost({"data.directed", "data.weighted", "data.duplicates", "data.bipartite"});
  record.add("model.purpose", "links");
  if (record.text_of("model.method") == "spectral") record.add("model.region_hops", "0");
  record.add("evaluate.recall_nodes", "1000");
  if (record.has("model.attention")) record.add("model.hop_decay", "1");
  if (record.has("train.seed")) record.add("evaluate.seed", record.text_of("train.seed"));
  if (record.has("data.edges.file")) record.add("data.edges.verbatim", "true");
  if (record.has("data.points.file")) record.add("graph.search", "exact");
  if (record.has("evaluate.labels.file")) record.add("evaluate.labels.verbatim", "true");
}

void upgrade_network_from_1(RecordEditor record) {
  record.add("data.check", "first");
  for (const char* key : {"data.formulas_in_float64", "data.row_by_row", "data.unpadded",
                          "data.standardise_targets", "evaluate.same_unit"})
    record.add(key, "true");
  record.add("evaluate.weighted", "false");
  record.add("graph.pad", "false");
  record.add("train.head_rate", "1");
  record.add("train.epsilon", "1e-08");
  record.add("train.loss", "cross_entropy");
  if (record.has("model.weights.file")) record.add("model.weights.settings", "new");
}

}  // namespace

Record upgrade_record(Value stored) {
  Record record{std::move(stored)};
  const RecordEditor editor(record);
  if (editor.text_of("format_version") == "1") {
    editor.text_of("model.kind") == "edge_conv" ? upgrade_network_from_1(editor)
                                                : upgrade_embedding_from_1(editor);
  }
  return record;
}

}  // namespace edgestep
