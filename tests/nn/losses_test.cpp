#include <cstdint>
#include <numbers>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Losses);

constexpr nn::LossOptions kEach{.reduction = nn::Reduction::none};
constexpr nn::LossOptions kTotal{.reduction = nn::Reduction::sum};

Tensor outputs() { return asarray<float>({1, 2, 3, -1, 0, 0.5}, {2, 3}); }

TEST_P(Losses, OfRegressionMatchPyTorch) {
  const Tensor target = asarray<float>({0.5, 4, 3, 0, 0.25, -2}, {2, 3});
  EXPECT_HOLDS(nn::mse_loss(outputs(), target), {1.92708333}, 1e-6);
  EXPECT_HOLDS(nn::l1_loss(outputs(), target), {1.04166667}, 1e-6);
  EXPECT_HOLDS(nn::l1_loss(outputs(), target, kTotal), {6.25});
  EXPECT_HOLDS(nn::huber_loss(outputs(), target), {0.692708333}, 1e-6);
  EXPECT_HOLDS(nn::huber_loss(outputs(), target, {nn::Reduction::none, 0.5}),
               {0.125, 0.875, 0, 0.375, 0.03125, 1.125});
}

TEST_P(Losses, OfClassificationMatchPyTorch) {
  const Tensor target = asarray<float>({0.25, 0.25, 0.5, 1, 0, 0}, {2, 3});
  EXPECT_HOLDS(nn::binary_cross_entropy_with_logits(outputs(), target, kEach),
               {1.06326169, 1.62692801, 1.54858735, 1.31326169, 0.693147181, 0.974076984}, 1e-6);
  EXPECT_HOLDS(nn::cross_entropy(outputs(), target, {kEach.reduction}), {1.15760596, 2.10413061},
               1e-6);
  EXPECT_HOLDS(nn::cross_entropy(outputs(), asarray<std::uint8_t>({1, 2}), {kEach.reduction}),
               {1.40760596, 0.604130605}, 1e-6);
  EXPECT_HOLDS(nn::cross_entropy(outputs()(0), 1), {1.40760596}, 1e-6);
}

TEST_P(Losses, HingeIsZeroPastTheMargin) {
  EXPECT_HOLDS(nn::hinge_loss(asarray<float>({2, 0.25, 0.25}), asarray({1, 1, -1}), kEach),
               {0, 0.75, 1.25});
}

TEST_P(Losses, HingeTakesALabelOfZeroForMinusOne) {
  const Tensor scores = asarray<float>({0.25, 0.25, -2});
  for (const DType dtype : {bool_, uint8, int64, float32}) {
    const Tensor labels = astype(asarray({1, 0, 0}), dtype);
    EXPECT_HOLDS(nn::hinge_loss(scores, labels, kEach), {0.75, 1.25, 0});
    const auto total = [&](const Tensor& x) { return sum(nn::hinge_loss(x, labels, kEach)); };
    EXPECT_HOLDS(grad(total)(scores), {-1, 1, 0});
  }
}

TEST_P(Losses, DoNotWrapAroundOnIntegers) {
  const Tensor dark = asarray<std::uint8_t>({2});
  const Tensor light = asarray<std::uint8_t>({202});
  EXPECT_HOLDS(nn::mse_loss(dark, light), {40'000});
  EXPECT_HOLDS(nn::l1_loss(dark, light), {200});
  EXPECT_HOLDS(nn::huber_loss(dark, light), {199.5});
  EXPECT_HOLDS(nn::hinge_loss(dark, ones_like(dark)), {0});
  EXPECT_HOLDS(nn::binary_cross_entropy_with_logits(dark, ones_like(dark)), {0.126928011}, 1e-6);
  EXPECT_HOLDS(nn::l1_loss(asarray({16'777'217}), asarray<double>({0})), {16'777'217});
}

TEST_P(Losses, SigmoidCrossEntropyDoesNotOverflow) {
  const Tensor logits = asarray<float>({200, -200, 0});
  const Tensor labels = asarray<float>({0, 1, 0});
  const auto total = [&](const Tensor& x) {
    return nn::binary_cross_entropy_with_logits(x, labels, kTotal);
  };
  EXPECT_HOLDS(nn::binary_cross_entropy_with_logits(logits, labels, kEach),
               {200, 200, std::numbers::ln2}, 1e-6);
  EXPECT_HOLDS(grad(total)(logits), {1, -1, 0.5});
  EXPECT_HOLDS(jit(grad(total))(logits), {1, -1, 0.5});
}

TEST_P(Losses, CrossEntropyIgnoresAMaskedClass) {
  const Tensor logits = astype(asarray<double>({0, -kInf, 0}), float32);
  for (const Tensor& target : {Tensor(0), asarray<float>({1, 0, 0})}) {
    const auto [loss, gradient] =
        value_and_grad([&](const Tensor& x) { return nn::cross_entropy(x, target); })(logits);
    EXPECT_HOLDS(loss, {std::numbers::ln2}, 1e-6);
    EXPECT_HOLDS(gradient, {-0.5, 0, 0.5});
  }
}

TEST_P(Losses, AnIgnoredTargetHasNoLossAndNoGradient) {
  const auto loss = [](const Tensor& x, const Tensor& labels) {
    return nn::cross_entropy(x, labels, {.weight = ones({3}), .ignore_index = -100});
  };
  EXPECT_HOLDS(loss(outputs(), asarray({1, -100})), {1.40760596}, 1e-6);
  // As in PyTorch, the mean of nothing is NaN.
  const auto [nothing, gradient] = value_and_grad(loss)(outputs(), asarray({-100, -100}));
  EXPECT_HOLDS(nothing, {kNan});
  EXPECT_HOLDS(gradient, {0, 0, 0, 0, 0, 0});
  EXPECT_ERROR(eval(loss(outputs(), asarray({1, -1}))), "index -1");
}

TEST_P(Losses, RejectBadWeightsAndSmoothing) {
  const Tensor labels = asarray({0, 1});
  EXPECT_ERROR(nn::nll_loss(outputs(), labels, {.weight = ones({2})}), "nll_loss", "[3]", "[2]");
  EXPECT_ERROR(nn::cross_entropy(outputs(), labels, {.label_smoothing = 2}), "label_smoothing");
  EXPECT_ERROR(nn::cross_entropy(outputs(), outputs(), {.ignore_index = 0}), "integer targets");
  EXPECT_ERROR(nn::binary_cross_entropy_with_logits(outputs(), outputs(), {.pos_weight = labels}),
               "pos_weight", "[2, 3]", "[2]");
}

TEST_P(Losses, RejectTargetsThatWouldBroadcastOrAreOutOfRange) {
  EXPECT_ERROR(nn::mse_loss(ones({4, 1}), ones({4})), "mse_loss", "[4, 1]", "[4]", "reshape");
  EXPECT_ERROR(nn::cross_entropy(outputs(), zeros({2, 1}, int64)), "cross_entropy", "[2, 1]");
  EXPECT_ERROR(eval(nn::cross_entropy(outputs(), asarray({0, 3}))), "index 3", "extent 3");
  EXPECT_ERROR(eval(nn::cross_entropy(outputs(), asarray({1, -1}))), "index -1", "from 0 to 2");
  EXPECT_ERROR(nn::huber_loss(ones({1}), ones({1}), {.delta = 0}), "huber_loss", "delta");
}

TEST_P(Losses, CrossEntropyNeverGuessesTheAxisOfClasses) {
  const Tensor logits = ones({2, 3, 3});
  EXPECT_ERROR(nn::cross_entropy(logits, zeros({2, 3}, int64)), "[2, 3, 3]", ".axis = 1");
  EXPECT_ERROR(nn::cross_entropy(logits, logits), "[2, 3, 3]", ".axis = -1");
  EXPECT_ERROR(nn::cross_entropy(logits, logits, {.axis = 3}), "axis 3", "[2, 3, 3]");
  EXPECT_ERROR(nn::cross_entropy(1.0, 0), "cross_entropy", "[]");
}

TEST_P(Losses, DoNotOverflowOnTheWayToAHalfType) {
  const Tensor prediction = astype(asarray({256, 0, 0, 0}), float16);
  const Tensor loss = nn::mse_loss(prediction, zeros({4}, float16));
  EXPECT_EQ(loss.dtype(), float16);
  EXPECT_HOLDS(loss, {16384});
  EXPECT_EQ(nn::mse_loss(prediction, zeros({4})).dtype(), float32);
  EXPECT_EQ(nn::cross_entropy(prediction, 1).dtype(), float16);
}

}  // namespace
}  // namespace jiffy::test
