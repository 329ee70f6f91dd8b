#pragma once

namespace edgestep {

/// OpenBLAS starts a thread for each core as it is loaded, and they spin for a tenth of a second.
/// This ends them, since edgestep's own threads call it.
void stop_blas_threads();

}  // namespace edgestep
