#include "edgestep/predictor.h"

#include <tbb/task_arena.h>

#include "edge_conv/deployment/graph_predictor.h"
#include "edge_conv/deployment/raw_graph.h"

namespace edgestep {

struct Predictor::Contents : GraphPredictor {
  using GraphPredictor::GraphPredictor;

  /// In an arena of one thread, the readers start no threads of their own.
  RawGraph read(const RawColumns& columns) const {
    thread_local tbb::task_arena one_thread(1);
    return one_thread.execute([&] { return RawGraph(model(), columns); });
  }
};

Predictor::Predictor(const std::filesystem::path& model)
    : contents_(std::make_shared<Contents>(read_model(model))) {}

std::int64_t Predictor::feature_count() const { return contents_->model().architecture.features; }

std::vector<std::string> Predictor::input_names() const {
  return raw_input_names(contents_->model());
}

const std::vector<std::string>& Predictor::output_names() const {
  return contents_->model().prediction_names;
}

std::vector<float> Predictor::predict(const GraphInput& graph) const {
  return contents_->predict(graph);
}

std::vector<float> Predictor::predict_raw(const RawColumns& columns) const {
  return predict(contents_->read(columns).input());
}

std::vector<std::int64_t> Predictor::kept_nodes(const RawColumns& columns) const {
  return contents_->read(columns).kept_nodes();
}

}  // namespace edgestep
