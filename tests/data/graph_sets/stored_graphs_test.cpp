#include "data/graph_sets/stored/stored_graphs.h"

#include <cmath>
#include <numeric>
#include <thread>

#include "edge_conv/config/network_config.h"
#include "formats/arrays/npz.h"
#include "support/arrays.h"
#include "support/files.h"
#include "support/graph_sets.h"

namespace edgestep::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Arrays = std::vector<StoredArray>;
using Settings = std::vector<std::string>;

/// By default, graphs of 2, 0 and 3 nodes whose one feature counts from 1.
class StoredGraphsTest : public FolderTest {
 protected:
  void store(const Arrays& changes, const char* name = "a.h5", hsize_t chunk_rows = 0) const {
    Arrays arrays{{"x", {1, 2, 3, 4, 5}}, {"starts", {0, 2, 2}}, {"y", {7, 8, 7}}};
    arrays.insert(arrays.end(), changes.begin(), changes.end());
    write_hdf5(path(name), arrays, chunk_rows);
  }

  StoredGraphs open(const Settings& settings,
                    std::optional<bool> closing_offset = std::nullopt) const {
    std::vector<Value> assignments;
    for (const std::string& setting : settings) assignments.push_back(parse_assignment(setting));
    const fs::path file =
        write("c.yaml",
              "data: {files: a.h5, offsets: starts, features: [x], labels: y}\ngraph: {k: "
              "1}\nmodel: {kind: edge_conv}\nrun: {output: run}\n");
    return {Context(), read_network_config(Command::train, load_yaml(file), assignments).data,
            StoredGraphs::Truth::optional, closing_offset};
  }

  static PlainBatch read_all(const StoredGraphs& set) {
    std::vector<Index> graphs(set.size());
    std::iota(graphs.begin(), graphs.end(), 0);
    PlainBatch batch = read_plain(set, view_of(graphs));
    PlainBatch one_by_one;
    for (const Index graph : graphs) one_by_one.append(read_plain(set, {&graph, 1}), 0);
    EXPECT_EQ(std::tie(one_by_one.features, one_by_one.sources),
              std::tie(batch.features, batch.sources));
    return batch;
  }

  PlainBatch read(const Arrays& changes, const Settings& settings = {}) const {
    store(changes);
    return read_all(open(settings));
  }

  static void expect_default(const PlainBatch& batch) {
    EXPECT_THAT(batch.graph_offsets, ElementsAre(0, 2, 2, 5));
    EXPECT_THAT(batch.features, ElementsAre(1, 2, 3, 4, 5));
  }

  void expect_refusal(const Arrays& changes, const Settings& settings, const char* message) const {
    EXPECT_THAT([&] { read(changes, settings); }, is_refused_with(message));
  }

  /// The classes, then each graph's.
  std::pair<Settings, std::vector<int>> classes_of(const Arrays& changes,
                                                   const Settings& settings = {}) const {
    store(changes);
    const StoredGraphs set = open(settings);
    const GraphLabels& labels = *set.labels(0);
    labels.check_listed(true);
    return {labels.classes().names, labels.classify(labels.classes())};
  }

  void store_tu(const std::string& edges) const {
    write("tu/T_A.txt", edges);
    write("tu/T_graph_indicator.txt", "1\r\n1\r\n3\r\n3\r\n");
    write("tu/T_graph_labels.txt", "1\n-1\n1\n");
    write("tu/T_node_labels.txt", "5\n2\n2\n5\n");
  }
};

const std::string not_ragged = "data.offsets=null";

TEST_F(StoredGraphsTest, EveryLayoutGivesTheSameGraphs) {
  expect_default(read({}));
  expect_default(read({{"starts", {0, 2, 2, 5}}}));
  expect_default(read({{"id", {40, 40, 9, 9, 9}}, {"y_id", {40, 11, 9}}},
                      {not_ragged, "data.graph_ids=id", "data.labels.graph_ids=y_id"}));
  expect_default(read({{"x", {1, 2, NAN, 0, 0, 0, 3, 4, 5}, {3, 3}}, {"n", {2, 0, 3}}},
                      {not_ragged, "data.counts=n"}));
  expect_default(read({{"x", {1, 1, 9, 0, 2, 1, 9, 0, 9, 0, 9, 0, 3, 1, 4, 1, 5, 1}, {3, 3, 2}}},
                      {not_ragged, "data.mask={dataset: x, columns: -1}",
                       "data.features=[{dataset: x, columns: 0}]"}));
  EXPECT_THAT(read({{"x", {1, 2, 3, 4, 5, 6}, {3, 2, 1}}}, {not_ragged}).graph_offsets,
              ElementsAre(0, 2, 4, 6));
  EXPECT_THAT(read({{"id", {3, 5, 5, 5, 8}}}, {not_ragged, "data.graph_ids=id"}).graph_offsets,
              ElementsAre(0, 1, 4, 5));
}

TEST_F(StoredGraphsTest, AnyNumericTypeAndCompressionGiveTheSameGraphs) {
  for (const hid_t type :
       {H5T_STD_U8LE, H5T_STD_I16BE, H5T_STD_U64LE, H5T_IEEE_F32BE, H5T_IEEE_F64LE}) {
    store({{"x", {1, 2, 3, 4, 5}, {}, type}, {"starts", {0, 2, 2}, {}, type}}, "a.h5", 2);
    expect_default(read_all(open({})));
  }
}

TEST_F(StoredGraphsTest, TheLabelsOrAKeyOrTheModelTellAClosingEntryFromAnEmptyGraph) {
  store({{"starts", {0, 2, 5}}});
  EXPECT_EQ(open({}, true).size(), 3);
  EXPECT_EQ(open({"data.labels=absent"}, false).size(), 3);
  EXPECT_EQ(open({"data.labels=absent"}, true).size(), 2);
  EXPECT_EQ(open({"data.labels=absent", "data.closing_offset=false"}, true).size(), 3);
}

TEST_F(StoredGraphsTest, FeaturesAreSlicedLookedUpCentredScaledAndShifted) {
  NpzWriter table;
  table.add("t", NumberTable{{2, 3}, {1, 2, 3, 4, 5, 6}});
  table.write(path("t.npz"));
  const Arrays arrays{{"row", {1, 0, 0, 1, 1}},
                      {"own", {10, 20}},
                      {"far", {1e12, 1e12 + 1, 5, 5, 8}, {}, H5T_IEEE_F64LE}};
  const auto features = [&](const std::string& entry) {
    return read(arrays, {"data.features=[" + entry + "]"}).features;
  };
  EXPECT_THAT(features("{file: " + path("t.npz").string() +
                       ", dataset: t, rows: row, columns: '1:', scale: [1, 10], shift: 1}"),
              ElementsAre(6, 61, 3, 31, 3, 31, 6, 61, 6, 61));
  EXPECT_THAT(features("{dataset: own, rows: row}, x"),
              ElementsAre(20, 1, 10, 2, 10, 3, 20, 4, 20, 5));
  EXPECT_THAT(features("{dataset: far, centre: true, scale: 2}"), ElementsAre(-1, 1, -2, -2, 4));
  EXPECT_THAT(features("{dataset: row, one_hot: true}"), ElementsAre(0, 1, 1, 0, 1, 0, 0, 1, 0, 1));
  EXPECT_THAT(read(arrays, {"data.features=[x, row]", "graph.coordinates=[1]"}).coordinates,
              ElementsAre(1, 0, 0, 1, 1));
  EXPECT_THAT(read(arrays, {"graph.coordinates=row"}).coordinates, ElementsAre(1, 0, 0, 1, 1));
}

TEST_F(StoredGraphsTest, LabelsAreNumbersTextOrOneHotAndCanBeMappedOrIgnored) {
  using Result = std::pair<Settings, std::vector<int>>;
  EXPECT_EQ(classes_of({{"y", {10, 9, 10}, {3, 1}}}), Result({"9", "10"}, {1, 0, 1}));
  EXPECT_EQ(classes_of({{.name = "y", .texts = {"9", "10", "é"}}}),
            Result({"10", "9", "é"}, {1, 0, 2}));
  EXPECT_EQ(classes_of({{"y", {5, 0, 1, 5, 1, 0, 5, 0, 1}, {3, 3}}}, {"data.labels.columns='-2:'"}),
            Result({"0", "1"}, {1, 0, 1}));
  EXPECT_EQ(
      classes_of({{"y", {1, -1, 2}}},
                 {"data.labels={dataset: y, map: {1: b, 2: a}, ignore: [-1], classes: [b, c, a]}"}),
      Result({"b", "c", "a"}, {0, no_class, 2}));
  EXPECT_THAT(
      [&] {
        classes_of({{"y", {1, -1, 2}}});
      },
      is_refused_with("graph 1 has the label '-1', which often means unlabelled"));
  EXPECT_THAT([&] { classes_of({}, {"data.labels.classes=[7, 9]"}); },
              is_refused_with("graph 1 has the label '8', which is not a class"));
}

TEST_F(StoredGraphsTest, ManyFilesFollowOneAnotherAndMayGiveTheirNamesAsLabels) {
  for (int i = 10; i < 40; ++i)
    store({{"x", {1.0 * i, 0, 0, 0, 0}}}, ("f" + std::to_string(i) + ".h5").c_str());
  const Settings settings{"data.files=" + path("f*.h5").string(), "data.labels={per_file: true}"};
  EXPECT_EQ(read_all(open(settings)).features[100], 30);
  const StoredGraphs set = open(settings);
  EXPECT_EQ((*set.labels(0))[61], "f30");
  EXPECT_EQ(set.describe(61), "graph 1 of " + path("f30.h5").string());
  EXPECT_EQ(set.origin(62).first_node, 102);
}

TEST_F(StoredGraphsTest, StoredEdgesAreNumberedByFileOrByGraph) {
  const auto expected =
      ElementsAre(IsEmpty(), ElementsAre(0), ElementsAre(4, 3), IsEmpty(), ElementsAre(4));
  EXPECT_THAT(
      stored_neighbours(read({{"edge_index", {0, 4, 4, 3, 1, 2, 4, 2}, {2, 4}}}, {"graph=null"})),
      expected);
  EXPECT_THAT(
      stored_neighbours(read({{"e", {0, 1, 2, 0, 2, 2, 1, 0}, {4, 2}}, {"first", {0, 1, 1}}},
                             {"graph=null", "data.edges={dataset: e, offsets: first}"})),
      expected);
  expect_refusal({{"edge_index", {0, 0, 3, 1, 3, 4}, {2, 3}}}, {"graph=null"},
                 "graph 2 has 3 nodes, numbered from 2, but one of its edges names node 0");
  expect_refusal({}, {"graph=null"}, "set graph.k");
}

TEST_F(StoredGraphsTest, OnlyStoredValuesAreHeldAndEachArrayOnce) {
  store({{"r", {1, 0, 1, 1, 0}, {}, H5T_STD_I64LE},
         {"near", {1, 2, 3, 4}, {2, 2}},
         {"far", {5, 6}},
         {"wide", {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, {5, 3}}});
  const StoredGraphs set =
      open({"data.features=[{dataset: near, rows: r}, {dataset: wide, columns: 2}, "
            "{dataset: far, rows: r}, {dataset: wide, columns: [2, 0], scale: 2}]"});
  EXPECT_THAT(set.mapping().plane_bytes, ElementsAre(4, 8));
  const std::vector<float> features = read_all(set).features;
  EXPECT_THAT(std::vector(features.begin(), features.begin() + 12),
              ElementsAre(3, 4, 3, 6, 6, 2, 1, 2, 6, 5, 12, 8));
}

TEST_F(StoredGraphsTest, EachFileMayHaveATableOfItsOwn) {
  const StoredArray rows{"r", {1, 0, 1, 1, 0}};
  store({rows, {"t", {1, 2}}}, "a.h5");
  store({rows, {"t", {1, 2}}}, "b.h5");
  store({rows, {"t", {3, 4, NAN}}}, "c.h5");
  const Settings settings{"data.files=" + path("?.h5").string(),
                          "data.features=[{dataset: t, rows: r}]"};
  EXPECT_EQ(open(settings).mapping().tables.size(), 5);
  EXPECT_THAT(read_all(open(settings)).features,
              ElementsAre(2, 1, 2, 2, 1, 2, 1, 2, 2, 1, 4, 3, 4, 4, 3));
  store({{"r", {1, 0, 1, 2, 0}}, {"t", {1, 2}}}, "b.h5");
  EXPECT_THAT([&] { read_all(open(settings)); },
              is_refused_with("graph 2, node 1: 2 is not a row"));
  store({{"r", {1, 0, 1, 2, 0}}, {"t", {1, 2, NAN}}}, "b.h5");
  EXPECT_THAT([&] { read_all(open(settings)); },
              is_refused_with("graph 2, node 1: its row of 't': column 0 holds nan"));
}

TEST_F(StoredGraphsTest, ThreadsReadManyCompressedFilesAtOnce) {
  constexpr Index files = 40;
  for (Index i = 0; i < files; ++i) {
    const auto base = static_cast<double>(10 * i);
    store({{"x", {base, base, base + 1, base + 2, base + 3}}},
          ("f" + std::to_string(100 + i) + ".h5").c_str(), i % 3);
  }
  const StoredGraphs set = open({"data.files=" + path("f*.h5").string()});
  std::vector<std::jthread> threads;
  for (const Index step : {1, 3, 7, 11}) {
    threads.emplace_back([&set, step] {
      for (Index i = 0; i < 5 * files; ++i) {
        const Index graph = i * step % files * 3 + 2;
        const auto base = static_cast<float>(10 * (i * step % files));
        EXPECT_THAT(read_plain(set, {&graph, 1}).features,
                    ElementsAre(base + 1, base + 2, base + 3));
      }
    });
  }
}

TEST_F(StoredGraphsTest, AFileThatChangesWhileItIsOpenIsAnError) {
  const std::map<std::string, std::function<void()>> fates{
      {"cut short", [&] { resize_file(path("a.h5"), 100); }},
      {"removed", [&] { remove(path("a.h5")); }},
      {"replaced", [&] {
         store({}, "other.h5");
         rename(path("other.h5"), path("a.h5"));
       }}};
  for (const hsize_t chunk_rows : {0, 2}) {
    for (const auto& [fate, change] : fates) {
      store({}, "a.h5", chunk_rows);
      const StoredGraphs set = open({});
      change();
      EXPECT_THAT([&] { read_all(set); },
                  is_refused_with("a.h5 was " + fate + " while it was being read"));
    }
  }
}

TEST_F(StoredGraphsTest, ATuFolderGivesOneHotNodeLabelsAndItsEdges) {
  const Settings settings{"graph=null", "data={tu: " + path("tu").string() + "}"};
  store_tu("4, 3\n1, 2\n2, 1\n");
  const PlainBatch batch = read_all(open(settings));
  EXPECT_THAT(batch.graph_offsets, ElementsAre(0, 2, 2, 4));
  EXPECT_THAT(batch.features, ElementsAre(0, 1, 1, 0, 1, 0, 0, 1));
  EXPECT_THAT(stored_neighbours(batch),
              ElementsAre(ElementsAre(1), ElementsAre(0), ElementsAre(3), IsEmpty()));
  store_tu("1, 2\n2, 3\n");
  EXPECT_THAT([&] { open(settings); },
              is_refused_with("T_A.txt:2: this edge joins graph 1 to graph 3"));
}

TEST_F(StoredGraphsTest, BadDataNamesTheDatasetAndTheGraph) {
  expect_refusal({{"x", {1, 2, 3, NAN, 5}}}, {},
                 "dataset 'x': graph 2, node 1: column 0 holds nan");
  expect_refusal({{"x", {1, INFINITY, 3, 4, 5}}}, {"data.features=[{dataset: x, centre: true}]"},
                 "graph 0, node 1: column 0 holds inf");
  expect_refusal({{"x", {1, 2, 1e300, 4, 5}, {}, H5T_IEEE_F64LE}}, {}, "range of float32");
  expect_refusal({{"starts", {0, 3, 2}}}, {},
                 "dataset 'starts': graph 1 starts at row 3 and ends at 2");
  expect_refusal({{"starts", {0, 2, 6}}}, {},
                 "dataset 'starts': graph 1 ends at row 6, but there are only 5");
  expect_refusal({{"starts", {1, 2, 2}}}, {}, "graph 0 starts at row 1");
  expect_refusal({{"starts", {0, 2, 2, 4}}}, {}, "graph 2, the last, ends at row 4");
  expect_refusal({{"t", {1, 2, 3, 4, 5}}}, {"data.features=[{dataset: t, rows: x}]"},
                 "dataset 'x': graph 2, node 2: 5 is not a row of 't'");
  expect_refusal(
      {{"z", {1, 2, 3, 4}}}, {"data.features=[x, z]"},
      "dataset 'z': its shape is [4], but the first feature's starts with [5], so graph 2");
  expect_refusal({{"y", {1, 2, 3, 4}}}, {}, "dataset 'y': there are 4 labels for 3 graphs");
  expect_refusal({{"y", {1, 0.5, 1}}}, {}, "dataset 'y': graph 1: a label must be a whole number");
  expect_refusal({{"id", {1, 1, 2, 1, 3}}}, {not_ragged, "data.graph_ids=id"},
                 "graph id 1 follows 2 at row 3");
  expect_refusal({{"x", {1, 2, 3}, {3, 1}}, {"n", {1, 2, 1}}}, {not_ragged, "data.counts=n"},
                 "dataset 'n': graph 1 has 2 nodes");
  expect_refusal({}, {not_ragged}, "set data.offsets");
  expect_refusal({}, {"data.features=[{dataset: x, columns: 1}]"}, "`columns` must choose among 1");
  expect_refusal({}, {"graph.coordinates=[0, 1]"}, "must choose among the 1 feature column");
}

TEST_F(StoredGraphsTest, GraphIdsKeepAllTheir64Bits) {
  constexpr Index first = Index{1} << 62;
  const std::vector<Index> ids{first, first, first + 1, first + 2, first + 2};
  NpzWriter writer;
  writer.add("event", view_of(ids));
  writer.add("x", {{5}, {1, 2, 3, 4, 5}});
  writer.write(path("a.npz"));
  const StoredGraphs set = open(
      {"data={files: " + path("a.npz").string() + ", graph_ids: event, features: [x], labels: y}"});
  EXPECT_THAT(read_all(set).graph_offsets, ElementsAre(0, 2, 3, 5));
}

}  // namespace
}  // namespace edgestep::test
