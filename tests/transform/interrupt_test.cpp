#include <chrono>
#include <cstdint>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Interrupt);

TEST_P(Interrupt, StopsAnEndlessLoopAndLeavesStateUnchanged) {
  const auto count_to = jit([](Tensor& calls, const Tensor& limit) {
    calls += 1;
    return while_loop([&](const Tensor& n) { return n != limit; },
                      [](const Tensor& n) { return n + 1; }, 0);
  });
  const auto twice = jit([](const Tensor& x) { return 2 * x; });
  Tensor calls = zeros({}, int32);
  {
    // The check may itself call a jitted function, as a signal handler in Python might.
    const InterruptCheck check([&] { throw Error("stopped at " + to_string(twice(21))); },
                               std::chrono::milliseconds(0));
    EXPECT_ERROR(count_to(calls, -1), "stopped at 42");
  }
  EXPECT_EQ(calls.item<int>(), 0);
  EXPECT_EQ(count_to(calls, 5).item<int>(), 5);
  EXPECT_EQ(calls.item<int>(), 1);
}

TEST_P(Interrupt, StopsABatchInWhichOneLaneNeverEnds) {
  const auto count_to = jit(vmap([](const Tensor& limit) {
    return while_loop([&](const Tensor& n) { return n != limit; },
                      [](const Tensor& n) { return n + 1; }, zeros({}, int64));
  }));
  // Enough lanes for threads, and one that this thread is unlikely to be the one to take.
  Tensor limits = full({20'000}, 9, int64);
  limits.at(19'000) = -1;
  eval(limits);
  int checks = 0;
  const InterruptCheck check(
      [&] {
        if (++checks > 2) throw Error("stopped");
      },
      std::chrono::milliseconds(5));
  EXPECT_ERROR(count_to(limits).to_vector<int>(), "stopped");
}

}  // namespace
}  // namespace jiffy::test
