// A record is the settings of a run as edgestep wrote them: in a checkpoint, a config.yaml or a
// tuned.yaml. An earlier release may have written it, and so it may lack keys.
#pragma once

#include "formats/yaml/value.h"
#include "run/config/model_traits.h"

namespace edgestep {

/// Gives each key that did not exist when the record was written the value that says what that
/// release did, whatever today's default is.
Value complete_record(const ModelTraits& model, Value record);

/// The keys that the record's release had, but left out by mistake. Their values are unknown.
std::vector<std::string> lost_keys(const ModelTraits& model, const Value& record);

struct Difference {
  std::string key;
  std::string before;  ///< as YAML, or "not set"
  std::string after;
};

/// Between an earlier record and the present one. It leaves out the lost keys, and what cannot
/// change the result, such as the section `run` and where the files are.
std::vector<Difference> find_differences(const ModelTraits& model, const Value& before,
                                         const Value& after);

}  // namespace edgestep
