#include "runtime/cpus.hpp"

#include <gtest/gtest.h>
#include <sched.h>

#include <filesystem>
#include <thread>

#include "io/scratch.hpp"

namespace jiffy::runtime {
namespace {

TEST(CpuQuota, IsTheLeastOnTheWayToTheRootRoundedUp) {
  const test::Scratch root;
  std::filesystem::create_directories(root.folder() + "/pod/job");
  root.write("cpu.max", "max 100000\n");
  EXPECT_EQ(cpu_quota("0::/pod/job\n", root.folder()), std::nullopt);
  root.write("pod/cpu.max", "250000 100000\n");
  root.write("pod/job/cpu.max", "800000 100000\n");
  EXPECT_EQ(cpu_quota("0::/pod/job\n", root.folder()), 3);
  EXPECT_EQ(cpu_quota("0::/\n", root.folder()), std::nullopt);
}

TEST(CpuQuota, ReadsVersionOneWhereAContainerSeesOnlyItsOwnGroup) {
  const test::Scratch root;
  std::filesystem::create_directories(root.folder() + "/cpu");
  root.write("cpu/cpu.cfs_period_us", "100000\n");
  root.write("cpu/cpu.cfs_quota_us", "-1\n");
  const char* membership = "5:cpuset:/docker/a\n4:cpu,cpuacct:/docker/a\n";
  EXPECT_EQ(cpu_quota(membership, root.folder()), std::nullopt);
  root.write("cpu/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(cpu_quota(membership, root.folder()), 1);
}

TEST(AvailableCpus, RespectsTheAffinityMask) {
  std::thread([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(available_cpus(), 1);
  }).join();
}

}  // namespace
}  // namespace jiffy::runtime
