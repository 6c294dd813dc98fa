// What a compiler inside the process can do to it.

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "compile/cache.hpp"
#include "pitfalls/each_way.hpp"
#include "support/memory.hpp"
#include "support/sanitizer.hpp"

namespace jiffy::test {
namespace {

/// Whether a forked child finishes the work, and finds it right. A hung one is ended by its alarm.
bool succeeds_in_a_child(const std::function<bool()>& work,
                         const std::function<void()>& meanwhile) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    try {
      _exit(work() ? 0 : 1);
    } catch (const Error&) {
      _exit(2);
    }
  }
  meanwhile();
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

class Fork : public EachWay {
  void SetUp() override {
    if (is_gpu(selected_backend())) GTEST_SKIP() << "a child computes only on the CPU";
  }
};
ON_EACH_WAY(Fork);

TEST_P(Fork, ChildAndParentRunOldProgramsAndCompileNewOnes) {
  const auto squared = staged([](const Tensor& x) { return min(matmul(x, x)); });
  const Tensor x = asarray(std::vector<float>(std::size_t{128} * 128, 1), {128, 128});
  const auto compute = [&](int first) {
    bool right = true;
    for (int size = first; size < first + 10; ++size) {
      right = right && squared(ones({size, size})).item<int>() == size;
    }
    return right && squared(x).item<int>() == 128;
  };
  ASSERT_TRUE(compute(1));
  EXPECT_TRUE(succeeds_in_a_child([&] { return compute(20); }, [&] { EXPECT_TRUE(compute(40)); }));
  EXPECT_TRUE(compute(40));
}

TEST_P(Fork, ChildComputesThoughAnotherThreadWasCompilingOrRunning) {
  if (kSanitized) GTEST_SKIP() << "the sanitizer's allocator may be locked at the fork";
  const auto total = staged([](const Tensor& x) { return sum(x * 2); });
  std::atomic<bool> stop = false;
  std::thread busy([&] {
    for (int call = 0; !stop; ++call) eval(total(ones({call % 300})));
  });
  for (int round = 0; round < 10; ++round) {
    EXPECT_TRUE(succeeds_in_a_child([&] { return total(arange(5)).item<int>() == 20; }, [] {}));
  }
  stop = true;
  busy.join();
}

struct Footprint {
  std::int64_t resident = resident_bytes();
  std::int64_t mappings = 0;
  /// The kernel merges neighbouring mappings, so their count alone could hide a leak of code.
  std::int64_t executable = 0;

  Footprint() {
    std::int64_t writable = 0;
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line); ++mappings) {
      const auto size =
          static_cast<std::int64_t>(std::stoull(line.substr(line.find('-') + 1), nullptr, 16) -
                                    std::stoull(line, nullptr, 16));
      if (line[line.find(' ') + 2] == 'w') writable += size;
      if (line[line.find(' ') + 3] == 'x') executable += size;
    }
    // QEMU's translations of our code are resident too, but are not among the mappings that it
    // lists.
    if (std::getenv("JIFFY_TEST_EMULATED") != nullptr) resident = writable;
  }
};

Tensor twice_the_last(const Tensor& x) { return take(x, Tensor(-1)) * 2; }

class CodeCache : public OnEachBackend {
 protected:
  void SetUp() override {
    if (is_gpu(GetParam())) GTEST_SKIP() << "thousands of compiles; the GPU tests count modules";
  }

  /// The back ends share their caches, so one long run is enough.
  static int shape_count() { return !kSanitized && GetParam() == "native" ? 100'000 : 2000; }

  static void expect_to_level_off(const std::function<Tensor(const Tensor&)>& function) {
    const int count = shape_count();
    const auto run = [&](int first, int last) {
      for (int call = first; call < last; ++call) {
        // A prime stride visits each size once, and every order of size early on.
        const int size = 2 + call * 7919 % count;
        ASSERT_EQ(function(full({size}, size)).item<int>(), 2 * size);
      }
    };
    run(0, 1000);
    const Footprint before;
    if (before.mappings == 0) GTEST_SKIP() << "this system does not list a process's mappings";
    run(1000, count);
    const Footprint after;
    EXPECT_LT(after.executable, before.executable + kMiB);
    // A sanitizer holds on to freed memory.
    if (kSanitized) return;
    EXPECT_LT(after.resident, before.resident + 2 * kMiB);
    EXPECT_LT(after.mappings, before.mappings + 100);
  }
};
INSTANTIATE_TEST_SUITE_P(, CodeCache, testing::ValuesIn(usable_backends()),
                         [](const auto& instance) { return instance.param; });

TEST_P(CodeCache, OfLazyProgramsLevelsOff) {
  const compile::ProgramCache& cache = compile::ProgramCache::of_this_thread();
  const std::size_t before = cache.compile_count();
  expect_to_level_off(twice_the_last);
  EXPECT_EQ(cache.compile_count() - before, shape_count());
}

TEST_P(CodeCache, OfOneJittedFunctionLevelsOff) {
  const auto function = jit(twice_the_last);
  expect_to_level_off(function);
  EXPECT_EQ(function.compile_count(), shape_count());
}

}  // namespace
}  // namespace jiffy::test
