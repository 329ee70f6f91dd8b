// libFuzzer's entry to each parser that edgestep wrote; EDGESTEP_PARSER says which. Any input must
// give a result or an InputError. tools/fuzz runs them.
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>

#include "api/model_choice.h"
#include "data/graph_sets/stored/tu_folder.h"
#include "edge_conv/config/classifier_config.h"
#include "embedding/embedding_config.h"
#include "formats/arrays/npy.h"
#include "formats/arrays/safetensors.h"

namespace edgestep {
namespace {

namespace fs = std::filesystem;

/// In the working folder, which tools/fuzz makes for this process alone.
fs::path store(const char* name, std::string_view bytes) {
  std::ofstream(name, std::ios::binary) << bytes;
  return name;
}

/// Tables, Matrix Market and GraphML. The last byte chooses the settings.
void read_edges(std::string_view bytes) {
  const auto bit = [&](int place) { return (bytes.back() >> place & 1) != 0; };
  GraphSource source{{{store("edges", bytes.substr(0, bytes.size() - 1))}}, bit(0), bit(1), bit(2)};
  if (bit(4)) source.edges.table.header = bit(5);
  if (bit(6)) source.edges.target = bit(5) ? "2" : "to";
  if (bit(7)) source.edges.table.skip = 1;
  if (bit(3)) source.edges.time = "2";
  const NamedGraph named = read_graph(Context(), source);
  read_node_list(Context(), source.edges.table, "among", named.ids);
  read_pairs(Context(), source.edges, "pairs", named);
  read_labels(Context(), {source.edges.table}, named);
}

void read_npy(std::string_view bytes) {
  const std::unique_ptr<Array> array = parse_npy(std::string(bytes), "");
  if (!array->holds_text()) array->read_all();
  array->read_text(0, array->rows());
  if (array->shape().size() > 1) array->read_text(0, array->shape()[1], 1);
}

void read_yaml(std::string_view bytes) {
  const Value document = load_yaml(store("config", bytes));
  if (find_model_kind({document}) == ModelKind::edge_conv) {
    to_yaml(read_classifier_config(Command::train, document, {}));
  } else {
    to_yaml(read_embedding_config(Command::train, document, {}));
  }
}

/// The files lie one after another, with @ between them.
void read_tu(std::string_view bytes) {
  for (const char* name :
       {"G_A.txt", "G_graph_indicator.txt", "G_graph_labels.txt", "G_node_attributes.txt"}) {
    const std::size_t end = std::min(bytes.size(), bytes.find('@'));
    store(name, bytes.substr(0, end));
    bytes.remove_prefix(std::min(bytes.size(), end + 1));
  }
  GraphSetSource source{.tu = "."};
  read_tu_folder(source);
}

using Parser = void (*)(std::string_view);

Parser choose_parser() {
  std::cerr.setstate(std::ios::failbit);
  const std::map<std::string, Parser> parsers{
      {"edges", read_edges},
      {"npy", read_npy},
      {"yaml", read_yaml},
      {"tu", read_tu},
      {"safetensors", [](std::string_view bytes) { parse_safetensors(bytes, ""); }}};
  const char* name = std::getenv("EDGESTEP_PARSER");
  return parsers.at(name != nullptr ? name : "");
}

}  // namespace
}  // namespace edgestep

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const edgestep::Parser parse = edgestep::choose_parser();
  try {
    if (size > 0) parse({data, size});
  } catch (const edgestep::InputError&) {
    return 0;
  }
  return 0;
}
