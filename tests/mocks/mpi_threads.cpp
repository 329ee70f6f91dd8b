// Preloaded before MPI, this ends a process that breaks the standard's rules on threads. Open MPI
// itself does not check them.
#include <mpi.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace {

pid_t main_thread = 0;
int promised = MPI_THREAD_SINGLE;

void require(bool condition, const char* breach) {
  if (condition) return;
  std::fprintf(stderr, "mock MPI: %s\n", breach);
  std::_Exit(1);
}

}  // namespace

extern "C" {

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  main_thread = gettid();
  promised = required;
  return PMPI_Init_thread(argc, argv, required, provided);
}

int MPI_Test(MPI_Request* request, int* flag, MPI_Status* status) {
  require(promised >= MPI_THREAD_SERIALIZED || gettid() == main_thread,
          "a second thread calls MPI, which was started for one");
  return PMPI_Test(request, flag, status);
}

int MPI_Finalize() {
  require(gettid() == main_thread, "MPI is ended by another thread than the one that started it");
  std::fputs("mock MPI: ended\n", stderr);
  return PMPI_Finalize();
}

}  // extern "C"
