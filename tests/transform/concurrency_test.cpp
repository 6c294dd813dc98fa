#include <sys/wait.h>
#include <unistd.h>
#include <atomic>
#include <cstdlib>
#include <functional>
#include <thread>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"
#include "support/sanitizer.hpp"

namespace jiffy::test {
namespace {

void on_four_threads(const std::function<void(int)>& work) {
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread) threads.emplace_back(work, thread);
  for (std::thread& thread : threads) thread.join();
}

BACKEND_SUITE(Threads);

TEST_P(Threads, ReadTheSamePendingTensors) {
  std::vector<Tensor> chain{arange(3, float32)};
  for (int link = 0; link < 200; ++link) chain.push_back(chain.back() + 1);
  on_four_threads([&](int thread) {
    for (std::size_t at = 0; at < chain.size(); at += static_cast<std::size_t>(thread) + 1) {
      const auto first = static_cast<double>(at);
      ASSERT_TRUE(holds(chain[at], {first, first + 1, first + 2}));
    }
  });
}

TEST_P(Threads, ShareACompiledFunctionAndKeepTheirOwnState) {
  const auto step =
      jit([](Tensor& total, const Tensor& x) { total += sum(matmul(x, transpose(x))); });
  on_four_threads([&](int thread) {
    Tensor total = zeros({});
    for (int call = 0; call < 300; ++call) step(total, ones({call % 3 + 1, thread + 1}));
    EXPECT_HOLDS(total, {100.0 * (1 + 4 + 9) * (thread + 1)});
  });
}

TEST_P(Threads, CallAFunctionWhileOthersReplaceItsPrograms) {
  const auto counted = jit([](int count) { return full({}, count); });
  on_four_threads([&](int thread) {
    for (int call = 0; call < 300; ++call) {
      const int count = call * (thread + 1) % 200;
      ASSERT_EQ(counted(count).item<int>(), count);
    }
  });
}

TEST_P(Threads, DifferentiateWithRespectToOneTensor) {
  const Tensor point = asarray<float>({1, 2}) + 1;
  on_four_threads([&](int thread) {
    const auto loss = [&](const Tensor& x) { return sum(x * x) * thread; };
    for (int call = 0; call < 50; ++call)
      ASSERT_TRUE(holds(grad(loss)(point), {4.0 * thread, 6.0 * thread}));
  });
}

TEST_P(Threads, HandOverTensorsAndProgramsWhenTheyEnd) {
  const auto doubled = jit([](const Tensor& x) { return x * 2; });
  Tensor result;
  std::thread([&] { result = doubled(ones({2})) + 1; }).join();
  EXPECT_HOLDS(result, {3, 3});
  EXPECT_HOLDS(doubled(ones({2})), {2, 2});
}

TEST_P(Threads, DoNotChangeAResultsBitsByTheirNumber) {
  const auto function = [](const Tensor& x) { return sum(tanh(matmul(transpose(x), x)), 0); };
  const Tensor x = Rng(0).uniform({1500, 40}, -0.1, 0.1);
  EXPECT_EQ(jit(function, {.threads = 1})(x).to_bytes(),
            jit(function, {.threads = 3})(x).to_bytes());
}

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

BACKEND_SUITE(Fork);

TEST_P(Fork, ChildAndParentRunOldProgramsAndCompileNewOnes) {
  const auto squared = jit([](const Tensor& x) { return min(matmul(x, x)); }, {.threads = 2});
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

TEST_P(Fork, ChildComputesThoughAnotherThreadWasEvaluating) {
  if (kSanitized) GTEST_SKIP() << "the sanitizer's allocator may be locked at the fork";
  std::atomic<bool> stop = false;
  std::thread busy([&] {
    while (!stop) eval(arange(5) * 2 + 1);
  });
  for (int round = 0; round < 10; ++round) {
    EXPECT_TRUE(succeeds_in_a_child([] { return sum(arange(5)).item<int>() == 10; }, [] {}));
  }
  stop = true;
  busy.join();
}

TEST_P(Threads, ReadOneUpdateInPlaceAndSeeItOnce) {
  for (int round = 0; round < 20; ++round) {
    Tensor x = asarray(std::vector<float>(1 << 16, 1));
    x += 1;
    on_four_threads([&](int /*thread*/) { EXPECT_EQ(x.to_vector<float>().back(), 2); });
  }
}

TEST(ExitDeathTest, ADestructorMayStillCompute) {
  const auto compute_at_exit = [] {
    static const struct Late {
      ~Late() {
        const auto twice = jit([](const Tensor& x) { return x * 2; });
        std::_Exit((twice(asarray<int>({20})) + 2).item<int>());
      }
    } late;
    eval(jit([](const Tensor& x) { return x + 1; })(ones({2})) * 3);
    std::exit(0);
  };
  EXPECT_EXIT(compute_at_exit(), testing::ExitedWithCode(42), "");
}

}  // namespace
}  // namespace jiffy::test
