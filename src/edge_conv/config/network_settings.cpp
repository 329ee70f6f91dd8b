#include "edge_conv/config/network_settings.h"

#include <fmt/format.h>

#include "base/text.h"
#include "edge_conv/config/output_keys.h"
#include "edgestep/error.h"

namespace edgestep {
namespace {

constexpr Index most_bytes_checked_first = Index{128} << 20;

}  // namespace

NetworkSettings resolve_settings(const NetworkConfig& asked, const DataSummary& data) {
  NetworkSettings settings{asked};
  settings.choice = choose_network(asked, data.size);
  assign(settings, settings.choice);
  settings.data = data.source;
  list_classes(settings.data, data.outputs);
  settings.split.files = data.split_files;
  if (asked.check == DataCheck::automatic)
    settings.check = data.bytes <= most_bytes_checked_first ? DataCheck::first : DataCheck::as_read;

  settings.architecture = {settings.model,
                           {data.source.k, data.coordinates, data.source.with_self,
                            settings.model.pad && data.source.k > 0},
                           data.features,
                           data.outputs.width(),
                           data.graph_features,
                           data.outputs.level()};
  settings.task.sums_nodes = std::ranges::count(settings.model.poolings, Pooling::sum) > 0;

  Augmentation& augmentation = settings.training.augmentation;
  augmentation.feature_columns = data.coordinate_columns;
  if (augmentation.rotate && data.coordinates < (augmentation.rotate == 2 ? 2 : 3)) {
    throw InputError(fmt::format(
        "train.augment.rotate turns the two axes other than {}, but graph.coordinates has {}; "
        "to turn a plane, set it to 2",
        *augmentation.rotate, count_of(data.coordinates, "column")));
  }
  return settings;
}

}  // namespace edgestep
