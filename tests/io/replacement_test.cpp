#include "io/replacement.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <iterator>
#include <string>
#include <thread>
#include <vector>

#include "io/scratch.hpp"
#include "jiffy/io/save.hpp"
#include "jiffy/io/write_file.hpp"
#include "jiffy/ops/creation.hpp"

namespace jiffy::test {
namespace {

namespace fs = std::filesystem;
using Draft = io::ReplacementFile::Draft;

/// While it lives, writing past this size fails, as it would on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{.rlim_cur = bytes, .rlim_max = before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

class Replacement : public ::testing::TestWithParam<Draft> {
 public:
  void replace(const std::string& contents) const {
    io::ReplacementFile file(path, GetParam());
    file.write(contents);
    file.commit();
  }

  std::ptrdiff_t file_count() const {
    return std::distance(fs::directory_iterator(scratch.folder()), {});
  }

  Scratch scratch;
  std::string path = scratch.write("file", "old");
};

TEST_P(Replacement, AFullDiskLeavesTheOldFileAndNothingElse) {
  const auto write_to_a_full_disk = [&] {
    const FileSizeLimit limit(1000);
    replace(std::string(1001, 'x'));
  };
  EXPECT_THAT(write_to_a_full_disk, refuses(path, "cannot write: File too large"));
  EXPECT_EQ(scratch.read("file"), "old");
  EXPECT_EQ(file_count(), 1);
}

TEST_P(Replacement, KillsLeaveAWholeFileAndNoHeapOfDrafts) {
  const std::string first(20'000, 'a');
  const std::string second(30'000, 'b');
  replace(first);
  for (int round = 0; round < 30; ++round) {
    const pid_t writer = ::fork();
    ASSERT_GE(writer, 0);
    if (writer == 0) {
      for (int turn = 0; turn < 1000; ++turn) replace(turn % 2 == 0 ? second : first);
      ::_exit(0);
    }
    ::usleep(round * 250);
    ::kill(writer, SIGKILL);
    ::waitpid(writer, nullptr, 0);
    const std::string found = scratch.read("file");
    ASSERT_TRUE(found == first || found == second) << found.size() << " bytes";
    ASSERT_LE(file_count(), 2);
  }
  replace("new");
  EXPECT_EQ(file_count(), 1);
}

TEST_P(Replacement, ALiveDraftIsKeptAndAnAbandonedOneRemoved) {
  scratch.write(".file.jiffy-0.tmp", "abandoned");
  io::ReplacementFile slow(path, Draft::named);
  slow.write("slow");
  replace("quick");
  EXPECT_EQ(scratch.read("file"), "quick");
  slow.commit();
  EXPECT_EQ(scratch.read("file"), "slow");
  EXPECT_EQ(file_count(), 1);
}

TEST_P(Replacement, WritersAtOnceAllSucceedAndNeverMix) {
  std::vector<std::jthread> writers;
  for (const char letter : {'a', 'b', 'c'}) {
    writers.emplace_back([this, letter] {
      for (int turn = 0; turn < 15; ++turn) {
        replace(std::string(5000, letter));
        const std::string found = scratch.read("file");
        EXPECT_TRUE(found == std::string(5000, found[0]));
      }
    });
  }
  writers.clear();
  EXPECT_EQ(file_count(), 1);
}

TEST_P(Replacement, FollowsLinksAndKeepsPermissions) {
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, owner_only);
  fs::rename(path, scratch.path("real"));
  fs::create_symlink("real", path);
  replace("new");
  EXPECT_TRUE(fs::is_symlink(path));
  EXPECT_EQ(fs::status(path).permissions(), owner_only);
  EXPECT_EQ(scratch.read("real"), "new");
}

TEST_P(Replacement, KeepsTheOwnerAndGroup) {
  if (::chown(path.c_str(), 1234, 5678) != 0) GTEST_SKIP() << "only root can give a file away";
  replace("new");
  struct stat status{};
  ASSERT_EQ(::stat(path.c_str(), &status), 0);
  EXPECT_EQ(status.st_uid, 1234U);
  EXPECT_EQ(status.st_gid, 5678U);
}

INSTANTIATE_TEST_SUITE_P(Drafts, Replacement,
                         ::testing::Values(Draft::unnamed_if_possible, Draft::named));

TEST(WriteFile, EveryFormatLeavesTheOldFileWhenTheDiskIsFull) {
  const Scratch scratch;
  const Tensor large = asarray(std::vector<float>(1000));
  for (const char* name : {"a.npy", "a.npz", "a.safetensors"}) {
    const std::string path = scratch.write(name, "old");
    const auto save_to_a_full_disk = [&] {
      const FileSizeLimit limit(1000);
      save(path, large);
    };
    EXPECT_THAT(save_to_a_full_disk, refuses(path, "cannot write"));
    EXPECT_EQ(scratch.read(name), "old");
  }
}

TEST(WriteFile, TakesAnyBytesUnderTheLongestName) {
  const Scratch scratch;
  const std::string name(255, 'n');
  const std::string bytes("\0\r\n\xff", 4);
  io::write_file(scratch.path(name), bytes);
  EXPECT_EQ(scratch.read(name), bytes);
}

TEST(WriteFile, APathWithANulReachesNoOtherFile) {
  const Scratch scratch;
  const std::string path = scratch.write("file", "old") + '\0' + ".npy";
  const auto is_refused = ::testing::ThrowsMessage<Error>(::testing::HasSubstr("NUL"));
  EXPECT_THAT([&] { io::write_file(path, "new"); }, is_refused);
  EXPECT_THAT([&] { load(path); }, is_refused);
  EXPECT_EQ(scratch.read("file"), "old");
}

TEST(WriteFile, APathCanBeCheckedWithoutATrace) {
  const Scratch scratch;
  io::check_writable(scratch.path("new"));
  EXPECT_TRUE(fs::is_empty(scratch.folder()));
  const auto expect_unwritable = [](const std::string& path, const std::string& cause) {
    EXPECT_THAT([&] { io::check_writable(path); }, refuses(path, cause));
  };
  expect_unwritable(scratch.folder(), "not an ordinary file");
  expect_unwritable(scratch.path("missing/file"), "No such file");
  expect_unwritable(scratch.path(std::string(256, 'n')), "too long");
  expect_unwritable("", "names no file");
}

}  // namespace
}  // namespace jiffy::test
