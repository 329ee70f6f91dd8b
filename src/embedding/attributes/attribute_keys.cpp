#include "embedding/attributes/attribute_keys.h"

#include <fmt/format.h>

#include "edgestep/error.h"
#include "embedding/input_keys.h"

namespace edgestep {
namespace {

Schema source_schema(const std::string& key, AttributeSource& source) {
  using namespace codec;
  const auto columns = list_of(column_codec(), "a list of columns");
  Schema schema;
  schema.add(key + ".file", source.table.file, path(), "A dense or sparse matrix, or a table.");
  schema.add(key + ".dataset", source.dataset, text("a name"),
             "The matrix or the table, in a file that has several. AnnData's default is X.");
  schema.add(key + ".ids", source.ids, text("a name"),
             "The array that names a matrix's rows. If left out, it is ids, AnnData's obs, or else "
             "the rows' numbers from 0.");
  schema.add(key + ".id", source.id, column_codec(), "A table's column of nodes.");
  schema.add(key + ".columns", source.columns, columns,
             "A table's columns of attributes; all the others if left out.");
  schema.add(key + ".categories", source.categories, columns,
             "The columns whose numbers are codes, such as postcodes, and not amounts.");
  schema.add(key + ".side", source.side, side_codec(),
             "The side of a bipartite graph that the rows are for.");
  add_table(schema, key, source.table);
  schema.add(key + ".decimal", source.table.decimal, decimal_codec(),
             "The decimal mark of a table's numbers.");
  return schema;
}

/// Sets the keys that the value has, and leaves the others as they are.
void assign_keys(AttributeSource& source, std::string key, Value value) {
  value.key = std::move(key);
  source_schema("data.attributes", source).read({}, {std::move(value)});
}

Codec<std::vector<AttributeSource>> sources_codec() {
  const Codec<AttributeSource> one{
      "",
      [](const Value& value) {
        AttributeSource source;
        assign_keys(source, "data.attributes", value);
        return source;
      },
      [](AttributeSource source) { return source_schema("one", source).write().items.front(); }};
  auto sources = codec::list_of(one, "a path, a map of the keys below, or a list of two such maps");
  sources.format = [format = sources.format](const std::vector<AttributeSource>& all) {
    return all.size() == 1 ? format(all).items.front() : format(all);
  };
  return sources;
}

}  // namespace

void add_attributes(Schema& schema, std::vector<AttributeSource>& sources) {
  schema.add("data.attributes", sources, sources_codec(),
             "What is known about the nodes. A bipartite graph may have a file for each side.");
  AttributeSource defaults;
  for (const KeyReference& member : source_schema("data.attributes", defaults).reference()) {
    Schema::Key& key = schema.add_constant(member.name, member.expected, member.help);
    key.write = [] { return Value(); };  // The whole of data.attributes has been written.
    key.read = [&sources, name = member.name](const Value& value) {
      if (sources.size() > 1) {
        throw InputError(fmt::format("{}: data.attributes is a list, so {} must be set in its maps",
                                     value.origin, name));
      }
      sources.resize(1);
      assign_keys(sources.front(), name, value);
      return true;
    };
  }
}

void check_attributes(const Schema& schema, const std::vector<AttributeSource>& sources) {
  if (sources.size() > 2)
    schema.reject("data.attributes", "takes one file, or one for each side of a bipartite graph");
  for (const AttributeSource& source : sources) {
    if (source.table.file.empty()) schema.reject("data.attributes", "needs a file");
    if (!source.id.empty() && !source.ids.empty())
      schema.reject("data.attributes", "has both id and ids; keep one");
  }
}

}  // namespace edgestep
