// serve_graphs MODEL GRAPHS THREADS [ROUNDS] gives a JSON list of graphs to one Predictor from
// several threads. It prints their outputs, and the median seconds of a round. A test and a
// benchmark run it. A graph that has `raw` gives its stored columns there.
#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <future>
#include <iostream>

#include "edgestep/predictor.h"

namespace {

using Floats = std::vector<float>;

struct OwnedGraph {
  Floats features;
  Floats coordinates;
  std::vector<std::int64_t> edge_index;
  Floats graph_features;
  std::map<std::string, std::variant<Floats, std::vector<double>, std::vector<std::int64_t>>> raw;
};

std::vector<OwnedGraph> read_graphs(const std::string& file) {
  std::vector<OwnedGraph> graphs;
  for (const nlohmann::json& graph : nlohmann::json::parse(std::ifstream(file))) {
    graphs.push_back({graph.value("features", Floats()), graph.value("coordinates", Floats()),
                      graph.value("edge_index", std::vector<std::int64_t>()),
                      graph.value("graph_features", Floats())});
    for (const nlohmann::json& column : graph.value("raw", nlohmann::json::array())) {
      auto& values = graphs.back().raw[column.at("name")];
      if (column.at("type") == "float64") values = std::vector<double>();
      if (column.at("type") == "int64") values = std::vector<std::int64_t>();
      std::visit([&](auto& typed) { column.at("values").get_to(typed); }, values);
    }
  }
  return graphs;
}

Floats predict(const edgestep::Predictor& predictor, const OwnedGraph& graph) {
  if (graph.raw.empty())
    return predictor.predict(
        {graph.features, graph.coordinates, graph.edge_index, graph.graph_features});
  edgestep::RawColumns columns;
  for (const auto& column : graph.raw)
    std::visit([&](const auto& values) { columns[column.first] = values; }, column.second);
  return predictor.predict_raw(columns);
}

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  const edgestep::Predictor predictor(arguments.at(0));
  const std::vector<OwnedGraph> graphs = read_graphs(arguments.at(1));
  const std::size_t threads = std::stoul(arguments.at(2));
  std::vector<Floats> outputs(graphs.size());
  const auto serve = [&](std::size_t thread) {
    for (std::size_t i = thread; i < graphs.size(); i += threads)
      outputs[i] = predict(predictor, graphs[i]);
  };

  std::vector<double> seconds(arguments.size() > 3 ? std::stoul(arguments[3]) : 1);
  for (double& round : seconds) {
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::future<void>> others;
    for (std::size_t thread = 1; thread < threads; ++thread)
      others.push_back(std::async(std::launch::async, serve, thread));
    serve(0);
    for (std::future<void>& other : others) other.get();
    round = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(seconds);
  std::cout << nlohmann::json{{"outputs", outputs}, {"seconds", seconds.at(seconds.size() / 2)}};
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
