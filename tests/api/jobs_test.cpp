#include <atomic>
#include <future>

#include "api/jobs.h"
#include "edgestep/generate.h"
#include "embedding/files/embeddings_file.h"
#include "support/files.h"

namespace edgestep::test {
namespace {

using JobsTest = FolderTest;

TEST_F(JobsTest, TwoAtOnceKeepTheirOwnLogsAndStopApart) {
  generate_communities(path("first.txt"), {.nodes = 200});
  generate_communities(path("second.txt"), {.nodes = 300});
  const auto embed_file = [&](const std::string& name, const Options& options, std::string& log) {
    return api::embed(path(name + ".txt"), path(name + ".h5"), options,
                      {[&](std::string_view text) { log += text; }});
  };
  std::string first_log;
  std::string second_log;
  const Options brief{{"run.device=cpu", "train.epochs=3"}, true};
  embed_file("second", brief, second_log);
  const Embeddings alone = read_embeddings(path("second.h5")).embeddings;

  // The first trains from before the second starts until after it has ended.
  std::atomic<bool> started = false;
  std::atomic<bool> stop = false;
  const Options endless{.settings = {"run.device=cpu", "run.threads=1", "train.epochs=1000000000"},
                        .should_stop = [&] {
                          started = true;
                          return stop.load();
                        }};
  auto first = std::async(std::launch::async, [&] { embed_file("first", endless, first_log); });
  while (!started && first.wait_for(std::chrono::milliseconds(1)) == std::future_status::timeout) {
  }
  EXPECT_NO_THROW(embed_file("second", brief, second_log));
  stop = true;
  EXPECT_THROW(first.get(), Stopped);

  EXPECT_EQ(read_embeddings(path("second.h5")).embeddings.values, alone.values);
  using testing::HasSubstr;
  using testing::Not;
  EXPECT_THAT(first_log,
              AllOf(HasSubstr("200 nodes,"), HasSubstr("1 thread)"), Not(HasSubstr("second.txt"))));
  EXPECT_THAT(second_log, AllOf(HasSubstr("300 nodes,"), Not(HasSubstr("/1000000000"))));
}

}  // namespace
}  // namespace edgestep::test
