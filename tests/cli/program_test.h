#pragma once

#include <nlohmann/json.hpp>

#include "formats/hdf5/hdf5_dataset.h"
#include "support/files.h"

namespace edgestep::test {

using testing::HasSubstr;

#if EDGESTEP_WITH_CUDA
/// A prefix that makes the program's GPU an emulated one.
inline const std::string emulated = "EDGESTEP_CUDA_MODULE='" EDGESTEP_EMULATED_MODULE "' ";
#endif

/// A folder with graph.txt, labels.txt, and run.yaml, which trains on them into run/.
class ProgramTest : public FolderTest {
 protected:
  void SetUp() override {
    succeed(
        "generate communities -o graph.txt --labels labels.txt --nodes 240 --edges 1500 "
        "--communities 4");
    write("run.yaml",
          "data: {edges: graph.txt}\nmodel: {kind: watch_your_step, dimension: 16}\n"
          "train: {epochs: 40}\nrun: {output: run, device: cpu}\n");
  }

  Outcome succeed(const std::string& arguments, const std::string& prefix = "") const {
    Outcome outcome = run(arguments, prefix);
    EXPECT_EQ(outcome.status, 0) << arguments << '\n' << outcome.errors;
    return outcome;
  }

  void expect_failure(int status, const std::string& message, const std::string& arguments,
                      const std::string& prefix = "") const {
    const Outcome outcome = run(arguments, prefix);
    EXPECT_EQ(outcome.status, status) << arguments;
    EXPECT_THAT(outcome.errors, HasSubstr(message));
    EXPECT_EQ(outcome.out, "");
  }

  nlohmann::json metrics(const fs::path& folder = "run") const {
    return nlohmann::json::parse(read_file(path(folder / "metrics.json")));
  }

  template <class T = float>
  std::vector<T> dataset(const fs::path& file, const std::string& name = "embeddings") const {
    const Hdf5Dataset opened(path(file), name);
    if constexpr (std::is_same_v<T, std::string>) {
      return opened.read_text(opened.whole());
    } else {
      return opened.read<T>(opened.whole());
    }
  }
};

}  // namespace edgestep::test
