// Work on part of an array must not cost as much as the whole.

#include <gtest/gtest.h>

#include "optimize/optimize.hpp"
#include "schedule/schedule.hpp"
#include "support/computation.hpp"

namespace jiffy::test {
namespace {

constexpr std::int64_t kLength = 10'000;

/// The positions that the kernels visit, with each loop's body counted once.
std::int64_t positions_visited(const TensorFunction& function, std::size_t state = 0) {
  graph::Computation computation = computation_of(function, {{kLength}}, state);
  computation.graph = optimize::optimize(computation.graph);
  const schedule::Program program = schedule::schedule(std::move(computation), {});
  std::int64_t total = 0;
  for (const schedule::Step& step : program.steps) {
    const auto* launch = std::get_if<schedule::Launch>(&step);
    if (launch == nullptr) continue;
    std::int64_t positions = 1;
    for (const kernel::Axis& axis : program.kernels[launch->kernel].axes) positions *= axis.extent;
    total += positions;
  }
  return total;
}

Tensor running_products(Tensor x) {
  for (int at = 1; at < 50; ++at) x.at(at) = x(at) * x(at - 1);
  return x;
}

TEST(InPlace, ManyAssignmentsToStateCopyNothingElse) {
  EXPECT_LT(
      positions_visited([](const auto& in) { return std::vector{running_products(in[0])}; }, 1),
      200);
}

TEST(InPlace, AssigningToStateThroughAnIndexTensorCopiesNothingElse) {
  const auto bumped = [](const std::vector<Tensor>& in) {
    Tensor x = in[0];
    x.at(astype(x(slice(0, 5)), int64)) += 1;
    return std::vector{x};
  };
  EXPECT_LT(positions_visited(bumped, 1), 20);
}

TEST(InPlace, AReshapedResultIsWrittenOnce) {
  const auto squares = [](const auto& in) {
    return std::vector{reshape(square(in[0]), {100, -1})};
  };
  EXPECT_EQ(positions_visited(squares), kLength);
}

TEST(InPlace, StackedResultsAreWrittenOnce) {
  const auto both = [](const auto& in) { return std::vector{stack({sin(in[0]), cos(in[0])}, 1)}; };
  EXPECT_LE(positions_visited(both), 2 * kLength);
}

TEST(InPlace, SwappingTwoElementsOfACarryCopiesNothingElse) {
  const auto reversed = [](const std::vector<Tensor>& in) {
    const auto swap = [](const Tensor& i, Tensor x) {
      const Tensor first = x(i);
      x.at(i) = x(-1 - i);
      x.at(-1 - i) = first;
      return x;
    };
    return std::vector{fori_loop(0, kLength / 2, swap, in[0])};
  };
  EXPECT_LT(positions_visited(reversed), kLength + 20);
}

TEST(InPlace, AnAssignmentUnderCondInALoopCopiesNothingElse) {
  const auto rectified = [](const std::vector<Tensor>& in) {
    const auto step = [](const Tensor& i, const Tensor& x) {
      const auto negated = [&] {
        Tensor y = x;
        y.at(i) = -x(i);
        return y;
      };
      return cond(x(i) < 0, negated, [&] { return x; });
    };
    return std::vector{fori_loop(0, kLength, step, in[0])};
  };
  EXPECT_LT(positions_visited(rectified), kLength + 20);
}

TEST(InPlace, NestedLoopsOverATableCopyNeitherItNorARow) {
  const auto filled = [](const std::vector<Tensor>& in) {
    const auto row = [](const Tensor& i, const Tensor& table) {
      const auto cell = [&](const Tensor& j, Tensor t) {
        t.at(i, j) = t(i - 1, j) + t(i, j - 1);
        return t;
      };
      return fori_loop(1, 100, cell, table);
    };
    return std::vector{fori_loop(1, 100, row, reshape(in[0], {100, 100}))};
  };
  EXPECT_LT(positions_visited(filled), kLength + 50);
}

TEST(InPlace, StateThatIsIndexedAfterAWriteIsNotCopied) {
  const auto step = [](const std::vector<Tensor>& in) {
    Tensor x = in[0];
    x.at(astype(x(0), int64)) = 1;
    return std::vector{x, sum(x(astype(in[0](slice(1, 6)), int64)))};
  };
  EXPECT_LT(positions_visited(step, 1), 50);
}

TEST(InPlace, AStencilInALoopPassesOverTheArrayOnceATurn) {
  const auto diffused = [](const std::vector<Tensor>& in) {
    const auto step = [](const Tensor& /*i*/, const Tensor& x) {
      return roll(x, {1}) + roll(x, {-1}) - x;
    };
    return std::vector{fori_loop(0, 100, step, in[0])};
  };
  // The other two passes are into the loop and out of it.
  EXPECT_LT(positions_visited(diffused), 3 * kLength + 20);
}

TEST(InPlace, TheGradientOfManyAssignmentsPassesOverTheArrayAFewTimes) {
  const auto loss = [](const Tensor& x) { return sum(square(running_products(x))); };
  EXPECT_LT(positions_visited([&](const auto& in) { return std::vector{grad(loss)(in[0])}; }),
            5 * kLength);
}

TEST(InPlace, JoiningPartsAndItsGradientPassOverTheArrayAFewTimes) {
  const auto joined = [](const Tensor& x) {
    std::vector<Tensor> parts;
    for (int at = 100; at-- > 0;) parts.push_back(sin(x(slice(100 * at, 100 * at + 100))));
    return concat(parts);
  };
  EXPECT_LE(positions_visited([&](const auto& in) { return std::vector{joined(in[0])}; }),
            3 * kLength);
  const auto loss = [&](const Tensor& x) { return sum(square(joined(x))); };
  EXPECT_LE(positions_visited([&](const auto& in) { return std::vector{grad(loss)(in[0])}; }),
            9 * kLength);
}

}  // namespace
}  // namespace jiffy::test
