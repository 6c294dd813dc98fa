#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "backend/cc/cc.hpp"
#include "backend/reference/reference.hpp"
#include "compile/compile.hpp"
#include "io/scratch.hpp"
#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

using testing::HasSubstr;

/// The sum of the squares of 0 to `count - 1`, compiled afresh.
int sum_of_squares(int count = 4) {
  const Tensor x = asarray(std::vector<float>(static_cast<std::size_t>(count), 1));
  const auto function = [&](Tensor one) { return sum(square(one * arange(count))); };
  return jit(function, {.backend = "cc"})(x).item<int>();
}

std::size_t loaded_libraries() {
  std::ifstream maps("/proc/self/maps");
  std::size_t count = 0;
  for (std::string line; std::getline(maps, line);) {
    if (line.find("jiffy-cc-") != std::string::npos && line.find("r-xp") != std::string::npos)
      ++count;
  }
  return count;
}

/// Gives the back end a temporary folder of its own, which it must leave empty.
class Cc : public testing::Test {
 protected:
  void TearDown() override { EXPECT_TRUE(std::filesystem::is_empty(temporaries.folder())); }

  std::string script(const std::string& name, const std::string& lines) const {
    std::string path = files.write(name, "#!/bin/sh\n" + lines + "\n");
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    return path;
  }

  static BackendInfo info(const BackendQuery& query = {}) { return backends(query).at(1); }

  Scratch files;
  Scratch temporaries;

 private:
  ScopedVariable root_{"TMPDIR", temporaries.folder()};
};

TEST_F(Cc, BuildsInAPrivateFolderWithTheCompilerAndFlagsThatAreNamed) {
  const std::string wrapper =
      script("wrapper", R"(echo "$1" $(stat -c %a "$TMPDIR") >)" + files.path("seen") +
                            R"(; touch "$TMPDIR/litter"; exec cc "$@")");
  const ScopedVariable overruled("CC", "no-such-compiler");
  const ScopedVariable compiler("JIFFY_CC", wrapper + " -DA=$(B);C");
  EXPECT_EQ(sum_of_squares(), 14);
  EXPECT_EQ(files.read("seen"), "-DA=$(B);C 700\n");
}

TEST_F(Cc, TakesACompilerWhosePathHasSpaces) {
  const ScopedVariable unset("JIFFY_CC", "");
  const ScopedVariable compiler("CC", script("my compiler", "exec cc \"$@\""));
  EXPECT_THAT(info().reason, HasSubstr("my compiler"));
  EXPECT_EQ(sum_of_squares(), 14);
}

TEST_F(Cc, SaysThatACompilerIsMissing) {
  const ScopedVariable compiler("JIFFY_CC", "no-such-compiler -O2");
  EXPECT_ERROR(sum_of_squares(), "'cc'", "'no-such-compiler' (from JIFFY_CC) was not found");
  EXPECT_FALSE(info().usable);
  EXPECT_THAT(info().reason, HasSubstr("not found"));
}

TEST_F(Cc, ShowsTheFirstLinesOfACompilerThatFails) {
  const ScopedVariable compiler("JIFFY_CC",
                                script("broken", "echo no licence >&2; seq 99; exit 3"));
  EXPECT_ERROR(sum_of_squares(), "'cc'", "broken' failed with status 3", "no licence\n  1\n  2");
  EXPECT_FALSE(fails_saying([] { sum_of_squares(); }, {"\n  99"}));
}

TEST_F(Cc, SaysHowElseACompilerFails) {
  const auto fails_with = [&](const std::string& compiler, const char* cause) {
    const ScopedVariable variable("JIFFY_CC", compiler);
    EXPECT_ERROR(sum_of_squares(), cause);
  };
  fails_with(script("idle", "true"), "made no library");
  fails_with(script("killed", "kill -9 $$"), "killed by signal 9");
  fails_with(script("wrong", "for last; do :; done; echo text >\"$last\""), "cannot load");
}

TEST_F(Cc, IsPassedOverIfATrialFailsWhichListingDoesNotMake) {
  const ScopedVariable compiler("JIFFY_CC",
                                script("broken", "echo >>" + files.path("runs") + "; exit 1"));
  EXPECT_TRUE(info().usable);
  EXPECT_EQ(files.read("runs"), "");

  EXPECT_FALSE(info({.trial = true}).usable);
  const compile::Choice choice =
      compile::choose(std::array{&cc::kBackend, &reference::kBackend}, "");
  EXPECT_EQ(choice.backend, &reference::kBackend);
  EXPECT_THAT(choice.notice, HasSubstr("failed with status 1"));
  EXPECT_EQ(files.read("runs"), "\n");
}

TEST_F(Cc, IsTheFallbackAfterNative) {
  EXPECT_EQ(info().name, "cc");
  EXPECT_EQ(compile::choose(std::array{&cc::kBackend, &reference::kBackend}, "").backend,
            &cc::kBackend);
}

TEST_F(Cc, SaysThatTheTemporaryFolderIsUnusable) {
  for (const std::string& path : {files.path("absent"), files.write("file", "")}) {
    const ScopedVariable root("TMPDIR", path);
    EXPECT_ERROR(sum_of_squares(), path, "set TMPDIR");
    EXPECT_FALSE(info().usable);
  }
}

TEST_F(Cc, FreesCodeWithItsProgram) {
  const std::size_t before = loaded_libraries();
  {
    const auto twice = jit([](Tensor x) { return x * 2; }, {.backend = "cc"});
    EXPECT_HOLDS(twice(asarray<float>({1, 2})), {2, 4});
    EXPECT_EQ(loaded_libraries(), before + 1);
  }
  EXPECT_EQ(loaded_libraries(), before);
}

TEST_F(Cc, CompilesOnThreadsAndInAChildThatIgnoresItsOwnChildren) {
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGCHLD, SIG_IGN);
    _exit(sum_of_squares(5) == 30 ? 0 : 1);
  }
  std::thread other([] { EXPECT_EQ(sum_of_squares(6), 55); });
  EXPECT_EQ(sum_of_squares(7), 91);
  other.join();
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(Cc, AsksLibmOnlyForHugeAnglesAndUpdatesStateOnce) {
  std::vector<double> angles(1000, 0.5);
  angles[700] = 1e22;
  Tensor x = asarray(angles);
  jit([](Tensor& state) { state = sin(state); }, {.backend = "cc"})(x);
  for (double& angle : angles) angle = std::sin(angle);
  EXPECT_HOLDS(x, angles, 1e-15);
}

TEST_F(Cc, SumsAMillionTermsInBlocks) {
  const Tensor x = asarray(std::vector<float>(2'000'000, 0.1F));
  const auto sums = [](Tensor all) {
    const Tensor pairs = reshape(all, {-1, 2});
    return concat({sum(pairs, 0), sum(reshape(all, {2, -1}), 1), vecdot(pairs, pairs, 0) * 10});
  };
  EXPECT_HOLDS(jit(sums, {.backend = "cc"})(x), std::vector<double>(6, 100'000), 1e-5);
}

TEST_F(Cc, MakesLoopsThatGccVectorizes) {
  if (std::ranges::count(usable_isas(), "avx2") == 0) GTEST_SKIP() << "this CPU has no AVX2";
  const ScopedVariable compiler("JIFFY_CC", "gcc -fopt-info-vec-optimized=" + files.path("report"));
  const auto vectorizes = [&](Tensor (*function)(Tensor)) {
    std::filesystem::remove(files.path("report"));
    const Tensor x = asarray(std::vector<float>(std::size_t{64} * 64, 1), {64, 64});
    jit(function, {.backend = "cc", .isa = "avx2"})(x);
    return files.read("report").find("loop vectorized using 32 byte") != std::string::npos;
  };
  EXPECT_TRUE(vectorizes([](Tensor x) { return tanh(exp(x)) + log(maximum(x, 0.5)); }));
  EXPECT_TRUE(vectorizes([](Tensor x) { return astype(astype(x, float16), int32); }));
}

}  // namespace
}  // namespace jiffy::test
