#include "embedding/input_keys.h"

#include "edgestep/error.h"
#include "embedding/attributes/attribute_keys.h"

namespace edgestep {

using namespace codec;

Codec<std::string> column_codec() { return text("a column's name, or its number from 0"); }

Codec<std::optional<std::uint8_t>> side_codec() {
  return or_auto(choice<std::uint8_t>({{"source", 0}, {"target", 1}}));
}

Codec<std::optional<char>> decimal_codec() {
  return or_auto(choice<char>({{"point", '.'}, {"comma", ','}}));
}

void add_table(Schema& schema, const std::string& key, TableSource& table) {
  schema.add(key + ".header", table.header, or_auto(flag()), "Whether the first row is a header.");
  schema.add(key + ".delimiter", table.delimiter, or_auto(delimiter()),
             "What separates fields; space means any run of spaces and tabs.");
  schema.add(key + ".skip", table.skip, or_auto(integer(0)), "The lines above the table.");
  schema.add(key + ".comments", table.comments, or_auto(flag()),
             "Whether lines that start with # or % are comments.");
  schema.add(key + ".encoding", table.encoding, text("a name"),
             "The encoding, such as windows-1252. If left out, it is UTF-8 or what a byte-order "
             "mark says.");
}

void add_pairs(Schema& schema, const std::string& key, EdgeSource& pairs, std::string help) {
  schema.add(key + ".file", pairs.table.file, path(), std::move(help));
  schema.add(key + ".source", pairs.source, column_codec(), "The column of sources.");
  schema.add(key + ".target", pairs.target, column_codec(), "The column of targets.");
  add_table(schema, key, pairs.table);
  schema.add(key + ".dataset", pairs.dataset, text("a name"),
             "In HDF5 or npz: the pairs, a group or compound of their ends, or a sparse matrix. In "
             "SQLite or a folder of Parquet: the table.");
  schema.add(key + ".ids", pairs.ids, text("a name"), "The names of a sparse matrix's rows.");
}

void add_edge_list(Schema& schema, EdgeSource& edges, bool& verbatim) {
  add_pairs(schema, "data.edges", edges, "The edge list; - is standard input.");
  schema.add("data.edges.weight", edges.weight, text("a column, array or attribute"),
             "Where the weights are. Implies data.weighted.");
  schema.add("data.edges.decimal", edges.table.decimal, decimal_codec(),
             "The decimal mark of the weights.");
  schema.add("data.edges.verbatim", verbatim, flag(),
             "Accepts ids that look missing or spelt anew, such as NA, or 7.0 beside 7.");
}

Codec<Duplicates> duplicates_codec() {
  return choice<Duplicates>({{"merge", Duplicates::merge}, {"sum", Duplicates::sum}});
}

EdgeSource read_pairs_config(const std::vector<Value>& assignments) {
  EdgeSource pairs;
  Schema schema;
  add_pairs(schema, "pairs", pairs, "");
  schema.read({}, assignments);
  return pairs;
}

namespace {

Schema extension_schema(ExtensionConfig& config) {
  Schema schema;
  add_edge_list(schema, config.edges, config.verbatim);
  schema.add("data.weighted", config.weighted, or_auto(flag()),
             "Reads weights from the third column; auto does as training did.");
  schema.add("data.duplicates", config.duplicates, or_auto(duplicates_codec()),
             "What a repeated edge weighs, stored edges included; auto does as training did.");
  add_attributes(schema, config.attributes);
  return schema;
}

}  // namespace

ExtensionConfig read_extension_config(const std::vector<Value>& assignments) {
  ExtensionConfig config;
  Schema schema = extension_schema(config);
  schema.read({}, assignments);
  check_attributes(schema, config.attributes);
  if (config.edges.table.file.empty() && config.attributes.empty())
    throw InputError("extend needs the new nodes' edges, their attributes, or both");
  if (!config.edges.weight.empty()) config.weighted = true;
  return config;
}

std::vector<KeyReference> extension_keys() {
  ExtensionConfig defaults;
  return extension_schema(defaults).reference();
}

}  // namespace edgestep
