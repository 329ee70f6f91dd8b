#pragma once

#include <unordered_map>

#include "base/view.h"
#include "data/graph_sets/classes.h"
#include "data/graph_sets/stored/feature.h"
#include "formats/arrays/array_source.h"

namespace edgestep {

/// The labels of a set's graphs, as text, after `map`. For labels of nodes, each value that some
/// node has takes the place of a graph.
class GraphLabels {
 public:
  explicit GraphLabels(const OutputSource& output);

  /// Adds the labels of the next file, which has this number in the set. A graph that is not
  /// selected has none.
  void read(ArraySource& file, Index number, View<const char> is_selected);
  /// Adds the values that the nodes have. Messages say that they lie in `place`.
  void add_values(const std::string& place, const std::vector<double>& values);

  /// The formula or the one-hot datasets, if the labels come from such.
  const std::vector<Feature>& features() const { return features_; }
  /// The key that describes the labels, for messages.
  const std::string& key() const { return key_; }

  Index size() const { return std::ssize(of_graph_); }
  const std::string& operator[](Index graph) const { return distinct_[of_graph_[graph]].name; }
  /// Whether these graphs' labels are whole numbers, rather than text that may look like them.
  bool are_numbers(View<const Index> graphs) const;

  /// The keys of `map` that no label has.
  std::vector<std::string> unmatched_keys() const;
  /// The classes that were given, or else the labels that are not ignored. Those are sorted, unless
  /// they are the names of one-hot datasets.
  Classes classes() const;
  /// Each graph's place among the classes, or no_class.
  std::vector<int> classify(const Classes& classes) const;
  /// Throws InputError for a label that is neither a class nor ignored, and, if it is `suspect`,
  /// for an unlisted label of -1.
  void check_listed(bool suspect) const;
  /// Throws InputError if two classes may be meant as one, unless the classes are listed.
  void refuse_doubtful_classes() const;

 private:
  struct Label {
    std::string name;
    bool ignored = false;
    bool is_number = false;
    std::string first_seen;  ///< for messages
  };

  template <class Place>
  int intern(const std::string& stored, bool is_number, const Place& place);
  /// The file's name, or that name without its numbers if only that is listed.
  std::string label_of_file(const std::filesystem::path& file) const;
  void read_numbers(const Array& array, View<const char> is_selected);
  /// The label of a graph whose values in features_ these are. The graph is a node of the range.
  int decode(const std::vector<std::vector<double>>& values, const GraphRange& range, Index node,
             const std::string& file);
  void read_features(ArraySource& file, Index number, View<const char> is_selected);

  GraphLabelSource source_;
  std::string key_;
  std::string targets_key_;
  std::vector<Feature> features_;
  std::unordered_map<std::string, int> by_stored_text_;
  std::vector<Label> distinct_;
  std::vector<int> of_graph_;
};

}  // namespace edgestep
