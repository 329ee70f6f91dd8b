// An embedder turns a graph into embeddings. Each has a folder here, and a line in embedders.cpp.
#pragma once

#include <memory>

#include "backend/self_test/self_test.h"
#include "embedding/embeddings.h"
#include "run/checkpoints/interruptions.h"
#include "run/config/schema.h"
#include "run/training/epoch.h"
#include "runtime/context.h"

namespace edgestep {

struct EmbeddingConfig;

/// What the defaults may depend on. It is all 0 while the graph is unknown.
struct GraphSummary {
  Index nodes = 0;
  Index edges = 0;
  /// With a warm start: the edges that are new or, if they are more, those that are gone, as a
  /// share of the present ones.
  std::optional<double> changed_edges;
};

inline GraphSummary summary_of(const Graph& graph) {
  return {graph.nodes, std::ssize(graph.edges)};
}

/// How a fit reports to its run. The defaults suit a trial, which saves and shows nothing.
struct FitControl {
  using Transfer = std::function<void(Archive&)>;

  FitControl(const Context& job, const std::function<void()>& stop)
      : context(job), stop_if_asked(stop), pause([stop](Pause, const Transfer&) { stop(); }) {}

  const Context& context;
  std::function<void()> stop_if_asked;
  /// Call whenever the fit's state is whole, and at its end. It may save that state, and may throw.
  std::function<void(Pause, const Transfer&)> pause;
  EpochObserver observe = [](const Epoch&) {};
  std::function<void(const std::string&)> note = [](const std::string&) {};
  Archive* resume = nullptr;  ///< the state to go on from
  Embeddings start;           ///< a warm start, unless it is empty
};

/// An embedder's work on one graph, with all that the graph decides.
class Fit {
 public:
  using Test = std::function<bool(const Fit&)>;

  virtual ~Fit() = default;

  virtual Index dimension() const = 0;
  /// The weights of the hops, if they are known before the run.
  virtual std::vector<float> attention() const { return {}; }
  virtual MemoryPlan plan(Backend& backend, const Graph& graph) const = 0;
  /// Says which keys to set, so that the fit needs less memory and passes the test.
  virtual std::optional<std::string> find_remedy(Index nodes, const Test& fits) const = 0;
  /// The result may leave its rows on the device, for the caller to fetch() or to write from there.
  virtual Embeddings run(Backend& backend, const Graph& graph, FitControl control) const = 0;
};

/// It holds the values of its own keys. All but the first four functions take a resolved
/// configuration.
class Embedder {
 public:
  struct Traits {
    std::vector<std::string> methods;  ///< its values of model.method
    std::string tuning_space;          ///< the default of tune.space, as YAML
    Scoring scoring = Scoring::halves;
    bool runs_on_ranks = false;
  };
  struct Cost {
    double seconds;                      ///< roughly, on one core
    std::vector<Operations> operations;  ///< the operations that a GPU's self-test must cover
  };

  virtual ~Embedder() = default;

  virtual Traits traits() const = 0;
  virtual std::shared_ptr<Embedder> copy() const = 0;
  virtual void add_keys(Schema& /*schema*/) {}
  /// Sets model.hops and its own keys, where the user has not. Only resolve() calls this.
  virtual void fill_defaults(EmbeddingConfig& config, const GraphSummary& graph) = 0;

  /// Lines for the summary, which say what the graph has chosen and why.
  virtual std::string explain_choices() const { return ""; }
  /// Rejects keys that do not go together.
  virtual void check(const Schema& schema, const EmbeddingConfig& config) const = 0;
  /// Returns train.epochs, unless the embedder has no epochs.
  virtual std::optional<Index> epochs() const { return std::nullopt; }
  virtual Cost cost(const EmbeddingConfig& config, Index nodes, Index arcs) const = 0;
  /// `epochs` takes the place of its own, since trials and blends get by with fewer.
  virtual std::unique_ptr<Fit> prepare(const EmbeddingConfig& config, const Graph& graph,
                                       Index epochs) const = 0;
};

/// One of each kind, with none of its keys set.
std::vector<std::shared_ptr<Embedder>> make_embedders();

/// Of two stages that follow each other, the one that takes more memory.
inline MemoryPlan larger_plan(const Backend& backend, const MemoryPlan& first,
                              const MemoryPlan& second) {
  return backend.footprint(second) > backend.footprint(first) ? second : first;
}

/// The largest of a few smaller dimensions that passes the test.
std::optional<Index> find_smaller_dimension(Index dimension,
                                            const std::function<bool(Index)>& fits);

}  // namespace edgestep
