#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Linear);

TEST_P(Linear, LaysOutItsFieldsAsPyTorchDoes) {
  Rng rng(0);
  const nn::Linear layer(3, 2, rng);
  EXPECT_EQ(type_text(layer.weight), "float32[2, 3]");
  EXPECT_EQ(type_text(layer.bias.value_or(0)), "float32[2]");
  const nn::Linear plain(3, 2, rng, {.bias = false, .dtype = float64});
  EXPECT_EQ(plain.weight.dtype(), float64);
  EXPECT_FALSE(plain.bias.has_value());
}

TEST_P(Linear, StartsUniformWithinTheInverseRootOfItsInputs) {
  Rng rng(0);
  const nn::Linear layer(100, 100, rng);
  EXPECT_HOLDS(stack({min(layer.weight), max(layer.weight)}), {-0.1, 0.1}, 2e-3);
  EXPECT_HOLDS(mean(square(layer.weight)), {0.01 / 3}, 0.05);
}

TEST_P(Linear, MapsTheLastAxis) {
  nn::Linear layer;
  layer.weight = asarray<float>({1, 2, 3, 4, 5, 6}, {2, 3});
  EXPECT_HOLDS(layer(asarray<float>({1, 0, -1})), {-2, -2});
  layer.bias = asarray<float>({10, 20});
  const Tensor y = layer(asarray<float>({1, 0, 0, 0, 1, 1}, {2, 1, 3}));
  EXPECT_EQ(type_text(y), "float32[2, 1, 2]");
  EXPECT_HOLDS(y, {11, 24, 15, 31});
}

TEST_P(Linear, RejectsWrongWidths) {
  Rng rng(0);
  EXPECT_ERROR(nn::Linear(3, 2, rng)(ones({5, 4})), "Linear", "3", "[5, 4]");
  EXPECT_ERROR(nn::Linear(0, 2, rng), "Linear", "0 and 2");
}

}  // namespace
}  // namespace jiffy::test
