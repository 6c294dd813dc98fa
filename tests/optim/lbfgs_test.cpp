#include <utility>

#include "jiffy/jiffy.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

Tensor banana(const Tensor& w) { return 100 * square(w(1) - square(w(0))) + square(1 - w(0)); }

Tensor minimized(const Tensor& start, Tensor (*loss)(const Tensor&)) {
  Tensor w = start;
  optim::LBFGS(w, {.max_iterations = 100, .tolerance_change = 0, .history_size = 5})
      .update(w, loss);
  return w;
}

TEST(LBFGS, FindsTheBottomOfRosenbrocksValleyFromEachStartOfABatch) {
  const auto solve = [](const Tensor& start) { return minimized(start, banana); };
  EXPECT_HOLDS(solve(asarray<float>({-1.2F, 1})), {1, 1}, 1e-4);
  EXPECT_HOLDS(vmap(solve)(asarray<double>({-1.2, 1, 3, -2, 1, 1}, {3, 2})), {1, 1, 1, 1, 1, 1},
               1e-6);
}

TEST(LBFGS, BacksAwayFromALossThatIsNaN) {
  // The first step tried is to -0.5.
  const auto loss = [](const Tensor& w) { return sum(10 * w - log(w)); };
  EXPECT_HOLDS(minimized(asarray<double>({0.5}), loss), {0.1}, 1e-6);
  EXPECT_HOLDS(minimized(asarray<double>({2}), [](const Tensor& w) { return sum(w) * kNan; }), {2});
  EXPECT_HOLDS(minimized(asarray<double>({0}), [](const Tensor& w) { return sum(sqrt(w)); }), {0});
}

TEST(LBFGS, ReturnsTheLastLossAndKeepsDtypesAndFrozenTensors) {
  using Model = std::pair<Tensor, Frozen<Tensor>>;
  Model model(zeros({2}, float16), {asarray<float>({3, -4})});
  optim::LBFGS lbfgs(model);
  const Tensor loss = lbfgs.update(
      model, [](const Model& own) { return 1 + sum(square(own.first - *own.second)); });
  EXPECT_EQ(type_text(loss), "float32[]");
  EXPECT_HOLDS(loss, {1});
  EXPECT_EQ(model.first.dtype(), float16);
  EXPECT_HOLDS(concat(tree::leaves(model)), {3, -4, 3, -4});
}

TEST(LBFGS, KeepsWhatTheLossChangesInTheModel) {
  const auto step = [](nn::BatchNorm1d& norm, optim::LBFGS& lbfgs) {
    lbfgs.update(norm, [](nn::BatchNorm1d& own) {
      return nn::mse_loss(own(asarray<float>({1, 3}, {2, 1})), full({2, 1}, 5.0));
    });
  };
  nn::BatchNorm1d norm(1, {.momentum = 0.5});
  optim::LBFGS lbfgs(norm);
  step(norm, lbfgs);
  jit(step)(norm, lbfgs);
  EXPECT_HOLDS(*norm.bias, {5}, 1e-5);
  EXPECT_HOLDS(concat({*norm.running_mean, *norm.running_var}), {1.5, 1.75});
  EXPECT_HOLDS(*norm.num_batches_tracked, {2});
}

TEST(LBFGS, RejectsBadSettingsAndAnotherModel) {
  Tensor w = ones({2});
  EXPECT_ERROR(optim::LBFGS(w, {.history_size = 0}), "LBFGS", "history_size", "0");
  EXPECT_ERROR(optim::LBFGS(ones({3})).update(w, banana), "LBFGS", "3 trainable", "has 2");
  EXPECT_ERROR(optim::LBFGS(w).update(w, [](const Tensor& x) { return x; }), "scalar", "[2]");
  EXPECT_HOLDS(w, {1, 1});
}

}  // namespace
}  // namespace jiffy::test
