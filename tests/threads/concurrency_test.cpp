#include <cstdlib>
#include <thread>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"
#include "threads/together.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Threads);

TEST_P(Threads, ReadTheSamePendingTensors) {
  std::vector<Tensor> chain{arange(3, float32)};
  for (int link = 0; link < 200; ++link) chain.push_back(chain.back() + 1);
  together([&](int thread) {
    for (std::size_t at = 0; at < chain.size(); at += static_cast<std::size_t>(thread) + 1) {
      const auto first = static_cast<double>(at);
      ASSERT_TRUE(holds(chain[at], {first, first + 1, first + 2}));
    }
  });
}

TEST_P(Threads, ShareACompiledFunctionAndKeepTheirOwnState) {
  const auto step =
      jit([](Tensor& total, const Tensor& x) { total += sum(matmul(x, transpose(x))); });
  together([&](int thread) {
    Tensor total = zeros({});
    for (int call = 0; call < 300; ++call) step(total, ones({call % 3 + 1, thread + 1}));
    EXPECT_HOLDS(total, {100.0 * (1 + 4 + 9) * (thread + 1)});
  });
}

TEST_P(Threads, CallAFunctionWhileOthersReplaceItsPrograms) {
  const auto counted = jit([](int count) { return full({}, count); });
  together([&](int thread) {
    for (int call = 0; call < 300; ++call) {
      const int count = call * (thread + 1) % 200;
      ASSERT_EQ(counted(count).item<int>(), count);
    }
  });
}

TEST_P(Threads, DifferentiateWithRespectToOneTensor) {
  const Tensor point = asarray<float>({1, 2}) + 1;
  together([&](int thread) {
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

TEST_P(Threads, ReadOneUpdateInPlaceAndSeeItOnce) {
  for (int round = 0; round < 20; ++round) {
    Tensor x = asarray(std::vector<float>(1 << 16, 1));
    x += 1;
    together([&](int /*thread*/) { EXPECT_EQ(x.to_vector<float>().back(), 2); });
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
