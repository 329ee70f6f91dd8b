// libFuzzer's entry to each parser that edgestep wrote; EDGESTEP_PARSER says which. Any input must
// give a result or an InputError. tools/fuzz runs them.
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>

#include "api/model_choice.h"
#include "base/text.h"
#include "data/graph_sets/stored/tu_folder.h"
#include "edge_conv/config/network_config.h"
#include "embedding/embedding_config.h"
#include "formats/arrays/npy.h"
#include "formats/arrays/safetensors.h"
#include "formats/formula.h"
#include "formats/input_file.h"
#include "formats/parquet/parquet_array.h"
#include "formats/parquet/table_log.h"
#include "formats/text/time_reader.h"

namespace edgestep {
namespace {

namespace fs = std::filesystem;

/// In the working folder, which tools/fuzz makes for this process alone.
fs::path store(const char* name, std::string_view bytes) {
  std::ofstream(name, std::ios::binary) << bytes;
  return name;
}

/// A table's first column, and then its description or its error.
std::string list_rows(const fs::path& file, std::size_t block_bytes) {
  std::string rows;
  try {
    TableReader table(TextStream(file), {file, ',', false}, {[](const auto&) { return false; }},
                      block_bytes);
    table.select({{"source", 0}});
    while (table.next()) (rows += table[0]) += '\n';
    return rows + table.description();
  } catch (const InputError& error) {
    return rows + error.what();
  }
}

/// The lines that follow a table's head must read alike wherever their blocks end.
void compare_blocks(std::string_view bytes) {
  std::string text;
  for (int line = 0; line < 100; ++line) text += "a,b\n";
  const fs::path file = store("blocks", text += bytes);
  if (list_rows(file, bytes.size() / 5) != list_rows(file, text.size())) std::abort();
}

/// Tables, Matrix Market and GraphML. The last byte chooses the settings.
void read_edges(std::string_view bytes) {
  compare_blocks(bytes);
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
    to_yaml(read_network_config(Command::train, document, {}));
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

/// A table of two columns that has the given levels, as a damaged file might give them.
class GivenLevels final : public ParquetFile {
 public:
  explicit GivenLevels(std::string_view bytes) : bytes_(bytes.substr(1)) {
    const int depth = static_cast<unsigned char>(bytes[0]) % 3;
    for (const char* name : {"a", "b"}) {
      ParquetColumn column{
          name, "", ParquetColumn::Kind::numbers, {NumberFormat::Kind::signed_integer, 1}};
      for (int list = 1; list <= depth; ++list)
        column.list_levels.push_back(static_cast<std::int16_t>(2 * list));
      column.value_level = static_cast<std::int16_t>(2 * depth + 1);
      columns_.push_back(column);
    }
  }

  const std::vector<ParquetColumn>& columns() const override { return columns_; }
  Index row_groups() const override { return 2; }
  Index rows(Index group) const override {
    return std::ranges::count_if(chunk(group, 0),
                                 [&](char entry) { return repetition_of(entry) == 0; });
  }
  Index entries(Index group, Index column) const override {
    return std::ssize(chunk(group, column));
  }
  void scan(Index group, Index column,
            const std::function<void(const ParquetEntries&)>& visit) const override {
    for (const char& entry : chunk(group, column)) {
      const std::int16_t most = columns_[0].value_level;
      const std::int16_t repetition = repetition_of(entry);
      const auto definition = std::min(most, static_cast<std::int16_t>(entry >> 2 & 15));
      const std::size_t values = definition == most ? 1 : 0;
      visit({1, &definition, &repetition, static_cast<Index>(values), {&entry, values}});
    }
  }

 private:
  std::string_view chunk(Index group, Index column) const {
    return bytes_.substr((2 * group + column) * (bytes_.size() / 4), bytes_.size() / 4);
  }
  std::int16_t repetition_of(char entry) const {
    return static_cast<std::int16_t>(
        std::min<Index>(entry & 3, std::ssize(columns_[0].list_levels)));
  }

  std::string_view bytes_;
  std::vector<ParquetColumn> columns_;
};

void read_whole(const Array& array) {
  if (!array.holds_text()) array.read_all();
  array.read_cells(0, array.rows());
  array.read_text(0, array.rows());
}

void read_levels(std::string_view bytes) {
  std::vector<ParquetPart> parts;
  parts.emplace_back(
      store("levels", bytes),
      ParquetModule{"", [](const std::string& file) -> std::unique_ptr<ParquetFile> {
                      static std::string stored;
                      return std::make_unique<GivenLevels>(stored = read_bytes(file));
                    }});
  const ParquetTable table(std::move(parts));
  std::vector<std::shared_ptr<const ColumnLayout>> layouts;
  const auto cache = std::make_shared<SlabCache>();
  for (const char* name : {"a", "b"})
    read_whole(ParquetArray("", table, name, (bytes[0] & 64) != 0, layouts, cache));
}

void read_database(std::string_view bytes) {
  const std::unique_ptr<ArraySource> file = open_array_source(store("database", bytes));
  for (const std::string& table : file->members("")) {
    for (const std::string& column : file->members(table)) {
      if (column == "event") file->group_rows_by(member_name(table, column));
    }
    for (const std::string& column : file->members(table))
      read_whole((*file)[member_name(table, column)]);
  }
}

/// The last byte chooses the variables' type.
void read_formula(std::string_view bytes) {
  const Formula formula(std::string(bytes.substr(0, bytes.size() - 1)));
  const NumberFormat format{static_cast<NumberFormat::Kind>(bytes.back() & 3),
                            1 << (bytes.back() >> 2 & 3)};
  constexpr std::array values{0.0, 1.0, -7.0, 0x1p52, double{NAN}};
  std::array<double, values.size()> results{};
  formula.evaluate(std::vector<Formula::Column>(formula.operands().size(), {values.data(), format}),
                   {results.data(), std::ssize(results)});
}

/// A time on each line.
void read_times(std::string_view bytes) {
  TimeReader times;
  std::istringstream lines{std::string(bytes)};
  for (std::string line; std::getline(lines, line);) {
    const std::optional<double> number = parse_number<double>(line);
    if (number ? times.add(*number) : times.add(std::string_view(line))) return;
  }
  times.finish("");
}

void read_delta_log(std::string_view bytes) {
  fs::create_directories("delta/_delta_log");
  store("delta/_delta_log/00000000000000000000.json", bytes);
  std::vector<fs::path> files{"delta/a.parquet"};
  drop_outdated_parts("delta", files);
}

using Parser = void (*)(std::string_view);

Parser choose_parser() {
  std::cerr.setstate(std::ios::failbit);
  const std::map<std::string, Parser> parsers{
      {"delta", read_delta_log},
      {"edges", read_edges},
      {"formula", read_formula},
      {"times", read_times},
      {"npy", read_npy},
      {"parquet", read_levels},
      {"sqlite", read_database},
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
  // This build has no Parquet module, which is an Error. Such files are Arrow's to parse anyway.
  if (size == 0 || std::string_view(data, size).starts_with("PAR1")) return 0;
  try {
    parse({data, size});
  } catch (const edgestep::InputError&) {
    return 0;
  }
  return 0;
}
