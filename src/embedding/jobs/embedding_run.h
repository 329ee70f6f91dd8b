#pragma once

#include "embedding/evaluation/embedding_report.h"
#include "embedding/growth/earlier_embeddings.h"
#include "run/checkpoints/checkpoints.h"
#include "run/machine.h"

namespace edgestep {

struct Attributes;

/// Takes a graph to its embeddings and their report, through a list of phases that each fit once.
class EmbeddingRun {
 public:
  /// Keeps the embeddings. It is called before they are evaluated, so that a failure there cannot
  /// lose them.
  using Save = std::function<void(const NamedGraph&, const Embeddings&)>;

  /// Resolves the settings for this graph, and reads the evaluation's data.
  EmbeddingRun(const EmbeddingConfig& asked, Machine& machine, NamedGraph named);

  Backend& backend() const { return *backend_; }

  /// Describes the graph and the memory that training on it needs. Throws if that is too much.
  std::string plan(bool dry_run);
  /// The memory that plan() counted.
  const Monitor::MemoryUse& memory() const { return memory_; }
  RunIdentity identity() const;
  std::vector<std::string> phase_names() const;

  /// `checkpoints` may be null. If `save` only writes a file, and nothing else needs the
  /// embeddings, they go from the device to that file without a copy of the whole.
  EmbeddingReport& run(const Save& save, Checkpoints* checkpoints, bool save_only_writes = false);
  const std::string& figures() const { return figures_; }

 private:
  struct Phase {
    std::string name;
    const Graph& graph;
    Index epochs;
    std::unique_ptr<Fit> fit;
    std::function<void()> begin = [] {};
    /// Puts the phase's embeddings to use. Only the root calls it.
    std::function<void(Embeddings&)> conclude = [](Embeddings&) {};
    /// Lists what the phase leaves in the report, for the checkpoints of later phases.
    FitControl::Transfer transfer_result;
  };

  const Graph& measured_graph() const {
    return evaluation_.without_holdout ? *evaluation_.without_holdout : named_.graph;
  }
  std::optional<EarlierEmbeddings> read_earlier(const EmbeddingConfig& asked);
  GraphSummary summarise_graph() const;
  Phase& add_phase(std::string name, const Graph& graph, Index epochs);
  void add_blend_phase(Index epochs);
  void add_main_phases(Index epochs);
  MemoryPlan plan_for(Backend& backend, const Fit& fit) const;
  const Fit& largest_fit(Backend& backend) const;

  void transfer_report(Archive& archive, Index phase);
  std::string record_so_far(Index phase) const;
  /// Throws Stopped on request, or at the time limit.
  std::function<void()> stop_check() const;
  void pause(Pause pause, Index phase, const FitControl::Transfer& transfer_fit);
  /// Whether anything but the saving looks at the last phase's embeddings.
  bool uses_embeddings() const;
  Embeddings fit(Index phase);
  void run_phase(Index phase);
  void measure(const Embeddings& embeddings);
  void probe_and_draw(const Embeddings& embeddings);

  Machine& machine_;
  const Context& context_;
  NamedGraph named_;
  std::shared_ptr<const Attributes> attributes_;  ///< null without data.attributes
  EvaluationData evaluation_;
  std::optional<EarlierEmbeddings> earlier_;
  const EmbeddingConfig config_;
  Embedder::Cost cost_;                 ///< the cost of one phase
  std::optional<LinkSplit> for_blend_;  ///< a split of the measured graph
  std::vector<Phase> phases_;
  Backend* backend_ = nullptr;
  Checkpoints* checkpoints_ = nullptr;
  bool save_only_writes_ = false;
  Monitor::MemoryUse memory_;
  EmbeddingReport report_;
  std::string figures_;
};

}  // namespace edgestep
