// Watch Your Step (Abu-El-Haija, Perozzi, Al-Rfou and Alemi, NeurIPS 2018): two tables whose
// product predicts where random walks go, with a learned attention over the walks' hops.
#pragma once

#include "embedding/embeddings.h"
#include "embedding/model/gradient_method.h"
#include "runtime/archive.h"

namespace edgestep {

enum class Method { sampled, exact, spectral };

struct WatchYourStepSettings {
  Index dimension = 128;  ///< of both tables together
  Index hops = 5;
  ObjectiveSettings objective;
  Method method = Method::sampled;
  Sampling sampling;
  Index slices = 1;               ///< at most the number of nodes
  std::vector<double> attention;  ///< above 0 for each hop, in any unit; empty if it is learned
};

/// The trained values. They can outlive the model, and so the rest of its memory.
struct WatchYourStepParameters {
  Index half = 0;     ///< the columns of a table that are not padding
  ColumnShare share;  ///< which those are, for the sampled method splits them among the ranks
  Buffer<float> left;
  Buffer<float> right;
  Buffer<float> logits;  ///< [1, hops]
  Buffer<float> attention;
};

/// One step's gradients, each beside the values that it belongs to.
struct WatchYourStepGradients {
  RowRange sources;  ///< the rows of the left table in `left`
  Update left;
  Update right;
  Update logits;
};

class WatchYourStep {
 public:
  /// The back end and the graph must outlive the model.
  WatchYourStep(Backend& backend, MemoryPlan& plan, const Graph& graph,
                const WatchYourStepSettings& settings);
  WatchYourStep(const WatchYourStep&) = delete;
  WatchYourStep& operator=(const WatchYourStep&) = delete;

  /// Uploads the graph, draws the tables from ±table_bound, and sets every learned logit to
  /// `logit`.
  void start(float table_bound, float logit);

  /// Replaces the tables. Call after start().
  void load(const Embeddings& embeddings);

  /// Adds the slice's loss to the running total. The result lasts until the next call.
  WatchYourStepGradients differentiate(Index epoch, Index slice);

  /// Waits for the device, returns the running total and clears it.
  double take_loss();

  /// The parameters and the running total. Call after start().
  void transfer(Archive& archive);

  const WatchYourStepParameters& parameters() const { return parameters_; }

 private:
  Backend& backend_;
  std::uint64_t seed_;
  std::vector<double> given_attention_;
  Slicing slicing_;
  LossWeights weights_;
  WatchYourStepParameters parameters_;
  Buffer<float> left_gradient_;
  Buffer<float> right_gradient_;
  Buffer<std::uint8_t> right_touched_;
  Buffer<float> logits_gradient_;
  Buffer<double> terms_;
  Buffer<double> loss_;
  std::unique_ptr<GradientMethod> method_;
};

/// All ranks call this, and only the root gets the values.
Embeddings download(Backend& backend, const WatchYourStepParameters& parameters);

}  // namespace edgestep
