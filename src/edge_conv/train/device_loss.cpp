#include "edge_conv/train/device_loss.h"

namespace edgestep {

DeviceLoss::DeviceLoss(Backend& backend, MemoryPlan& plan, const Task& task,
                       const BatchShape& capacity)
    : backend_(backend), task_(task) {
  for (Index i = 0; i < task.outputs().size(); ++i)
    constants_.push_back(plan.reserve<float>("input", task.criteria()[i].constants().size));
  const Targets& targets = task.targets();
  const bool of_nodes = targets.level() == Level::node;
  const Index rows = of_nodes ? capacity.nodes : capacity.graphs;
  graph_targets_ = plan.reserve<float>("input", of_nodes ? 0 : rows, targets.width());
  weights_ = plan.reserve<float>("input", targets.weights.empty() ? 0 : rows);
  terms_ = plan.reserve<float>("gradients", task.outputs().size() * rows, LossRows::terms);
}

void DeviceLoss::start() {
  for (Index i = 0; i < task_.outputs().size(); ++i)
    upload(backend_, task_.criteria()[i].constants(), constants_[i]);
}

Matrix<const float> DeviceLoss::upload_targets(const std::vector<Index>& graphs) {
  const Index width = task_.targets().width();
  on_host_.clear();
  for (const Index graph : graphs)
    std::copy_n(&task_.targets().of_graphs[graph * width], width, std::back_inserter(on_host_));
  return as_matrix(upload(backend_, on_host_, graph_targets_), std::ssize(graphs), width);
}

View<const float> DeviceLoss::upload_weights(const NetworkInput& input) {
  const Targets& targets = task_.targets();
  on_host_.clear();
  for (Index i = 0; i < input.batch.size() && !targets.weights.empty(); ++i) {
    const Index rows =
        targets.level() == Level::node ? input.nodes.host[i + 1] - input.nodes.host[i] : 1;
    on_host_.insert(on_host_.end(), rows, targets.weights[input.batch.graphs[i]]);
  }
  return upload(backend_, on_host_, weights_);
}

Matrix<const float> DeviceLoss::differentiate(const NetworkInput& input,
                                              Matrix<const float> outputs, Matrix<float> gradient) {
  const bool of_nodes = task_.targets().level() == Level::node;
  const Matrix<const float> targets =
      of_nodes ? input.node_targets : upload_targets(input.batch.graphs);
  const View<const float> weights = upload_weights(input);
  const View<const Index> node_offsets = of_nodes ? View<const Index>() : input.nodes.device;
  const Matrix<float> terms = terms_.matrix().top(task_.outputs().size() * outputs.rows);
  for (Index i = 0; i < task_.outputs().size(); ++i) {
    const RowRange head = task_.outputs().head_columns(i);
    const RowRange truth = task_.targets().truths[i].columns;
    const LossRows rows{outputs.with_columns(head.first, head.count),
                        targets.with_columns(truth.first, truth.count), weights,
                        task_.loss_factor(i)};
    task_.criteria()[i].differentiate(backend_, {rows, constants_[i].view(), node_offsets},
                                      gradient.with_columns(head.first, head.count),
                                      terms.with_rows({i * outputs.rows, outputs.rows}));
  }
  return terms;
}

}  // namespace edgestep
