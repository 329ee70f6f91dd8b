#include "data/device/device_input.h"

#include <utility>

namespace edgestep {

DeviceInput::DeviceInput(Backend& backend, MemoryPlan& plan, const InputMapping& mapping,
                         const BatchShape& capacity, Index stored_nodes, Augmentation augmentation)
    : backend_(backend),
      mapping_(mapping),
      augmentation_(std::move(augmentation)),
      columns_(backend, plan, std::ssize(mapping.columns)),
      tables_(backend, plan, std::ssize(mapping.tables)),
      feature_means_(backend, plan, mapping.feature_count + mapping.graph_feature_count),
      feature_deviations_(backend, plan, mapping.feature_count + mapping.graph_feature_count),
      centring_(backend, plan, mapping.feature_count),
      feature_columns_(backend, plan, std::ssize(augmentation_.feature_columns)),
      planes_(backend, plan, std::max(capacity.nodes, stored_nodes) * mapping.node_bytes()),
      graph_means_(backend, plan, capacity.graphs * mapping.centred_count),
      stored_offsets_(backend, plan, capacity.graphs + 1),
      features_(plan.reserve<float>("input", capacity.nodes, mapping.feature_count)),
      coordinates_(plan.reserve<float>("input", capacity.nodes, mapping.coordinate_count())),
      targets_(plan.reserve<float>("input", capacity.nodes, mapping.target_count)),
      graph_features_(plan.reserve<float>("input", capacity.graphs, mapping.graph_feature_count)),
      graphs_(backend, plan, capacity.graphs),
      kept_offsets_(backend, plan, capacity.graphs + 1),
      chosen_(plan.reserve<Node>("input", augmentation_.subset > 0 ? capacity.nodes : 0)),
      draws_(plan.reserve<Index>("input", augmentation_.subset > 0 ? capacity.graphs : 0)) {}

void DeviceInput::start(Standardisation standardisation) {
  standardisation_ = std::move(standardisation);
  columns_.set(view_of(mapping_.columns));
  tables_.set(view_of(mapping_.tables));
  feature_means_.set(view_of(standardisation_.mean));
  feature_deviations_.set(view_of(standardisation_.deviation));
  centring_.set(view_of(standardisation_.centring));
  feature_columns_.set(view_of(augmentation_.feature_columns));
}

Groups DeviceInput::choose_subsets(const GraphBatch& batch, RandomStream random) {
  std::vector<Index>& offsets = host_kept_offsets_;
  offsets.assign(1, 0);
  for (Index place = 0; place < batch.size(); ++place)
    offsets.push_back(offsets.back() + augmentation_.kept_nodes(batch.nodes_of(place).count));
  const Groups kept{{view_of(offsets)}, kept_offsets_.set(view_of(offsets))};
  backend_.choose_nodes({random, graphs_.get(), stored_offsets_.get(), kept.device}, chosen_.view(),
                        draws_.view());
  return kept;
}

Moves DeviceInput::moves(Groups nodes, RandomStream random) const {
  const bool scales = !augmentation_.scale.empty();
  return {.stream = random,
          .graphs = graphs_.get(),
          .graph_offsets = nodes.device,
          .first_draws = draws_.view(),
          .rotation_axis = augmentation_.rotate.value_or(Moves::no_rotation),
          .scales = scales,
          .least_scale = scales ? augmentation_.scale[0] : 1,
          .most_scale = scales ? augmentation_.scale[1] : 1,
          .shift = augmentation_.shift,
          .jitter = augmentation_.jitter,
          .feature_columns = feature_columns_.get()};
}

NetworkInput DeviceInput::load(const GraphBatch& batch, std::optional<RandomStream> random) {
  const StageRange range(backend_, Stage::input);
  const bool takes_subsets = random && augmentation_.subset > 0;
  const bool moves_points = random && augmentation_.moves_points();
  if (takes_subsets || moves_points) graphs_.set(view_of(batch.graphs));
  Groups nodes{{view_of(batch.graph_offsets)}, stored_offsets_.set(view_of(batch.graph_offsets))};
  if (random && takes_subsets) nodes = choose_subsets(batch, *random);

  const Matrix<float> features = features_.matrix().top(nodes.rows());
  const Matrix<float> coordinates = coordinates_.matrix().top(nodes.rows());
  const Matrix<float> targets = targets_.matrix().top(nodes.rows());
  Assembly assembly{
      columns_.get().part(0, mapping_.first_target()),
      tables_.get(),
      planes_.set(mapping_.assembly(batch).planes),
      batch.nodes(),
      as_matrix(graph_means_.set(view_of(batch.means)), batch.size(), mapping_.centred_count),
      nodes.device,
      chosen_.view().part(0, takes_subsets ? nodes.rows() : 0)};
  backend_.assemble(assembly, features, coordinates);
  assembly.columns = columns_.get().part(mapping_.first_target(), mapping_.target_count);
  if (targets.columns > 0) backend_.assemble(assembly, targets, targets.with_columns(0, 0));
  if (random && moves_points) backend_.move_points(moves(nodes, *random), coordinates, features);

  const Matrix<float> graph_features = graph_features_.matrix().top(batch.size());
  if (graph_features.columns > 0) upload(backend_, batch.graph_features, graph_features_);
  for (Index first = 0; const Matrix<float> rows : {features, graph_features}) {
    if (standardisation_.mean.empty() || rows.columns == 0) break;
    backend_.standardise(feature_means_.get().part(first, rows.columns),
                         feature_deviations_.get().part(first, rows.columns), rows);
    first += rows.columns;
  }
  if (!centring_.get().empty()) backend_.centre_graphs(nodes.device, centring_.get(), features);
  return {batch, nodes, features, coordinates, targets, graph_features};
}

}  // namespace edgestep
