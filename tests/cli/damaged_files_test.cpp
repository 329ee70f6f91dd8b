#include <fmt/format.h>

#include <random>

#include "cli/program_test.h"

namespace edgestep::test {
namespace {

class DamagedFilesTest : public ProgramTest {
 protected:
  /// Cuts the file short, and changes single bytes of it. Where that changes what the command
  /// gives, it must refuse the file. A format without checksums can only be kept from crashing.
  void damage(const std::string& file, const std::string& command, bool has_checksums = true) {
    const std::string whole = read_file(path(file));
    const auto result = [&](const Outcome& outcome) {
      return outcome.out + read_file(path("out.csv"));
    };
    write("out.csv", "");
    const std::string expected = result(succeed(command));
    for (const std::size_t kept : {whole.size() / 10, whole.size() / 2, whole.size() - 1}) {
      write(file, whole.substr(0, kept));
      expect_failure(2, "error: ", command);
    }
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
    int refusals = 0;
    for (int trial = 0; trial < 12; ++trial) {
      std::string changed = whole;
      changed[random() % (trial % 2 == 0 ? whole.size()
                                         : std::min<std::size_t>(whole.size(), 1500))] ^= '\x55';
      write(file, changed);
      const Outcome outcome = run(command);
      EXPECT_THAT(outcome.errors, testing::Not(HasSubstr("HDF5-DIAG")));
      refusals += outcome.status == 2 ? 1 : 0;
      if (outcome.status == 2) continue;
      EXPECT_EQ(outcome.status, 0) << outcome.errors;
      EXPECT_TRUE(!has_checksums || result(outcome) == expected) << "trial " << trial;
    }
    EXPECT_GT(refusals, 0);
    write(file, whole);
  }

  const std::string walk_ = "walk --walks 1 --length 3 -o out.csv --overwrite ";
};

TEST_F(DamagedFilesTest, EdgeListsGiveExitTwo) {
  for (const char* file : {"g.gz", "g.h5"}) {
    succeed(fmt::format("generate communities -o {} --nodes 100", file));
    damage(file, walk_ + file, file[2] == 'g');
  }
}

TEST_F(DamagedFilesTest, ModelsAndTablesGiveExitTwo) {
  succeed("generate events -o e.h5 --events 12 --min-hits 8 --max-hits 9");
  write("c.yaml",
        "data: {files: e.h5, offsets: event_hits_index, features: [hit_charge], labels: labels}\n"
        "graph: {k: 2}\nmodel: {kind: edge_conv}\ntrain: {epochs: 1}\nrun: {output: run}");
  succeed("train c.yaml");
  damage("run/model.h5", "classify run/model.h5 e.h5 -o out.csv --overwrite");
  fs::copy_file(path("run/split.npz"), path("split.npz"));
  damage("split.npz", "train c.yaml --dry-run --set data.split=split.npz");
}

TEST_F(DamagedFilesTest, EmbeddingsGiveExitTwo) {
  succeed("train run.yaml");
  damage("run/embeddings.h5", "recommend run/embeddings.h5 --all");
}

TEST_F(DamagedFilesTest, ControlCharactersDoNotReachTheTerminal) {
  write("\x1b[2J.txt", "1 2\n2 3\n\x1b]0;title\x07\xC2\x9B\n");
  const Outcome outcome = run("embed '\x1b[2J.txt' -o e.h5");
  EXPECT_THAT(outcome.errors, HasSubstr(R"(\x1b[2J.txt:3: expected the target)"));
  EXPECT_THAT(outcome.errors, HasSubstr(R"('\x1b]0;title\x07\xc2\x9b')"));
}

}  // namespace
}  // namespace edgestep::test
