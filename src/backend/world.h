#pragma once

#include "edgestep/error.h"
#include "runtime/ranks.h"

namespace edgestep {

/// The ranks that mpirun or srun started. The first call starts MPI, unless there is only one. A
/// task that Slurm started without PMIx or PMI is a rank on its own.
Ranks& world();

/// A job's run.device lists several devices, but it has one process.
class NeedsRanks : public Error {
 public:
  explicit NeedsRanks(Index ranks)
      : Error("run.device lists several devices, so start this program with mpirun"),
        count(ranks) {}

  Index count;
};

}  // namespace edgestep

/// What libedgestep_mpi.so exports.
extern "C" __attribute__((visibility("default"))) edgestep::Ranks* edgestep_start_mpi();
