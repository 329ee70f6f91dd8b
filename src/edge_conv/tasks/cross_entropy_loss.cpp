#include "edge_conv/tasks/cross_entropy_loss.h"

#include "edge_conv/tasks/classification_metrics.h"

namespace edgestep {
namespace {

std::vector<float> weigh_classes(const ClassWeights& weights, const std::vector<int>& class_of,
                                 View<const Index> graphs, Index count) {
  if (!weights.given.empty()) return {weights.given.begin(), weights.given.end()};
  std::vector<float> result(count, 1);
  if (!weights.balanced) return result;
  std::vector<double> sizes(count);
  for (const Index graph : graphs) ++sizes[class_of[graph]];
  const double mean = static_cast<double>(graphs.size) / static_cast<double>(count);
  for (Index i = 0; i < count; ++i) {
    if (sizes[i] > 0) result[i] = static_cast<float>(mean / sizes[i]);
  }
  return result;
}

}  // namespace

CrossEntropyLoss::CrossEntropyLoss(Backend& backend, MemoryPlan& plan, Index most_graphs,
                                   Index classes, const std::vector<int>& class_of,
                                   const TaskSettings& settings)
    : backend_(backend),
      class_of_(class_of),
      settings_(settings),
      weights_(plan.reserve<float>("input", classes)),
      labels_(plan.reserve<int>("input", most_graphs)),
      losses_(plan.reserve<float>("gradients", most_graphs)) {}

void CrossEntropyLoss::start(View<const Index> training_graphs) {
  host_weights_ =
      weigh_classes(settings_.class_weights, class_of_, training_graphs, weights_.view().size);
  upload(backend_, host_weights_, weights_);
}

double CrossEntropyLoss::value(Index graph, View<const float> outputs) const {
  return cross_entropy(outputs, class_of_[graph]);
}

View<const float> CrossEntropyLoss::differentiate(const std::vector<Index>& graphs,
                                                  Matrix<const float> outputs, float scale,
                                                  Matrix<float> gradient) {
  host_labels_.clear();
  for (const Index graph : graphs) host_labels_.push_back(class_of_[graph]);
  const View<float> losses = losses_.view().part(0, outputs.rows);
  backend_.cross_entropy({outputs, upload(backend_, host_labels_, labels_), weights_.view(), scale,
                          static_cast<float>(settings_.label_smoothing)},
                         gradient, losses);
  return losses;
}

}  // namespace edgestep
