// Derivatives that go through an optimiser's step, as in meta-learning.

#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(ThroughAStep);

/// `sum(w^2)` after one step from [1, 3], in which the second weight has a gradient of 0.
template <class Optimizer, class Settings>
void expect_slopes(const Settings& settings, const std::vector<double>& expected) {
  const auto after = [&](const Tensor& start) {
    Tensor w = start;
    Optimizer optimizer(w, settings);
    optimizer.update(w, optim::clip_by_global_norm(2 * w * asarray<float>({1, 0}), 10));
    return sum(w * w);
  };
  const Tensor w = asarray<float>({1, 3});
  EXPECT_HOLDS(grad(after)(w), expected, 1e-4);
  EXPECT_HOLDS(jit(grad(after))(w), expected, 1e-4);
  EXPECT_HOLDS(jvp(after, w, asarray<float>({0, 1})).second, {expected[1]}, 1e-4);
  EXPECT_HOLDS(all(isfinite(hessian(after)(w))), {1});
}

// A first step moves a weight by a multiple of the rate, whatever the size of its gradient.
TEST_P(ThroughAStep, StayFiniteWhereAGradientIsZero) {
  expect_slopes<optim::Adam>(optim::AdamOptions{.rate = 0.1}, {1.8, 6});
  expect_slopes<optim::AdamW>(optim::AdamWOptions{.rate = 0.1, .weight_decay = 1},
                              {2 * 0.8 * 0.9, 2 * 2.7 * 0.9});
  expect_slopes<optim::RMSprop>(optim::RMSpropOptions{.rate = 0.01}, {1.8, 6});
  expect_slopes<optim::RMSprop>(optim::RMSpropOptions{.rate = 0.1, .alpha = 0.5, .centered = true},
                                {1.6, 6});
}

TEST_P(ThroughAStep, StayFiniteWhereEveryGradientIsZero) {
  const auto clipped = [](const Tensor& g) { return sum(optim::clip_by_global_norm(g, 1)); };
  EXPECT_HOLDS(grad(clipped)(zeros({2})), {1, 1});
}

}  // namespace
}  // namespace jiffy::test
