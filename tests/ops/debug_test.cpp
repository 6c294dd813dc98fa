#include "jiffy/ops/debug.hpp"

#include <gtest/gtest.h>

#include <thread>
#include <tuple>
#include <utility>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/transform/control_flow.hpp"
#include "jiffy/transform/custom_vjp.hpp"
#include "jiffy/transform/data_parallel.hpp"
#include "jiffy/transform/grad.hpp"
#include "jiffy/transform/jit.hpp"
#include "jiffy/transform/jvp.hpp"
#include "jiffy/transform/vjp.hpp"
#include "jiffy/transform/vmap.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"
#include "support/printed.hpp"

namespace jiffy {
namespace {

using test::printed_by;

BACKEND_SUITE(DebugPrint);
BACKEND_SUITE(Label);

TEST_P(DebugPrint, PrintsOnEveryCallInOrderThoughNothingUsesIt) {
  const auto f = jit([](const Tensor& x) {
    debug_print("{} and {} in {{braces}}", x * 2, x(slice({}, {}, -1)));
    debug_print("again");
    debug_print("again");
    debug_print("{} {}", 7, zeros({0}));
  });
  EXPECT_EQ(printed_by([&] { f(asarray<int>({1, 2})); }),
            "[2 4] and [2 1] in {braces}\nagain\nagain\n7 []\n");
  EXPECT_EQ(printed_by([&] { f(asarray<int>({3, 4})); }),
            "[6 8] and [4 3] in {braces}\nagain\nagain\n7 []\n");
  EXPECT_EQ(f.compile_count(), 1U);
}

TEST_P(DebugPrint, ShowsStateAsItWasAtThatLine) {
  const auto f = jit([](Tensor& x) {
    const Tensor before = x;
    x += 1;
    debug_print("{} {}", x, before);
  });
  Tensor x = asarray<int>({1, 2});
  EXPECT_EQ(printed_by([&] { f(x); }), "[2 3] [1 2]\n");
}

TEST_P(DebugPrint, PrintsEachStepOfALoopWhoseResultsAreUnused) {
  const auto count = [](const Tensor& start) {
    fori_loop(
        0, 2,
        [](const Tensor& i, const Tensor& total) {
          fori_loop(
              0, 2,
              [&](const Tensor& j, const Tensor& same) {
                debug_print("{} {} {}", i, j, total);
                return same;
              },
              0);
          return total * 2;
        },
        start);
  };
  const char* expected = "0 0 3\n0 1 3\n1 0 6\n1 1 6\n";
  EXPECT_EQ(printed_by([&] { jit(count)(asarray<int>({3}, {})); }), expected);
  EXPECT_EQ(printed_by([&] { count(asarray<int>({3}, {})); }), expected);
}

TEST_P(DebugPrint, PrintsOnlyTheBranchThatIsTaken) {
  const auto f = jit([](const Tensor& x) {
    const auto saying = [&](const char* word) {
      return [&x, word] {
        debug_print(word);
        return x;
      };
    };
    return cond(x > 0, saying("positive"), saying("negative"));
  });
  EXPECT_EQ(printed_by([&] {
              f(1);
              f(-1);
            }),
            "positive\nnegative\n");
}

TEST_P(DebugPrint, ADerivativeDoesNotPrintALoopAgain) {
  const auto cube = [](const Tensor& x) {
    return fori_loop(
        0, 2,
        [&](const Tensor& /*i*/, const Tensor& power) {
          debug_print("{}", power);
          return power * x;
        },
        x);
  };
  const Tensor x = asarray<float>({2}, {});
  EXPECT_EQ(printed_by([&] { EXPECT_HOLDS(jit(grad(cube))(x), {12}); }), "2.0\n4.0\n");
  EXPECT_EQ(printed_by([&] { EXPECT_HOLDS(grad(grad(cube))(x), {12}); }), "2.0\n4.0\n");
  EXPECT_EQ(printed_by([&] { EXPECT_HOLDS(jvp(cube, x, ones({})).second, {12}); }), "2.0\n4.0\n");
}

Tensor showing_gradient(const Tensor& x) {
  const auto backward = [](std::tuple<> /*none*/, const Tensor& t) {
    debug_print("back");
    debug_print("{}", t);
    return t;
  };
  return custom_vjp([](const Tensor& y) { return y; },
                    [](const Tensor& y) { return std::pair(y, std::tuple()); }, backward)(x);
}

TEST_P(DebugPrint, ARulePrintsForEachPullbackAndNotInForwardMode) {
  const auto twice = jit([](const Tensor& x) {
    const auto pullback = vjp(showing_gradient, x).second;
    return pullback(x) + pullback(x);
  });
  const Tensor x = asarray<float>({2}, {});
  EXPECT_EQ(printed_by([&] { EXPECT_HOLDS(twice(x), {4}); }), "back\n2.0\nback\n2.0\n");
  EXPECT_EQ(printed_by([&] { EXPECT_HOLDS(jvp(showing_gradient, x, x).second, {2}); }), "");
}

TEST_P(DebugPrint, PrintsLanesAtOnceAndStreamsInTurn) {
  const auto show = [](const Tensor& x) {
    debug_print("{}", x);
    return mean(x);
  };
  const Tensor x = asarray<float>({1, 2, 3});
  EXPECT_EQ(printed_by([&] { vmap(show)(x); }), "[1. 2. 3.]\n");
  EXPECT_EQ(printed_by([&] { jit(data_parallel(show, {2, {0}}))(x); }), "[1. 2.]\n[3.]\n");
}

TEST(DebugPrintFormat, MustMatchTheValues) {
  EXPECT_ERROR(debug_print("{} {}", 1), "has 2 fields", "1 values");
  EXPECT_ERROR(debug_print("{:.2f}", 1), "double it");
  EXPECT_ERROR(debug_print("{"), "double it");
}

TEST_P(Label, AKeptValueIsReadAfterEachCall) {
  const auto f =
      jit(grad([](const Tensor& x) { return sum(square(label(x * 2, "twice", {.keep = true}))); }));
  EXPECT_HOLDS(f(asarray<float>({1, 2})), {8, 16});
  const Tensor first = kept("twice");
  f(asarray<float>({3, 4}));
  EXPECT_HOLDS(first, {2, 4});
  EXPECT_HOLDS(kept("twice"), {6, 8});
  std::thread([] { EXPECT_ERROR(kept("twice"), "nothing is kept"); }).join();
  EXPECT_ERROR(kept("thrice"), "'thrice'", "only as 'twice'");
  clear_kept();
  EXPECT_ERROR(kept("twice"), "keep = true");
}

TEST_P(Label, ATreesLeavesAreNamedByTheirPaths) {
  label(std::pair(Tensor(1.5), ones({2})), "pair", {.keep = true});
  EXPECT_HOLDS(kept("pair.0"), {1.5});
  EXPECT_HOLDS(kept("pair.1"), {1, 1});
  clear_kept();
}

TEST_P(Label, ChangesNeitherTheProgramNorAPlainNumber) {
  const Tensor x = asarray<float>({1, 2});
  const auto plain = jit([](const Tensor& a) { return exp(a * 2) + 1; });
  const auto named =
      jit([](const Tensor& a) { return exp(label(a * label(2, "two"), "twice")) + 1; });
  EXPECT_EQ(named.lower(x).listing(Listing::kernels), plain.lower(x).listing(Listing::kernels));
  EXPECT_EQ((x * label(0.5, "half")).dtype(), float32);
  EXPECT_ERROR(label(x, ""), "empty");
}

}  // namespace
}  // namespace jiffy
