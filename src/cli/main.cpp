#include <malloc.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <thread>

#include "backend/cpu/blas_threads.h"
#include "backend/world.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/launcher.h"
#include "formats/hdf5/hdf5_reading.h"

namespace {

constexpr int failure = 1;
constexpr int bad_input = 2;
constexpr int try_again = 75;

/// The ranks stay null unless there are several, and the command depends on them.
edgestep::Ranks* ranks = nullptr;

bool is_root() { return ranks == nullptr || ranks->is_root(); }

/// The HDF5 library crashes on some damaged files. Any other crash goes on as it would have.
void blame_damaged_file(int number) {
  const char* file = edgestep::Hdf5Reading::current_file();
  if (file == nullptr) return static_cast<void>(raise(number));
  for (const std::string_view part : {"error: the HDF5 library failed on ", file,
                                      ", which is probably damaged; copy or write it again\n"}) {
    [[maybe_unused]] const auto written = write(STDERR_FILENO, part.data(), part.size());
  }
  _exit(bad_input);
}

void handle_signals() {
  std::signal(SIGXFSZ, SIG_IGN);  // A write past the size limit then fails like any other.
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT}) {
    struct sigaction action {};
    action.sa_handler = blame_damaged_file;
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    sigaction(number, &action, nullptr);
  }
}

/// Starts MPI if the command depends on the ranks, and then lets only the root speak. The last
/// three commands ask for the ranks in order to refuse more than one.
void join_ranks(const CLI::App& program) {
  for (const char* command :
       {"train", "embed", "predict", "classify", "doctor", "tune", "knn", "walk"}) {
    if (program.got_subcommand(command)) ranks = edgestep::world(edgestep::Context());
  }
  if (is_root()) return;
  std::cout.setstate(std::ios::failbit);
  std::cerr.setstate(std::ios::failbit);
}

int run(int count, char** arguments) {
  CLI::App program("Trains graph embeddings and classifiers, on the CPU or on a GPU.", "edgestep");
  program.set_version_flag("--version", "edgestep " EDGESTEP_VERSION);
  program.require_subcommand(0, 1);
  edgestep::cli::add_train(program);
  edgestep::cli::add_embed(program);
  edgestep::cli::add_predict(program);
  edgestep::cli::add_tune(program);
  edgestep::cli::add_similar(program);
  edgestep::cli::add_score(program);
  edgestep::cli::add_recommend(program);
  edgestep::cli::add_extend(program);
  edgestep::cli::add_export(program);
  edgestep::cli::add_knn(program);
  edgestep::cli::add_walk(program);
  edgestep::cli::add_inspect(program);
  edgestep::cli::add_generate(program);
  edgestep::cli::add_doctor(program);
  program.parse_complete_callback([&] { join_ranks(program); });  // It precedes the command's own.
  try {
    program.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    return program.exit(error) == 0 ? 0 : bad_input;
  } catch (const edgestep::NeedsRanks& needed) {
    return edgestep::cli::launch_ranks(needed.count, {arguments + 1, count - 1});
  }
  if (is_root() && !std::cout.flush()) throw edgestep::Error("cannot write to standard output");
  if (!program.get_subcommands().empty()) return 0;
  std::cerr << program.help();
  return bad_input;
}

int fail(const char* message, int status) {
  const std::string cause = edgestep::printable(message);
  if (ranks == nullptr) {
    std::cerr << "error: " << cause << '\n';
    return status;
  }
  // If all ranks have this failure, the root's report of it ends the others meanwhile.
  if (!ranks->is_root()) std::this_thread::sleep_for(std::chrono::seconds(1));
  std::cerr.clear();
  std::cerr << "error: rank " + std::to_string(ranks->place().rank) + ": " + cause + '\n';
  ranks->abort(status);
  return status;
}

}  // namespace

int main(int count, char** arguments) {
  // glibc would raise this threshold as the run goes, and keep large freed blocks beyond the plan.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  edgestep::stop_blas_threads();
  handle_signals();
  try {
    return run(count, arguments);
  } catch (const edgestep::Stopped& stop) {
    std::cerr << "stopped " << stop.what() << '\n';
    return try_again;
  } catch (const edgestep::InputError& error) {
    return fail(error.what(), bad_input);
  } catch (const std::bad_alloc&) {
    return fail("out of memory", failure);
  } catch (const std::exception& error) {
    return fail(error.what(), failure);
  }
}
