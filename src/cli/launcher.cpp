#include "cli/launcher.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "edgestep/error.h"

namespace edgestep::cli {
namespace {

std::atomic<pid_t> launcher = 0;

[[noreturn]] void become_launcher(char** words) {
  setpgid(0, 0);  // Out of the reach of Ctrl-C.
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  execvp(words[0], words);
  constexpr std::string_view message =
      "error: run.device lists several devices, which needs mpirun; install Open MPI "
      "(openmpi-bin)\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
  _exit(1);
}

}  // namespace

int launch_ranks(Index count, View<char*> arguments) {
  std::vector<std::string> command{
      "mpirun", "--oversubscribe", "--bind-to", "none", "--stdin",
      "none",   "--host",          "localhost", "-n",   std::to_string(count)};
  if (geteuid() == 0) command.emplace_back("--allow-run-as-root");
  command.push_back(std::filesystem::read_symlink("/proc/self/exe"));
  command.insert(command.end(), arguments.begin(), arguments.end());
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();

  setenv("OMPI_MCA_orte_execute_quiet", "1", 0);  // As --quiet, which Open MPI 5 refuses.
  const pid_t child = fork();
  if (child < 0) throw Error("cannot start mpirun: there is no room for another process");
  if (child == 0) become_launcher(words.data());
  launcher = child;
  // mpirun answers the other signals by killing its ranks, which then could not save.
  for (const int number : {SIGINT, SIGTERM, SIGUSR1})
    std::signal(number, [](int) { kill(launcher, SIGUSR1); });
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

}  // namespace edgestep::cli
