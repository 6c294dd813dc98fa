#include "backend/cuda/disk_cache.hpp"

#include <filesystem>
#include <fstream>

#include "io/scratch.hpp"
#include "support/backends.hpp"

namespace jiffy::test {
namespace {

class KernelCache : public testing::Test {
 protected:
  /// Whether it had to be made. Either way it must come back whole.
  static bool is_made(const std::string& key, std::uintmax_t most_bytes = 1 << 20) {
    const std::string value = key + std::string(1000, '\0') + "end";
    bool made = false;
    EXPECT_EQ(cuda::cached_on_disk(key, [&] { return made = true, value; }, most_bytes), value);
    return made;
  }

  std::filesystem::directory_iterator entries() const {
    return std::filesystem::directory_iterator(scratch.path("cuda"));
  }

  Scratch scratch;
  ScopedVariable folder{"JIFFY_CACHE_DIR", scratch.folder()};
};

TEST_F(KernelCache, MakesEachEntryOnce) {
  EXPECT_TRUE(is_made("a"));
  EXPECT_TRUE(is_made("b"));
  EXPECT_FALSE(is_made("a"));
}

TEST_F(KernelCache, MakesADamagedEntryAgain) {
  EXPECT_TRUE(is_made("a"));
  const std::filesystem::path path = entries()->path();
  for (const int offset : {0, 17, 19, 500}) {
    std::fstream(path, std::ios::in | std::ios::out).seekp(offset).put('?');
    EXPECT_TRUE(is_made("a")) << offset;
    std::filesystem::resize_file(path, static_cast<std::uintmax_t>(offset));
    EXPECT_TRUE(is_made("a")) << offset;
  }
  EXPECT_FALSE(is_made("a"));
}

TEST_F(KernelCache, StaysWithinItsLimitAndLeavesOtherFiles) {
  EXPECT_TRUE(is_made("first"));
  scratch.write("cuda/notes.txt", std::string(9000, 'x'));
  for (const char* key : {"a", "b", "c", "d", "e"}) EXPECT_TRUE(is_made(key, 2500));
  EXPECT_EQ(std::distance(entries(), {}), 3);
  EXPECT_EQ(scratch.read("cuda/notes.txt").size(), 9000);
}

TEST_F(KernelCache, TrustsNoFolderThatOthersCanWrite) {
  EXPECT_TRUE(is_made("a"));
  std::filesystem::permissions(scratch.path("cuda"), std::filesystem::perms::all);
  EXPECT_TRUE(is_made("a"));
  const ScopedVariable file("JIFFY_CACHE_DIR", scratch.write("file", ""));
  EXPECT_TRUE(is_made("a"));
}

}  // namespace
}  // namespace jiffy::test
