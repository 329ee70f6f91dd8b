#pragma once

#include <memory>
#include <string>

#include "ops/edge_conv/fused_operations.h"
#include "ops/edge_conv/task_operations.h"
#include "ops/embedding/graph_operations.h"
#include "ops/embedding/loss_operations.h"
#include "ops/embedding/ranking_operations.h"
#include "ops/embedding/row_operations.h"
#include "ops/input/centring_operations.h"
#include "ops/input/input_operations.h"
#include "ops/input/neighbour_operations.h"
#include "ops/shared_operations.h"
#include "runtime/memory_plan.h"
#include "runtime/ranks.h"
#include "runtime/stage.h"

namespace edgestep {

/// What only the node embeddings ask of a device.
class EmbeddingOperations : public GraphOperations,
                            public RowOperations,
                            public LossOperations,
                            public RankingOperations {};

/// What only EdgeConv asks of a device: its input, its edges, its layers and its losses.
class EdgeConvOperations : public InputOperations,
                           public CentringOperations,
                           public NeighbourOperations,
                           public FusedOperations,
                           public TaskOperations {};

/// One device. Its operations take views of its own memory, allocate nothing, never wait for the
/// device, and add up floats in an order that does not depend on the number of threads.
class Backend : public virtual SharedOperations,
                public EmbeddingOperations,
                public EdgeConvOperations,
                public StageTimer {
 public:
  /// How a batch of graphs is best cut up for a device.
  struct Grain {
    /// A size grows from `enough`, which keeps the device busy, to `most` where there is memory.
    struct Size {
      Index enough;
      Index most = enough;
    };

    Size nodes;      ///< the nodes in a micro-batch
    Size tile_rows;  ///< edges or nodes that go through a network together
    /// How many micro-batches are in work at once. If that is over 1, several threads may call the
    /// operations.
    Index workers = 1;
    /// The most memory that a job takes merely in order to be faster.
    Index bytes = INT64_MAX;
  };

  /// The device's name as `run.device` spells it: "cpu", "cuda:0".
  virtual std::string name() const = 0;
  /// Describes the device for people, by its card or by its instruction set and threads.
  virtual std::string description() const = 0;
  virtual Grain grain() const = 0;
  /// Whether the device multiplies in this precision any faster than in float32.
  virtual bool has_hardware_for(Precision precision) const = 0;

  /// The precision that models give their products. Each operation goes by its own operands.
  Precision precision() const { return precision_; }
  void set_precision(Precision precision) { precision_ = precision; }

  /// The card's address on the bus; empty for the CPU.
  virtual std::string pci_address() const { return ""; }
  bool is_host() const { return name() == "cpu"; }
  /// Whether the operations give results. It is false only for a device that measures the host or
  /// counts launches, and could pass no self-test.
  virtual bool computes() const { return true; }

  /// What any job takes of this device's memory, beside its plan.
  virtual Index overhead_bytes() const = 0;
  /// The part of overhead_bytes() that depends on the number of threads.
  virtual Index thread_bytes() const { return 0; }
  /// All that a job takes of this device's memory, which is what run.memory_limit is compared with.
  Index footprint(const MemoryPlan& plan) const {
    return plan.total_bytes() + overhead_bytes() + (is_host() ? plan.host_bytes() : 0);
  }

  /// Makes this the device of one rank among `ranks`.
  void join(Ranks& ranks) { ranks_ = &ranks; }
  Ranks& ranks() { return ranks_ != nullptr ? *ranks_ : alone_; }
  /// Replaces device memory by its sum over the ranks.
  virtual void all_reduce(View<float> values) { ranks().sum(values); }
  virtual void all_reduce(View<double> values) { ranks().sum(values); }
  /// These two do what Ranks::gather and Ranks::sum_parts do, on device memory.
  virtual void all_gather(View<std::byte> parts) { ranks().gather(parts); }
  virtual void reduce_scatter(View<float> parts) { ranks().sum_parts(parts); }

  /// Sends the stages' times to `log`. Null stops the logging.
  void log_stages(StageLog* log) { log_ = log; }
  double begin_stage(Stage stage) override {
    return log_ != nullptr ? log_->begin_stage(stage) : 0;
  }
  void end_stage(Stage stage, double start) noexcept override {
    if (log_ != nullptr) log_->end_stage(stage, start);
  }

 protected:
  StageLog* stage_log() const { return log_; }

  /// Completes a product that has no terms, as on a rank without graphs, since libraries differ on
  /// such products. Returns false if the product has terms.
  bool settle_if_empty(const Product& product, Mixed out) {
    if (out.size() > 0 && product.depth() > 0) return false;
    if (product.accumulate || out.size() == 0) return true;
    if (out.stride == out.columns) out = out.reshaped(1, out.size());
    for (Index row = 0; row < out.rows; ++row)
      zero(View<std::byte>{out.address(row, 0), out.columns * bytes_of(out.precision)});
    return true;
  }

 private:
  Precision precision_ = Precision::float32;
  StageLog* log_ = nullptr;
  Ranks alone_;
  Ranks* ranks_ = nullptr;
};

}  // namespace edgestep
