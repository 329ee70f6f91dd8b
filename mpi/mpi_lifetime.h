#pragma once

namespace edgestep {

/// Starts MPI so that any thread may call it, one at a time, and ends it when the process exits.
/// If the user's program has started MPI, that program must end it too. Throws Error if the calling
/// thread may not use it.
void start_mpi();

}  // namespace edgestep
