#include <map>
#include <string>
#include <utility>

#include "io/scratch.hpp"
#include "jiffy/jiffy.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

/// "0.weight[4, 3] 0.bias[4] ".
std::string layout_of(const nn::Sequential& model) {
  std::string text;
  tree::for_each(model, [&](const std::string& name, const Tensor& leaf) {
    text += name + to_string(leaf.shape()) + " ";
  });
  return text;
}

Tensor noisy_error(nn::Sequential& model, Rng& rng, const Tensor& x) {
  return nn::mse_loss(model(x, rng), sum(x, 1, true));
}

TEST(Sequential, InfersSizesAndNamesTensorsByPosition) {
  Rng rng(0);
  const nn::Sequential model(
      zeros({1, 6}, int64), rng,
      {nn::Embedding(9, 2, rng), nn::LazyConv1d{3, 2, {.bias = false}}, nn::Dropout(),
       nn::Sequential({nn::Flatten{}, nn::RMSNorm(3)}), nn::LazyLinear{4}});
  EXPECT_EQ(layout_of(model),
            "0.weight[9, 2] 1.weight[3, 6, 2] 3.1.weight[3] 4.weight[4, 3] 4.bias[4] ");
  EXPECT_EQ(type_text(model(zeros({5, 6}, int64), rng)), "float32[5, 4]");
}

TEST(Sequential, TrainsUnderJitAndSurvivesAFile) {
  Rng rng(0);
  const Tensor x = rng.normal({64, 3}, 2.0);
  const auto build = [&] {
    return nn::Sequential(x, rng,
                          {nn::LazyBatchNorm1d{}, nn::LazyLinear{16}, nn::tanh, nn::Dropout(0.05),
                           nn::LazyLinear{1}});
  };
  nn::Sequential model = build();
  optim::Adam adam(model, {.rate = 0.05});
  const auto step = jit([](nn::Sequential& net, optim::Adam& optimizer, Rng& noise, Tensor rows) {
    optimizer.update(net, grad(noisy_error)(net, noise, rows));
  });
  for (int count = 0; count < 200; ++count) step(model, adam, rng, x);
  EXPECT_EQ(step.compile_count(), 1);
  const auto& norm = model.layers[0].as<nn::BatchNorm1d>();
  EXPECT_HOLDS(*norm.num_batches_tracked, {200});
  EXPECT_HOLDS(*norm.running_mean, mean(x, 0).to_vector<double>(), 1e-5);

  const Scratch scratch;
  save(scratch.path("model.safetensors"), model);
  nn::Sequential loaded = build();
  load(scratch.path("model.safetensors"), loaded);
  nn::set_training(loaded, false);
  // The target's variance is 3.
  EXPECT_LT(nn::mse_loss(std::as_const(loaded)(x), sum(x, 1, true)).item<double>(), 0.3);
}

TEST(Sequential, LayersOfAnotherTypeOrModeGetAnotherProgram) {
  const auto run = jit([](const nn::Sequential& model, Rng& rng) { return model(ones({1}), rng); });
  Rng rng(0);
  nn::Sequential model({[](const Tensor& x) { return x + 1; }});
  EXPECT_HOLDS(run(model, rng), {2});
  model.layers[0] = [](const Tensor& x) { return x + 2; };
  EXPECT_HOLDS(run(model, rng), {3});
  model.layers[0] = nn::Dropout(1);
  EXPECT_HOLDS(run(model, rng), {0});
  nn::set_training(model, false);
  EXPECT_HOLDS(run(model, rng), {1});
}

TEST(Sequential, CopiesAreIndependentAndFrozenLayersStayAsTheyAre) {
  Rng rng(0);
  const nn::Linear layer(1, 1, rng, {.bias = false});
  const nn::Sequential before({Frozen<nn::Linear>{layer}, layer});
  nn::Sequential model = before;
  optim::SGD(model, {.rate = 1}).update(model, before);
  const auto weight = layer.weight.item<double>();
  EXPECT_HOLDS(concat(tree::leaves(model)), {weight, 0});
  EXPECT_HOLDS(concat(tree::leaves(before)), {weight, weight});
}

struct ChangingLayer {
  Tensor operator()(const Tensor& x) { return last = x; }
  Tensor last = 0.0;
  JIFFY_FIELDS(last);
};

TEST(Sequential, NamesTheLayerThatCannotRun) {
  Rng rng(0);
  const Tensor x = ones({2, 3});
  EXPECT_ERROR(nn::Sequential(x, rng, {nn::LazyLinear{4}, nn::Linear(5, 1, rng)}), "layer 1",
               "Linear", "5", "[2, 4]");
  EXPECT_ERROR(nn::Sequential(x, rng, {nn::LazyConv2d{4, 3}}), "layer 0", "3 axes", "[2, 3]");
  const auto run_const = [&](const nn::Layer& layer) {
    const nn::Sequential model({nn::relu, layer});
    return model(x);
  };
  EXPECT_ERROR(run_const(nn::Dropout()), "layer 1", "Rng", "set_training");
  EXPECT_ERROR(run_const(nn::BatchNorm1d(3)), "layer 1", "non-const", "set_training");
  EXPECT_ERROR(run_const(ChangingLayer{}), "layer 1", "non-const");
  EXPECT_ERROR(run_const([](const Tensor& y, Rng& noise) { return y + noise.normal({}); }), "Rng");
  EXPECT_ERROR(nn::Layer(nn::relu).as<nn::Linear>(), "another type");
}

TEST(SetTraining, ReachesEveryLayerInATree) {
  Rng rng(0);
  std::pair model(Frozen<nn::BatchNorm2d>{{2}}, std::map<std::string, nn::Sequential>());
  model.second["blocks"].layers.emplace_back(
      nn::TransformerEncoderLayer(2, 1, rng, {.dim_feedforward = 2}));
  const auto& block = model.second["blocks"].layers[0].as<nn::TransformerEncoderLayer>();
  for (const bool training : {false, true}) {
    nn::set_training(model, training);
    EXPECT_EQ(model.first->training.value, training);
    EXPECT_EQ(block.dropout.training.value, training);
    EXPECT_EQ(block.self_attn.dropout.training.value, training);
  }
}

}  // namespace
}  // namespace jiffy::test
