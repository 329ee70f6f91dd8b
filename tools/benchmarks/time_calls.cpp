// time_calls CALL FILE [ARGUMENT] prints the seconds that one call of the C++ library takes, for
// calls.py. The library's other functions are those that the commands call.
#include <edgestep/boost_graph.h>
#include <edgestep/predictor.h>
#include <edgestep/results.h>

#include <boost/graph/adjacency_list.hpp>
#include <chrono>
#include <fstream>
#include <iostream>
#include <iterator>

namespace {

template <class Call>
double seconds_of(const Call& call) {
  const auto start = std::chrono::steady_clock::now();
  call();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// A first question prepares what the later ones share.
template <class Call>
double seconds_of_second(const Call& call) {
  call();
  return seconds_of(call);
}

template <class T>
std::vector<T> read_numbers(const std::string& file) {
  std::ifstream stream(file);
  return {std::istream_iterator<T>(stream), {}};
}

double time_embedding(const std::string& file) {
  const std::vector<int> ends = read_numbers<int>(file);
  boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS> graph;
  for (std::size_t i = 0; i < ends.size(); i += 2) add_edge(ends[i], ends[i + 1], graph);
  return seconds_of([&] {
    edgestep::embed(graph, {.settings = {"train.epochs=0", "model.dimension=2"}});
  });
}

double time_prediction(const std::string& call, const std::string& model, const std::string& file) {
  const edgestep::Predictor predictor(model);
  const std::vector<float> x = read_numbers<float>(file);
  if (call == "predict") return seconds_of_second([&] { predictor.predict({x}); });
  return seconds_of_second([&] { predictor.predict_raw({{"x", x}}); });
}

double time_call(const std::string& call, const std::string& file, const std::string& argument) {
  if (call == "embed") return time_embedding(file);
  if (call == "open") return seconds_of([&] { return edgestep::Predictor(file); });
  if (call.starts_with("predict")) return time_prediction(call, file, argument);
  if (call == "load") return seconds_of([&] { return edgestep::NodeEmbeddings(file); });
  const edgestep::NodeEmbeddings embeddings(file);
  const auto ignore = [](const edgestep::Link&) {};
  if (call == "similar")
    return seconds_of_second([&] { embeddings.similar(argument, {}, ignore); });
  if (call == "score") return seconds_of_second([&] { embeddings.score(argument, {}, ignore); });
  return seconds_of_second([&] { embeddings.recommend({argument}, {}, ignore); });
}

}  // namespace

int main(int count, char** arguments) try {
  const std::vector<std::string> words(arguments + 1, arguments + count);
  std::cout << time_call(words.at(0), words.at(1), words.back()) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
