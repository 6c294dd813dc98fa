#include "optimize/roll.hpp"

#include <gtest/gtest.h>

#include <cstdint>
#include <random>
#include <vector>

#include "graph/verify.hpp"
#include "support/computation.hpp"

namespace jiffy::test {
namespace {

using Tensors = std::vector<Tensor>;

/// Whether it is rolled. Either way it must give what the interpreter of the traced graph does.
bool rolls(const TensorFunction& function, const std::vector<Shape>& shapes, DType dtype = int64) {
  Rng rng(1);
  Tensors inputs;
  for (const Shape& shape : shapes) inputs.push_back(astype(100 * rng.normal(shape), dtype));
  const Tensors expected = jit(function, {.backend = "reference"})(inputs);
  const Tensors actual = jit(function)(inputs);
  for (std::size_t at = 0; at < expected.size(); ++at)
    EXPECT_TRUE(allclose(actual[at], expected[at], {.rtol = 1e-12}).item<bool>()) << at;
  const graph::Graph traced = computation_of(function, shapes, 0, dtype).graph;
  const std::optional<graph::Graph> rolled = optimize::roll_loop(traced);
  if (rolled) graph::verify(*rolled);
  return rolled.has_value() && rolled->total_size() < traced.size() / 2;
}

/// Whole numbers, in which any mistake stays to the end.
Tensor stirred(const Tensor& x, const Tensor& by) { return (x * 31 + by + sum(x)) % 10007; }

TEST(Roll, TrainingStepsBecomeAScanThatStacksTheirLosses) {
  const auto train = [](const Tensors& x) {
    const auto loss = [&](const Tensor& w) { return mean(square(tanh(matmul(x[1], w) / 1e4))); };
    Tensor w = x[0];
    Tensors losses;
    for (int step = 0; step < 300; ++step) {
      const auto [value, slope] = value_and_grad(loss)(w);
      losses.push_back(value);
      w -= 100 * slope;
    }
    return Tensors{w, stack(losses)};
  };
  EXPECT_TRUE(rolls(train, {{3, 2}, {4, 3}}, float64));
}

TEST(Roll, EachTurnViewsItsOwnPartOfAnArray) {
  const auto walk = [](const Tensors& x) {
    Tensor state = x[0];
    for (int at = 0; at < 400; ++at)
      state = stirred(state, x[1](slice(at, at + 3), 1) * x[1](999 - 2 * at, 0) + x[1](0, 0));
    return Tensors{state};
  };
  EXPECT_TRUE(rolls(walk, {{3}, {1000, 2}}));
}

TEST(Roll, ATurnMayHoldALoopAndALookup) {
  const auto nested = [](const Tensors& x) {
    Tensor state = x[0];
    for (int at = 0; at < 300; ++at) {
      state = while_loop([](const Tensor& y) { return max(y) > 50; },
                         [](const Tensor& y) { return floor_divide(y, 3); }, stirred(state, 5));
      state.at(state(0) % 4) += x[1](state(1) % 9);
    }
    return Tensors{state};
  };
  EXPECT_TRUE(rolls(nested, {{4}, {9}}));
}

TEST(Roll, AStepThatDiffersIsKept) {
  for (const int odd : {0, 1, 2, 40, 299, 300, 301, 560, 598, 599}) {
    const auto steps = [=](const Tensors& x) {
      Tensor state = x[0];
      for (int at = 0; at < 600; ++at) state = stirred(state, x[at == odd ? 2 : 1]);
      return Tensors{state};
    };
    const bool is_rolled = rolls(steps, {{3}, {3}, {3}});
    EXPECT_TRUE(is_rolled || (odd > 100 && odd < 500)) << odd;
  }
}

TEST(Roll, LargeCarriesAndLargeStacksStayUnrolled) {
  const auto keeping = [](std::size_t kept) {
    return [=](const Tensors& x) {
      Tensors states{x[0]};
      for (int at = 0; at < 500; ++at) states.push_back(stirred(states.back(), 1));
      return Tensors{states[kept], states.back()};
    };
  };
  EXPECT_TRUE(rolls(keeping(0), {{100}}));
  EXPECT_FALSE(rolls(keeping(250), {{100}}));
  EXPECT_FALSE(optimize::roll_loop(computation_of(keeping(0), {{100'000}}).graph).has_value());
}

TEST(Roll, RandomlyWiredStepsKeepTheirValues) {
  int rolled = 0;
  for (unsigned seed = 0; seed < 30; ++seed) {
    const auto wired = [=](const Tensors& x) {
      std::mt19937 engine(seed);
      std::vector<std::size_t> lags(1 + engine() % 12);
      for (std::size_t& lag : lags) lag = engine() % 30;
      Tensors values(30, x[0]);
      while (values.size() < 500) {
        for (const std::size_t lag : lags) {
          const Tensor other = lag == 0 ? x[1] : values[values.size() - lag];
          values.push_back(stirred(values.back(), lag % 3 == 0 ? flip(other) : other));
        }
      }
      return Tensors{values.back(), values[engine() % 500], values[480 + engine() % 20]};
    };
    rolled += rolls(wired, {{2}, {2}}) ? 1 : 0;
  }
  EXPECT_GE(rolled, 10);
}

}  // namespace
}  // namespace jiffy::test
