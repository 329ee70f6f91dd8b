#include "edge_conv/config/feature_keys.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "edgestep/error.h"
#include "run/config/point_keys.h"

namespace edgestep {
namespace {

using namespace codec;

Codec<std::vector<double>> per_column() {
  Codec<std::vector<double>> codec = list_of(finite(), "a number, or one for each column");
  codec.format = [format = codec.format](const std::vector<double>& numbers) {
    return numbers.size() == 1 ? format(numbers).items.front() : format(numbers);
  };
  return codec;
}

Codec<double> any_number() {
  return {"",
          [](const Value& value) {
            return parse_number<double>(value.text == ".nan" ? "nan" : value.text);
          },
          [](const double& number) { return scalar(fmt::to_string(number)); }};
}

Schema feature_schema(const std::string& key, FeatureSource& feature) {
  Schema schema;
  add_part(schema, key, feature.values, "The nodes' values or, with rows, a table of values.",
           "The columns to take, or all if left out. Negative numbers count from the end.");
  add_part(schema, key + ".rows", feature.rows, "Each node's row of the table, from 0.");
  schema.add(key + ".file", feature.file, path(),
             "The table's npz or HDF5 file, if it is not beside the nodes.");
  schema.add(key + ".formula", feature.formula, formula_codec(key + ".formula"),
             "Computes one column from datasets. With file, dataset and rows, it can read that "
             "look-up too.");
  schema.add(key + ".centre", feature.centre, flag(),
             "Subtracts each graph's mean from the values, before they are scaled.");
  schema.add(key + ".scale", feature.scale, per_column(), "Multiplies the values by this.");
  schema.add(key + ".shift", feature.shift, per_column(),
             "Adds this to the values, after they are scaled.");
  schema.add(key + ".clip", feature.clip, list_of(finite(), "the least value and the greatest"),
             "Keeps the values within these bounds, after they are scaled and shifted.");
  schema.add(key + ".one_hot", feature.one_hot,
             flag_or_list(finite(), "true, false or a list of values"),
             "Gives each value a column; true finds the values in the data.");
  schema.add(key + ".ignore", feature.ignore,
             list_of(any_number(), "a list of numbers, nan or inf"),
             "The values that mean that a target is unknown. NaN then does too.");
  schema.add(key + ".name", feature.name, text("a name"),
             "What a target is called in the results.");
  return schema;
}

void check_formula(const Schema& schema, const std::string& key, const FeatureSource& feature) {
  const std::string own = key + ".formula";
  if (!feature.values.columns.is_all())
    schema.reject(own, "cannot be used with columns; write a column as name[0]");
  if (feature.scale.size() + feature.shift.size() > 2)
    schema.reject(own, "gives one column, so it takes one scale and one shift");
  if (!feature.values.given() && !feature.rows.given()) return;
  if (!feature.values.given() || !feature.rows.given() || feature.file.empty()) {
    schema.reject(own,
                  "cannot be used with dataset or rows, unless file, dataset and rows together "
                  "name a look-up table for it to read");
  }
  const std::string table = feature.table_in_formula();
  if (std::ranges::count(feature.formula.value().variables(), table, &Formula::Variable::dataset) ==
      0)
    schema.reject(own, fmt::format("does not read its look-up table, {}", quote(table)));
}

FeatureSource parse_feature(const std::string& key, Value value) {
  FeatureSource feature;
  Schema schema = feature_schema(key, feature);
  const std::string origin = value.origin;
  value.key = key;
  schema.read({}, {std::move(value)});
  if (!feature.values.given() && !feature.formula)
    throw InputError(fmt::format("{}: {} needs a dataset or a formula", origin, key));
  if (feature.formula) check_formula(schema, key, feature);
  if (!feature.ignore.empty() && !key.ends_with(".targets[]"))
    schema.reject(key + ".ignore", "is only for data.targets");
  if (!feature.ignore.empty() && (feature.centre || feature.one_hot || feature.rows.given()))
    schema.reject(key + ".ignore", "cannot be used with centre, one_hot or rows");
  if (!feature.clip.empty() && (feature.clip.size() != 2 || feature.clip[0] > feature.clip[1]))
    schema.reject(key + ".clip", "must be the least value and the greatest, as [-5, 5]");
  check_part(schema, key + ".rows", feature.rows);
  if (!feature.file.empty() && !feature.rows.given()) {
    schema.reject(key + ".file",
                  "holds a table, so `rows` must name the dataset of each node's row");
  }
  if (feature.one_hot && (feature.centre || !feature.clip.empty() ||
                          feature.scale != std::vector{1.0} || feature.shift != std::vector{0.0})) {
    schema.reject(key + ".one_hot", "cannot be used with centre, scale, shift or clip");
  }
  return feature;
}

}  // namespace

void add_part(Schema& schema, const std::string& key, ArrayPart& part, std::string help,
              std::string columns_help) {
  schema.add(key + ".dataset", part.dataset, text("a name"), std::move(help));
  schema.add(key + ".columns", part.columns, column_choice(), std::move(columns_help));
}

void check_part(const Schema& schema, const std::string& key, const ArrayPart& part) {
  if (!part.given() && !part.columns.is_all()) schema.reject(key, "needs a dataset");
}

Codec<FeatureSource> feature_codec(const std::string& key) {
  return {
      "a dataset, or a map of the keys of a feature",
      [key](const Value& value) { return parse_feature(key, value); },
      [](FeatureSource source) { return feature_schema("feature", source).write().items.front(); }};
}

Codec<std::vector<FeatureSource>> feature_list(const std::string& key) {
  return or_empty(list_of(feature_codec(key + "[]"),
                          "a list of datasets, or of maps of the keys of a feature"));
}

std::vector<KeyReference> feature_keys(const std::string& key, bool of_target) {
  FeatureSource defaults;
  std::vector<KeyReference> keys = feature_schema(key, defaults).reference();
  std::erase_if(keys, [&](const KeyReference& one) {
    return (one.name.ends_with(".ignore") || one.name.ends_with(".name")) != of_target;
  });
  return keys;
}

Codec<std::optional<Formula>> formula_codec(const std::string& key) {
  const auto parse = [key](const Value& value) -> std::optional<Formula> {
    if (value.text.empty()) return std::nullopt;
    try {
      return Formula(value.text);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}: {}", value.origin, key, error.what()));
    }
  };
  return or_absent<Formula>(
      {"a formula", parse, [](const Formula& formula) { return scalar(formula.text()); }});
}

}  // namespace edgestep
