#include "runtime/limits.h"

#include "support/files.h"

namespace edgestep::test {
namespace {

using LimitsTest = FolderTest;

TEST_F(LimitsTest, TheStrictestAncestorCountsInVersionTwo) {
  write("proc/self/cgroup", "0::/slurm/job_7\n");
  write("sys/fs/cgroup/slurm/memory.max", "1000\n");
  write("sys/fs/cgroup/slurm/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/slurm/job_7/memory.max", "max\n");
  write("sys/fs/cgroup/slurm/job_7/cpu.max", "250000 100000\n");
  write("sys/fs/cgroup/other/memory.max", "5\n");
  const GroupLimits limits = read_group_limits(path(""));
  EXPECT_EQ(limits.memory_bytes, 1000);
  EXPECT_EQ(limits.cores, 2.5);
}

TEST_F(LimitsTest, VersionOneIsReadAndNoFileMeansNoLimit) {
  EXPECT_EQ(read_group_limits(path("")).memory_bytes, std::nullopt);
  write("proc/self/cgroup", "4:memory:/docker/a\n3:cpu,cpuacct:/docker/a\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "2000\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  const GroupLimits limits = read_group_limits(path(""));
  EXPECT_EQ(limits.memory_bytes, 2000);
  EXPECT_EQ(limits.cores, std::nullopt);
}

}  // namespace
}  // namespace edgestep::test
