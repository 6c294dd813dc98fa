#include <gtest/gtest.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/transform/data_parallel.hpp"
#include "jiffy/transform/jit.hpp"
#include "runtime/pool.hpp"
#include "threads/together.hpp"

namespace jiffy {
namespace {

TEST(Pool, TakesEachTurnOnceForManyCallersAtOnce) {
  test::together([](int /*thread*/) {
    for (int round = 0; round < 300; ++round) {
      std::vector<int> taken(17);
      runtime::parallel_for(1 + round % 4, 17,
                            [&](std::int64_t turn) { ++taken[static_cast<std::size_t>(turn)]; });
      ASSERT_EQ(taken, std::vector<int>(17, 1));
    }
  });
  EXPECT_LE(runtime::pool_size(), 3);
}

TEST(Pool, ThrowsTheEarliestTurnsFailure) {
  const auto fail_from_five = [](std::int64_t turn) {
    if (turn >= 5) throw std::runtime_error(std::to_string(turn));
  };
  for (int round = 0; round < 200; ++round) {
    try {
      runtime::parallel_for(4, 50, fail_from_five);
      FAIL() << "nothing was thrown";
    } catch (const std::runtime_error& error) {
      ASSERT_STREQ(error.what(), "5");
    }
  }
}

TEST(Streams, MayBeCalledFromManyThreads) {
  const auto mean_product = [](const Tensor& w, const Tensor& x) { return mean(matmul(x, w)); };
  const auto streams = jit(data_parallel(mean_product, {.streams = 4}));
  const Tensor w = asarray(std::vector<float>(128 * 128, 0.5F), {128, 128});
  test::together([&](int thread) {
    const Tensor x = asarray(std::vector<float>(256 * 128, static_cast<float>(thread)), {256, 128});
    for (int call = 0; call < 20; ++call) ASSERT_EQ(streams(w, x).item<float>(), 64 * thread);
  });
}

}  // namespace
}  // namespace jiffy
