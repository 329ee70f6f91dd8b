#include "data/graph/graph.h"

#include <hwy/contrib/sort/vqsort.h>
#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <functional>

#include "base/large_vectors.h"
#include "base/parallel.h"
#include "edgestep/error.h"

namespace edgestep {
namespace {

constexpr Index edges_per_task = 1 << 16;

/// An edge as a number that sorts as it should. Its two ends are exchanged, for a little-endian
/// number has its high half last.
std::uint64_t key_of(Edge edge) { return std::rotl(std::bit_cast<std::uint64_t>(edge), 32); }
Edge edge_of(std::uint64_t key) { return std::bit_cast<Edge>(std::rotl(key, 32)); }

std::uint64_t leading_word(std::uint64_t key) { return key; }
std::uint64_t leading_word(const hwy::uint128_t& key) { return key.hi; }

/// Sorts in place. The keys are cut at the quantiles of a sample into a part for each worker.
template <class Key>
void sort_keys(View<Key> keys, Index workers) {
  if (workers == 1 || keys.size < edges_per_task)
    return hwy::Sorter()(keys.data, keys.size, hwy::SortAscending());
  std::vector<std::uint64_t> sample(1 << 12);
  const Index samples = std::ssize(sample);
  for (Index i = 0; i < samples; ++i) sample[i] = leading_word(keys[i * keys.size / samples]);
  const auto quantile = sample.begin() + samples * (workers / 2) / workers;
  std::ranges::nth_element(sample, quantile);

  // Exchanging every key spares a branch that could not be predicted.
  const std::uint64_t pivot = *quantile;
  Index low = 0;
  for (Key& key : keys) {
    const Key taken = key;
    key = keys[low];
    keys[low] = taken;
    low += leading_word(taken) < pivot ? 1 : 0;
  }
  tbb::parallel_invoke([&] { sort_keys(keys.part(0, low), workers / 2); },
                       [&] { sort_keys(keys.part(low, keys.size - low), workers - workers / 2); });
}

template <class Key>
void sort_keys(View<Key> keys) {
  sort_keys(keys, tbb::this_task_arena::max_concurrency());
}

Removed merge_unweighted(std::vector<Edge>& edges) {
  sort_edges(edges);
  const Index listed = std::ssize(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return {.duplicates = listed - std::ssize(edges)};
}

Removed join_weighted(Graph& graph, Duplicates duplicates) {
  // The heaviest of equal edges comes first, which also fixes the order of their sum. The bits of
  // floats that are not negative are ordered as their values are.
  const Index count = std::ssize(graph.edges);
  std::vector<hwy::uint128_t> entries;
  resize_in_parallel(entries, count);
  parallel_each(count, edges_per_task, [&](Index i) {
    entries[i] = {~std::bit_cast<std::uint32_t>(std::abs(graph.weight(i))), key_of(graph.edges[i])};
  });
  sort_keys(view_of(entries));
  const auto weight_of = [](auto entry) {
    return std::bit_cast<float>(~static_cast<std::uint32_t>(entry->lo));
  };

  Removed removed;
  graph.edges.clear();
  graph.weights.clear();
  graph.weights.reserve(count);
  for (auto first = entries.begin(), next = first; first != entries.end(); first = next) {
    double sum = 0;
    for (; next != entries.end() && next->hi == first->hi; ++next) {
      sum += weight_of(next);
      if (weight_of(next) == 0) {
        ++removed.zero_weights;
      } else if (next != first) {
        ++removed.duplicates;
        if (duplicates == Duplicates::merge && weight_of(next) != weight_of(first)) {
          ++removed.unequal_duplicates;
        }
      }
    }
    if (sum == 0) continue;
    graph.edges.push_back(edge_of(first->hi));
    graph.weights.push_back(duplicates == Duplicates::sum ? static_cast<float>(sum)
                                                          : weight_of(first));
    if (!std::isfinite(graph.weights.back())) {
      throw InputError("the weights of a repeated edge add up to more than 3e38; scale them down");
    }
  }
  return removed;
}

}  // namespace

// Each edge makes way for its key, so that nothing is copied.
void sort_edges(std::vector<Edge>& edges) {
  const auto exchange_ends = [&] {
    parallel_each(std::ssize(edges), edges_per_task,
                  [&](Index i) { edges[i] = std::bit_cast<Edge>(key_of(edges[i])); });
  };
  exchange_ends();
  sort_keys(View<std::uint64_t>{reinterpret_cast<std::uint64_t*>(edges.data()), std::ssize(edges)});
  exchange_ends();
}

bool Graph::has_edge(Edge edge) const {
  return std::binary_search(edges.begin(), edges.end(), oriented(edge));
}

Index Graph::arcs() const {
  return directed ? std::ssize(edges) : 2 * std::ssize(edges) - self_loops();
}

Index Graph::self_loops() const {
  std::atomic<Index> loops = 0;
  parallel_blocks(std::ssize(edges), edges_per_task, [&](Index begin, Index end) {
    loops += std::count_if(edges.begin() + begin, edges.begin() + end,
                           [](Edge edge) { return edge.source == edge.target; });
  });
  return loops;
}

// Each worker marks bits of its own, which needs neither an atomic nor a branch.
std::vector<bool> Graph::linked_nodes() const {
  constexpr Index most_workers = 8;
  const Index count = std::ssize(edges);
  const Index block = std::max(edges_per_task, divide_up(count, workers_for(most_workers)));
  std::vector marks(std::max<Index>(1, divide_up(count, block)),
                    std::vector<std::uint64_t>(divide_up(nodes, 64)));
  parallel_blocks(count, block, [&](Index begin, Index end) {
    std::uint64_t* const words = marks[begin / block].data();
    for (const Edge edge : view_of(edges).part(begin, end - begin)) {
      const std::uint64_t links = edge.source != edge.target ? 1 : 0;
      words[edge.source >> 6] |= links << (edge.source & 63);
      words[edge.target >> 6] |= links << (edge.target & 63);
    }
  });
  std::vector<std::uint64_t>& all = marks.front();
  for (const auto& own : marks) std::ranges::transform(all, own, all.begin(), std::bit_or());
  std::vector<bool> linked(nodes);
  for (Node node = 0; node < nodes; ++node) linked[node] = (all[node >> 6] >> (node & 63) & 1) != 0;
  return linked;
}

Index Graph::isolated_nodes() const {
  const std::vector<bool> linked = linked_nodes();
  return std::count(linked.begin(), linked.end(), false);
}

std::vector<Node> Graph::side(int which) const {
  std::vector<Node> members;
  for (Node node = 0; node < std::ssize(sides); ++node) {
    if (sides[node] == which) members.push_back(node);
  }
  return members;
}

Removed simplify(Graph& graph, Duplicates duplicates) {
  parallel_each(graph.directed ? 0 : std::ssize(graph.edges), edges_per_task, [&](Index i) {
    // Graph::oriented() would branch, and no branch can predict the edges of a shuffled list.
    const std::uint64_t key = key_of(graph.edges[i]);
    graph.edges[i] = edge_of(std::min(key, std::rotl(key, 32)));
  });
  const Removed removed = graph.weights.empty() && duplicates == Duplicates::merge
                              ? merge_unweighted(graph.edges)
                              : join_weighted(graph, duplicates);
  release_spare(graph.edges);
  release_spare(graph.weights);
  return removed;
}

}  // namespace edgestep
