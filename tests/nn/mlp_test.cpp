#include "jiffy/nn/mlp.hpp"

#include "jiffy/ops/creation.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

TEST(MLP, PutsTheActivationBetweenItsLayersAlone) {
  Rng rng(0);
  nn::MLP model({1, 2, 1}, rng, {.bias = false});
  model.layers[0].weight = asarray<float>({1, -1}, {2, 1});
  model.layers[1].weight = asarray<float>({-2, -3}, {1, 2});
  const Tensor x = asarray<float>({1, -1}, {2, 1});
  EXPECT_HOLDS(model(x), {-2, -3});
  model.activation = square;
  EXPECT_HOLDS(model(x), {-5, -5});
  model.activation = nullptr;
  EXPECT_HOLDS(model(x), {1, -1});
}

TEST(MLP, RejectsBadWidths) {
  Rng rng(0);
  EXPECT_ERROR(nn::MLP({3}, rng), "MLP", "[3]");
  EXPECT_ERROR(nn::MLP({3, 0, 1}, rng), "MLP", "[3, 0, 1]");
  EXPECT_ERROR(nn::MLP()(ones({1})), "MLP", "no layers");
}

}  // namespace
}  // namespace jiffy::test
