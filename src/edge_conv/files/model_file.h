// model.h5: all that `predict` needs, so that the file can be moved alone.
#pragma once

#include <filesystem>

#include "data/graph_sets/standardisation.h"
#include "edge_conv/files/seen_graphs.h"
#include "edge_conv/files/stored_inputs.h"
#include "edge_conv/network/parameters.h"
#include "edge_conv/tasks/output.h"
#include "formats/arrays/array.h"

namespace edgestep {

struct StoredModel {
  std::string settings;  ///< the input mapping and the architecture, as YAML
  Index features = 0;
  Outputs outputs;
  Weights weights;
  Standardisation standardisation;
  std::optional<bool> closing_offset;  ///< of the files that it was trained on
  Index graph_features = 0;
  std::optional<SeenGraphs> seen;      ///< empty if it is not known what the model has seen
  std::optional<StoredInputs> inputs;  ///< empty in a model of version 1 or 2

  // Only a model that was read from a file has these.
  std::filesystem::path file;
  std::map<std::string, std::shared_ptr<const Array>> tables;  ///< by dataset
};

/// Look-up tables, by the name of their dataset in the model's file.
using LookUpTables = std::map<std::string, const NumberTable*>;

void write_model(const std::filesystem::path& file, const StoredModel& model,
                 const LookUpTables& tables);
bool is_model(const std::filesystem::path& file);
/// Throws InputError unless the file is a model of a version that can be read.
StoredModel read_model(const std::filesystem::path& path);
/// Reads a model from the bytes of its file, with the same checks.
StoredModel parse_model(std::string_view image);

}  // namespace edgestep
