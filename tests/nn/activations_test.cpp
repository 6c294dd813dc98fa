#include <cstdint>
#include <functional>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Activations);

TEST_P(Activations, MatchPyTorch) {
  const Tensor x = asarray<double>({-3, -0.5, 0, 0.25, 2});
  EXPECT_HOLDS(nn::relu(x), {0, 0, 0, 0.25, 2});
  EXPECT_HOLDS(nn::leaky_relu(x), {-0.03, -0.005, 0, 0.25, 2}, 1e-8);
  EXPECT_HOLDS(nn::elu(x), {-0.950212932, -0.39346934, 0, 0.25, 2}, 1e-8);
  EXPECT_HOLDS(nn::gelu(x), {-0.00404969409, -0.154268769, 0, 0.149676581, 1.95449974}, 1e-8);
  EXPECT_HOLDS(nn::silu(x), {-0.14227762, -0.188770334, 0, 0.140544125, 1.76159416}, 1e-8);
  EXPECT_HOLDS(nn::sigmoid(x), {0.0474258732, 0.377540669, 0.5, 0.562176501, 0.880797078}, 1e-8);
  EXPECT_HOLDS(nn::log_sigmoid(x),
               {-3.04858735, -0.974076984, -0.693147181, -0.57593942, -0.126928011}, 1e-8);
  EXPECT_HOLDS(nn::softplus(x), {0.0485873516, 0.474076984, 0.693147181, 0.82593942, 2.12692801},
               1e-8);
}

TEST_P(Activations, OverAxesMatchPyTorch) {
  const Tensor x = asarray<float>({1, 2, 3, -1, 0, 0.5}, {2, 3});
  EXPECT_HOLDS(nn::softmax(x),
               {0.0900305732, 0.244728471, 0.665240956, 0.121951652, 0.33149896, 0.546549387},
               1e-6);
  EXPECT_HOLDS(nn::softmax(x, 0),
               {0.880797078, 0.880797078, 0.92414182, 0.119202922, 0.119202922, 0.07585818}, 1e-6);
  EXPECT_HOLDS(nn::log_softmax(x),
               {-2.40760596, -1.40760596, -0.407605964, -2.10413061, -1.10413061, -0.604130605},
               1e-6);
  EXPECT_HOLDS(nn::logsumexp(x, 1), {3.40760596, 1.10413061}, 1e-6);
  EXPECT_HOLDS(nn::logsumexp(x), {3.50283524}, 1e-6);
  EXPECT_EQ(type_text(nn::logsumexp(x, 0, true)), "float32[1, 3]");
}

TEST_P(Activations, TakeUnsignedIntegersAsRealNumbers) {
  const Tensor x = asarray<std::uint8_t>({0, 2});
  EXPECT_HOLDS(nn::sigmoid(x), {0.5, 0.880797078}, 1e-6);
  EXPECT_HOLDS(nn::log_sigmoid(x), {-0.693147181, -0.126928011}, 1e-6);
  EXPECT_HOLDS(nn::softmax(x), {0.119202922, 0.880797078}, 1e-6);
}

TEST_P(Activations, HandleInfiniteHugeAndMissingLogits) {
  const auto logits = [](double a, double b) { return astype(asarray({a, b}), float32); };
  EXPECT_HOLDS(nn::logsumexp(logits(-kInf, -kInf)), {-kInf});
  EXPECT_HOLDS(nn::logsumexp(logits(kInf, 0)), {kInf});
  EXPECT_HOLDS(nn::logsumexp(logits(1000, 1000)), {1000.693147}, 1e-6);
  EXPECT_HOLDS(nn::logsumexp(zeros({0})), {-kInf});
  EXPECT_HOLDS(nn::softmax(logits(-kInf, 0)), {0, 1});
  EXPECT_HOLDS(nn::log_softmax(logits(1000, 0)), {0, -1000});
  EXPECT_HOLDS(nn::softmax(zeros({2, 0})), {});
}

TEST_P(Activations, AndTheirDerivativesStayFiniteForHugeInputs) {
  using Activation = std::function<Tensor(const Tensor&)>;
  const Tensor x = asarray<float>({-3e38F, -1e20F, -200, 200, 1e20F, 3e38F});
  const std::vector<Activation> activations = {nn::tanh,
                                               nn::gelu,
                                               nn::silu,
                                               nn::sigmoid,
                                               nn::log_sigmoid,
                                               nn::softplus,
                                               [](const Tensor& v) { return nn::elu(v); }};
  for (std::size_t at = 0; at < activations.size(); ++at) {
    Activation function = activations[at];
    for (int order = 0; order < 3; ++order) {
      EXPECT_HOLDS(isfinite(function(x)), {1, 1, 1, 1, 1, 1}) << at << ", order " << order;
      function = grad([function](const Tensor& v) { return sum(function(v)); });
    }
  }
}

TEST_P(Activations, AreSmoothAtZero) {
  const Tensor zero = zeros({});
  EXPECT_HOLDS(grad(nn::sigmoid)(zero), {0.25});
  EXPECT_HOLDS(grad(nn::softplus)(zero), {0.5});
  EXPECT_HOLDS(grad(grad(nn::softplus))(zero), {0.25});
  EXPECT_HOLDS(grad(grad(nn::silu))(zero), {0.5});
}

TEST_P(Activations, RoundAHalfTypeOnlyAtTheEnd) {
  // The nearest bfloat16 to each true value. Step by step, 1 + erf would cancel to 0.
  EXPECT_HOLDS(nn::gelu(full({1}, -3, bfloat16)), {-0x1.0ap-8});
  EXPECT_HOLDS(nn::logsumexp(zeros({70000}, float16)), {11.15625});
  const Tensor x = ones({2}, float16);
  for (const Tensor& y :
       {nn::leaky_relu(x), nn::elu(x), nn::gelu(x), nn::silu(x), nn::sigmoid(x), nn::log_sigmoid(x),
        nn::softplus(x), nn::softmax(x), nn::log_softmax(x)}) {
    EXPECT_EQ(y.dtype(), float16);
  }
}

}  // namespace
}  // namespace jiffy::test
