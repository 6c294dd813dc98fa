#include <tuple>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

Tensor bowl(const Tensor& w) { return sum(w * w * asarray<float>({1, 0.5, 3}) + sin(w)); }

/// Checks five steps on `bowl`, taken lazily, under `jit` and as one `scan`.
template <class Optimizer, class Settings>
void expect_five_steps(const Settings& settings, const std::vector<double>& expected) {
  const auto step = [](Tensor& w, Optimizer& optimizer) { optimizer.update(w, grad(bowl)(w)); };
  const auto compiled = jit(step);
  const Tensor start = asarray<double>({1, -2, 0.5});
  for (const bool jitted : {false, true}) {
    Tensor w = start;
    Optimizer optimizer(w, settings);
    for (int count = 0; count < 5; ++count) jitted ? compiled(w, optimizer) : step(w, optimizer);
    EXPECT_HOLDS(w, expected, 1e-8) << (jitted ? "under jit" : "lazily");
  }
  EXPECT_EQ(compiled.compile_count(), 1);
  const auto body = [&](std::pair<Tensor, Optimizer> carry, std::tuple<> none) {
    step(carry.first, carry.second);
    return std::pair(carry, none);
  };
  const std::pair first(start, Optimizer(start, settings));
  EXPECT_HOLDS(scan(body, first, std::tuple<>(), {.length = 5}).first.first, expected, 1e-8);
}

BACKEND_SUITE(SGD);

TEST_P(SGD, MatchesPyTorch) {
  expect_five_steps<optim::SGD>(optim::SGDOptions{.rate = 0.1},
                                {0.0383424274, -1.18353937, -0.158075051});
  expect_five_steps<optim::SGD>(
      optim::SGDOptions{.rate = 0.1, .momentum = 0.9, .weight_decay = 0.01},
      {-1.21491503, -0.0361857139, -0.270310762});
}

TEST(Optimizers, SGDHasPyTorchsDefaultRate) { EXPECT_HOLDS(optim::SGD(ones({})).rate, {1e-3}); }

TEST_P(SGD, LeavesFrozenAndIntegerLeavesAlone) {
  std::tuple model(ones({1}), Frozen<Tensor>{ones({1})}, ones({1}, int32));
  optim::SGD sgd(model, {.rate = 0.25, .weight_decay = 1});
  sgd.update(model, model);
  EXPECT_HOLDS(concat(tree::leaves(model)), {0.5, 1, 1});
}

BACKEND_SUITE(Adam);

TEST_P(Adam, MatchesPyTorch) {
  expect_five_steps<optim::Adam>(optim::AdamOptions{}, {0.995000198, -1.99500034, 0.495000623});
  expect_five_steps<optim::Adam>(
      optim::AdamOptions{
          .rate = 0.1, .beta1 = 0.8, .beta2 = 0.9, .epsilon = 1e-3, .weight_decay = 0.05},
      {0.503477516, -1.50635024, 0.0167796138});
}

TEST_P(Adam, FitsASineWithASmallNetwork) {
  using Layers = std::vector<nn::Linear>;
  const auto error = [](const Layers& net, const Tensor& x) {
    return nn::mse_loss(net[1](tanh(net[0](x))), sin(x));
  };
  const auto step = jit([&](Layers& net, optim::Adam& adam, const Tensor& x) {
    auto [loss, gradient] = value_and_grad(error)(net, x);
    adam.update(net, gradient);
    return loss;
  });
  Rng rng(0);
  const Tensor x = rng.uniform({32, 1}, -3, 3);
  Layers net{{1, 16, rng}, {16, 1, rng}};
  optim::Adam adam(net, {.rate = 2e-2});
  EXPECT_GT(step(net, adam, x).item<float>(), 0.1);
  for (int count = 0; count < 500; ++count) step(net, adam, x);
  EXPECT_LT(step(net, adam, x).item<float>(), 0.005);
}

template <class Optimizer, class Settings>
Tensor number_after_two_steps(const Settings& settings) {
  Tensor w = 1.0;
  Optimizer optimizer(w, settings);
  const auto step = jit([](Tensor& x, Optimizer& state) { state.update(x, ones_like(x)); });
  step(w, optimizer);
  step(w, optimizer);
  return w;
}

TEST(Optimizers, TrainAPlainNumberAsFloat32) {
  const Tensor by_sgd = number_after_two_steps<optim::SGD>(optim::SGDOptions{0.25, 0.5});
  const Tensor by_adam = number_after_two_steps<optim::Adam>(optim::AdamOptions{0.25});
  EXPECT_HOLDS(by_sgd, {0.375});
  EXPECT_HOLDS(by_adam, {0.5}, 1e-5);
  EXPECT_EQ(by_sgd.dtype(), float32);
  EXPECT_EQ(by_adam.dtype(), float32);
}

TEST(Optimizers, RejectBadSettings) {
  const Tensor w = ones({2});
  EXPECT_ERROR(optim::SGD(w, {.rate = -1}), "SGD", "rate", "-1");
  EXPECT_ERROR(optim::SGD(w, {.momentum = 1}), "SGD", "momentum");
  EXPECT_ERROR(optim::SGD(w, {.nesterov = true}), "Nesterov", "momentum");
  EXPECT_ERROR(optim::RMSprop(w, {.alpha = 1}), "RMSprop", "alpha");
  EXPECT_ERROR(optim::clip_by_global_norm(w, -1), "clip_by_global_norm", "-1");
  EXPECT_ERROR(optim::clip_by_value(w, kNan), "clip_by_value", "nan");
  EXPECT_ERROR(optim::Adam(w, {.rate = kNan}), "Adam", "rate", "nan");
  EXPECT_ERROR(optim::Adam(w, {.beta2 = 1}), "Adam", "beta2");
}

TEST(Optimizers, RejectAnotherModelAndChangeNothing) {
  std::vector<Tensor> model{ones({2})};
  std::vector<Tensor> larger{ones({2}), ones({2})};
  optim::Adam adam(model);
  EXPECT_ERROR(adam.update(model, {ones({3})}), "Adam", "[3]", "[2]");
  EXPECT_ERROR(adam.update(larger, larger), "Adam", "1 trainable", "2");
  adam.rate = ones({2});
  EXPECT_ERROR(adam.update(model, model), "Adam", "scalar");
  EXPECT_HOLDS(adam.step, {0});
  EXPECT_HOLDS(model[0], {1, 1});
}

TEST_P(Adam, KeepsTheMomentsOfAHalfTypeInFloat32) {
  // In float16, epsilon and the second gradient's square are 0, which would give NaN and infinity.
  Tensor weights = ones({2}, float16);
  optim::Adam adam(weights, {.rate = 0.25});
  adam.update(weights, astype(asarray<float>({0, 1e-4F}), float16));
  EXPECT_EQ(weights.dtype(), float16);
  EXPECT_HOLDS(weights, {1, 0.75});
}

/// Two steps from 0 with a constant gradient. `jit` refuses a state that changes its dtypes.
template <class Optimizer, class Settings>
Tensor after_gradients(const Tensor& gradient, const Settings& settings) {
  Tensor w = zeros({});
  Optimizer optimizer(w, settings);
  const auto step = jit([](Tensor& x, Optimizer& state, Tensor slope) { state.update(x, slope); });
  step(w, optimizer, gradient);
  step(w, optimizer, gradient);
  return w;
}

TEST(Optimizers, UpdateInTheWiderOfTheWeightsAndTheGradientsDtypes) {
  for (const DType dtype : {float16, bfloat16, float64}) {
    // Its square is 0 in float16.
    const Tensor small = full({}, 0x1p-14, dtype);
    EXPECT_HOLDS(after_gradients<optim::SGD>(small, optim::SGDOptions{0x1p14, 0.5}), {-2.5});
    EXPECT_HOLDS(after_gradients<optim::AdamW>(small, optim::AdamWOptions{1, 0.5, 0.5, 0, 0}), {-2},
                 1e-6);
    EXPECT_HOLDS(after_gradients<optim::RMSprop>(small, optim::RMSpropOptions{1, 0, 0, 0, 0.5}),
                 {-2.5});
  }
  // This gradient is 0 in float32.
  EXPECT_HOLDS(after_gradients<optim::SGD>(full({}, 0x1p-200, float64), optim::SGDOptions{0x1p200}),
               {-2});
}

TEST(Clipping, KeepsDtypesIgnoresWhatIsNotTrainedAndNeverOverflows) {
  const std::tuple gradients(full({1}, 30000, float16), full({}, -40000.0),
                             Frozen<Tensor>{full({}, 1e6)}, full({}, 7));
  EXPECT_HOLDS(optim::global_norm(gradients), {50000});
  const std::vector<Tensor> clipped = tree::leaves(optim::clip_by_global_norm(gradients, 5));
  EXPECT_EQ(clipped[0].dtype(), float16);
  EXPECT_HOLDS(concat(clipped, std::nullopt), {3, -4, 1e6, 7}, 1e-6);
  EXPECT_HOLDS(optim::clip_by_global_norm(asarray<float>({3e30F, 4e30F}), 5), {3, 4}, 1e-6);
  EXPECT_HOLDS(optim::clip_by_global_norm(zeros({1}), 0), {0});
  EXPECT_HOLDS(optim::clip_by_global_norm(ones({1}), kInf), {1});
  EXPECT_HOLDS(optim::global_norm(std::tuple<>()), {0});
}

TEST(ClipByGlobalNorm, SpreadsANanToEveryGradient) {
  const std::vector gradients{asarray<double>({1, kNan}), asarray<double>({100})};
  EXPECT_HOLDS(concat(optim::clip_by_global_norm(gradients, 1)), {kNan, kNan, kNan});
}

}  // namespace
}  // namespace jiffy::test
