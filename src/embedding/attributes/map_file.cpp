#include "embedding/attributes/map_file.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "embedding/attributes/attribute_map.h"
#include "formats/hdf5/hdf5_dataset.h"

namespace edgestep {
namespace {

constexpr std::array side_groups{"attributes/0/", "attributes/1/"};

void write_coding(Hdf5Writer& writer, const std::string& group, const AttributeCoding& coding) {
  std::vector<const char*> names{coding.layout.id.c_str()};
  std::vector<const char*> terms;
  std::vector<Index> fields;
  for (const AttributeField& field : coding.layout.fields) {
    names.push_back(field.name.c_str());
    fields.insert(fields.end(),
                  {static_cast<Index>(field.kind), field.width, std::ssize(field.terms)});
    for (const std::string& term : field.terms) terms.push_back(term.c_str());
  }
  names.insert(names.end(), terms.begin(), terms.end());
  writer.write(group + "fields", fields, {std::ssize(coding.layout.fields), 3});
  writer.write(group + "names", names);
  writer.write(group + "columns", coding.encoding.columns);
  writer.write(group + "centres", coding.encoding.centres);
  writer.write(group + "spreads", coding.encoding.spreads);
  writer.write(group + "weights", coding.encoding.weights);
}

template <class T>
std::vector<T> read_finite(const Hdf5File& file, const std::string& name, Index size,
                           T least = std::numeric_limits<T>::lowest(),
                           T most = std::numeric_limits<T>::max()) {
  const Hdf5Dataset dataset(file, name);
  if (dataset.whole().size() != size)
    dataset.fail("damaged: its shape does not fit the attributes");
  std::vector<T> values = dataset.read<T>(dataset.whole());
  if (!std::ranges::all_of(values, [&](T value) { return value >= least && value <= most; }))
    dataset.fail("damaged: a number is out of its range");
  return values;
}

AttributeLayout read_layout(const Hdf5File& file, const std::string& group) {
  using Kind = AttributeField::Kind;
  const Hdf5Dataset texts(file, group + "names");
  const std::vector<std::string> names = texts.read_text(texts.whole());
  const Hdf5Dataset shapes(file, group + "fields");
  const Index count = shapes.whole().size() / 3;
  const std::vector<Node> numbers = read_finite<Node>(file, group + "fields", 3 * count, 0);
  const auto require = [&](bool holds) {
    if (!holds) shapes.fail("damaged: it does not describe the attributes");
  };
  require(count > 0 && count < std::ssize(names));
  AttributeLayout layout{names.front()};
  auto next_term = names.begin() + 1 + count;
  for (Index i = 0; i < count; ++i) {
    AttributeField& field = layout.fields.emplace_back(
        AttributeField{static_cast<Kind>(numbers[3 * i]), names[1 + i], numbers[3 * i + 1]});
    const Index terms = numbers[3 * i + 2];
    require(field.kind <= Kind::words && terms <= names.end() - next_term &&
            (field.kind == Kind::matrix ? count == 1 && (terms == 0 || terms == field.width)
             : field.counts_terms()     ? terms == field.width
                                        : field.width == 1));
    field.terms.assign(next_term, next_term + terms);
    next_term += terms;
  }
  return layout;
}

AttributeEncoding read_encoding(const Hdf5File& file, const std::string& group) {
  const Hdf5Dataset columns(file, group + "columns");
  const Index size = columns.whole().size();
  AttributeEncoding encoding{
      read_finite<Node>(file, group + "columns", size, 0),
      read_finite<float>(file, group + "centres", size),
      read_finite<float>(file, group + "spreads", size, std::numeric_limits<float>::min()),
      read_finite<float>(file, group + "weights", size, 0, 1e6F)};
  if (std::ranges::adjacent_find(encoding.columns, std::greater_equal<>()) !=
      encoding.columns.end())
    columns.fail("damaged: its numbers must rise");
  return encoding;
}

void write_table_map(Hdf5Writer& writer, const std::string& name, const TableMap& map, Index rows) {
  if (map.weights.empty()) return;
  writer.write(name, map.weights, {rows, std::ssize(map.weights) / rows});
  writer.write(name + "_explained", std::vector(map.explained.begin(), map.explained.end()));
}

TableMap read_table_map(const Hdf5File& file, const std::string& name, Index size) {
  if (size == 0) return {};
  TableMap map{read_finite<float>(file, name, size)};
  std::ranges::copy(read_finite<double>(file, name + "_explained", 2, 0, 1), map.explained.begin());
  return map;
}

}  // namespace

void write_attribute_map(Hdf5Writer& writer, const AttributeMap& map) {
  write_table_map(writer, "attributes/embeddings", map.embeddings, attribute_columns(map.codings));
  write_table_map(writer, "attributes/factors", map.factors, attribute_columns(map.codings));
  for (const int side : {0, 1}) {
    if (map.codings.at(side).exists())
      write_coding(writer, side_groups.at(side), map.codings.at(side));
  }
}

bool has_attribute_map(const Hdf5File& file) {
  return Hdf5Dataset::exists(file, "attributes/embeddings");
}

std::shared_ptr<AttributeMap> read_attribute_map(const Hdf5File& file, Index dimension,
                                                 Index rank) {
  if (!has_attribute_map(file)) return nullptr;
  auto map = std::make_shared<AttributeMap>();
  for (const int side : {0, 1}) {
    const std::string group = side_groups.at(side);
    if (Hdf5Dataset::exists(file, group + "fields"))
      map->codings.at(side) = {read_layout(file, group), read_encoding(file, group)};
  }
  const Index rows = attribute_columns(map->codings);
  map->embeddings = read_table_map(file, "attributes/embeddings", rows * dimension);
  map->factors = read_table_map(file, "attributes/factors", rows * rank);
  return map;
}

}  // namespace edgestep
