// Every kind of step that a program can hold, and every transform, from many threads at once.

#include <gtest/gtest.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"
#include "threads/together.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(ThreadedTransforms);

/// With n for the length of `x`, and s for the sum of 0 to n - 1 that it holds in some order, this
/// gives 0, s, 2s, the least power of two that is n or more, and n or -n as n is even or odd.
Tensor of_every_kind(Rng& rng, const Tensor& x) {
  const Tensor shuffled = rng.permutation(x);
  const Tensor count = max(shuffled) + 1;
  const auto add = [](const Tensor& total, const Tensor& item) {
    return std::pair(total + item, std::tuple<>());
  };
  const auto small = [&](const Tensor& power) { return power < count; };
  const auto twice = [](const Tensor& value) { return value * 2; };
  return stack({max(abs(sort(shuffled) - x)), scan(add, 0.0, shuffled).first,
                sum(vmap(grad(square))(shuffled)), while_loop(small, twice, 1.0),
                cond(count % 2 == 0, positive, negative, count)});
}

std::vector<double> expected_of_every_kind(int length) {
  const double total = length * (length - 1) / 2.0;
  return {0, total, 2 * total, 1.0 * std::bit_ceil(static_cast<unsigned>(length)),
          length % 2 == 0 ? 1.0 * length : -1.0 * length};
}

TEST_P(ThreadedTransforms, CallOneCompiledFunction) {
  const auto function = jit(of_every_kind);
  const Tensor x = arange(9, float32);
  Rng first(0);
  function(first, x);
  together([&](int thread) {
    Rng rng(static_cast<std::uint64_t>(thread));
    for (int call = 0; call < 100; ++call) {
      ASSERT_TRUE(holds(function(rng, x), expected_of_every_kind(9)));
    }
  });
  EXPECT_EQ(function.compile_count(), 1);
}

TEST_P(ThreadedTransforms, CompileTheSameProgramsAndDifferentOnesAtOnce) {
  const auto function = jit(of_every_kind);
  together([&](int thread) {
    Rng rng(0);
    for (const int length : {2, 3, 4 + thread}) {
      const Tensor x = arange(length, float32);
      EXPECT_HOLDS(function(rng, x), expected_of_every_kind(length));
      EXPECT_HOLDS(of_every_kind(rng, x), expected_of_every_kind(length));
    }
  });
}

TEST_P(ThreadedTransforms, DrawWhatEachSeedGivesAlone) {
  const auto draw = jit([](Rng& rng) { return rng.normal({20}); });
  const auto tenth_draw = [&](int seed) {
    Rng rng(static_cast<std::uint64_t>(seed));
    for (int call = 0; call < 9; ++call) draw(rng);
    return draw(rng).to_bytes();
  };
  std::vector<std::vector<std::byte>> drawn(kThreads);
  together([&](int thread) { drawn[static_cast<std::size_t>(thread)] = tenth_draw(thread); });
  for (int seed = 0; seed < kThreads; ++seed) {
    EXPECT_EQ(drawn[static_cast<std::size_t>(seed)], tenth_draw(seed));
  }
}

Tensor product_by_scan(const Tensor& x) {
  const auto step = [](const Tensor& h, const Tensor& item) { return std::pair(h * item, h); };
  return scan(step, 1.0, x).first;
}

TEST_P(ThreadedTransforms, ShareAPullbackWhoseResidualsArePending) {
  const auto applied =
      jit([](const Pullback<Tensor, Tensor>& pull, const Tensor& c) { return pull(c); });
  for (int round = 0; round < 10; ++round) {
    const auto both = vjp(product_by_scan, arange(3, float32) + 2);
    together([&](int thread) {
      const Tensor seed = full({}, thread, float32);
      EXPECT_HOLDS(thread % 2 == 0 ? both.second(seed) : applied(both.second, seed),
                   {12.0 * thread, 8.0 * thread, 6.0 * thread});
      EXPECT_HOLDS(both.first, {24});
    });
  }
}

TEST_P(ThreadedTransforms, CaptureThePendingResultsOfOneLoop) {
  for (int round = 0; round < 10; ++round) {
    const Tensor shared = product_by_scan(arange(3, float32) + 2) + arange(2);
    const auto weighted = [&](const Tensor& x) { return sum(x * shared); };
    together([&](int thread) {
      switch (thread % 4) {
        case 0: EXPECT_HOLDS(shared(1) + 1, {26}); break;
        case 1: EXPECT_HOLDS(jit(weighted)(ones({2})), {49}); break;
        case 2: EXPECT_HOLDS(grad(checkpoint(weighted))(shared), {24, 25}); break;
        default: EXPECT_HOLDS(vmap(weighted)(eye(2)), {24, 25});
      }
    });
  }
}

TEST_P(ThreadedTransforms, FailInOneThreadWithoutDisturbingTheOthers) {
  const Tensor table = arange(4) * 10;
  const auto look_up = jit([&](const Tensor& index) { return table(index); });
  together([&](int thread) {
    for (int call = 0; call < 20; ++call) {
      if (thread < 4) {
        EXPECT_HOLDS(look_up(thread), {10.0 * thread});
      } else {
        EXPECT_ERROR(look_up(thread), "index " + std::to_string(thread));
      }
    }
  });
}

}  // namespace
}  // namespace jiffy::test
