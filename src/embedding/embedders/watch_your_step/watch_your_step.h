// Watch Your Step (Abu-El-Haija, Perozzi, Al-Rfou and Alemi, NeurIPS 2018): two tables whose
// product predicts where random walks go, with a learned attention over the walks' hops.
#pragma once

#include <functional>

#include "embedding/embedders/watch_your_step/gradient_method.h"
#include "embedding/embeddings.h"
#include "runtime/archive.h"

namespace edgestep {

enum class Method { sampled, exact };

struct WatchYourStepSettings {
  Index dimension = 128;  ///< of both tables together
  Index hops = 5;
  ObjectiveSettings objective;
  Method method = Method::sampled;
  Sampling sampling;
  Index slices = 1;               ///< at most the number of nodes
  std::vector<double> attention;  ///< above 0 for each hop, in any unit; empty if it is learned
};

TrainingSize measure_training(const Graph& graph, const WatchYourStepSettings& settings);

/// This rank's rows of a table.
struct Table {
  Mixed matrix() const { return buffer.matrix().top(share.own.count); }

  MixedBuffer buffer;  ///< has room for any rank's rows of either table
  RowShare share;
};

/// The trained values. They can outlive the model, and so the rest of its memory.
struct WatchYourStepParameters {
  Index half = 0;  ///< the columns of a table that are not padding
  Table left;
  Table right;
  Buffer<float> logits;  ///< [1, hops]
  Buffer<float> attention;
};

enum class Parameter { left, right, logits };

/// Takes some of this rank's rows of a parameter beside their gradient, and may change the rows.
using GradientVisitor = std::function<void(Parameter, RowRange, const Update&)>;

/// The sampled method holds its tables in bfloat16 if that is the back end's precision.
class WatchYourStep {
 public:
  /// How the right table's gradient is handed over. In blocks, it takes a fraction of the memory.
  enum class Gradient { in_blocks, whole };

  /// The back end must outlive the model.
  WatchYourStep(Backend& backend, MemoryPlan& plan, const TrainingSize& size,
                const WatchYourStepSettings& settings, Gradient gradient = Gradient::in_blocks);
  WatchYourStep(const WatchYourStep&) = delete;
  WatchYourStep& operator=(const WatchYourStep&) = delete;

  /// Uploads the graph, draws the tables from ±table_bound, and sets every learned logit to
  /// `logit`.
  void start(const Graph& graph, float table_bound, float logit);

  /// The spectral start. It averages the random left table over neighbours a few times, which is a
  /// power iteration and leaves mostly the graph's leading eigenvectors. Both tables take the
  /// result, with every row at one length. Call after start().
  void smooth();

  /// Replaces the tables. Call after start().
  void load(const Embeddings& embeddings);

  /// Adds the slice's loss to the running total, and visits the gradient of every row that has one.
  /// They are all the gradients from before the first visit.
  void differentiate(Index epoch, Index slice, const GradientVisitor& visit);

  /// Waits for the device, returns the running total and clears it.
  double take_loss();

  /// The parameters and the running total. Call after start().
  void transfer(Archive& archive);

  const WatchYourStepParameters& parameters() const { return parameters_; }

 private:
  /// Calls visit(rows) for the blocks of so many rows. No rows make one empty block, because the
  /// ranks may have to visit together.
  template <class Visit>
  void for_each_block(Index rows, const Visit& visit) const;
  /// `update` has all but the values.
  void hand_over(Parameter table, RowRange rows, const Update& update,
                 const GradientVisitor& visit);

  Backend& backend_;
  WatchYourStepSettings settings_;
  Slicing slicing_;
  TableShares shares_;
  Penalty penalty_;
  WatchYourStepParameters parameters_;
  Buffer<float> left_gradient_;
  Buffer<float> logits_gradient_;
  // The next four buffers have the rows of one block.
  Buffer<float> right_gradient_;
  Buffer<std::uint8_t> right_touched_;
  Buffer<float> widened_;      ///< rows of bfloat16, while they are updated
  Buffer<float> start_state_;  ///< the state of the step that scales the spectral start
  Buffer<double> terms_;
  Buffer<double> loss_;
  std::unique_ptr<GradientMethod> method_;
};

/// Returns embeddings whose `download` moves the tables to the host. All ranks call that, and only
/// the root is given the rows.
Embeddings take_embeddings(Backend& backend, const WatchYourStepParameters& parameters);

}  // namespace edgestep
