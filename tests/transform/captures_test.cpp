// What a transformed function captures, or wraps, is seen as it is at each call.

#include <memory>
#include <optional>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Captures);

nn::Linear line_of(float slope) {
  nn::Linear layer;
  layer.weight = asarray<float>({slope}, {1, 1});
  layer.bias = zeros({1});
  return layer;
}

TEST_P(Captures, AreSeenAfterAnAssignmentAndOtherwiseCompileOnce) {
  Tensor offset = asarray<float>({1, 2}) * 2;
  const auto shifted = jit([&](const Tensor& x) { return x + offset; });
  EXPECT_HOLDS(shifted(ones({2})), {3, 5});
  Tensor copy = offset;
  copy += 1;
  EXPECT_HOLDS(shifted(ones({2})), {3, 5});
  EXPECT_EQ(shifted.compile_count(), 1);
  offset.at(0) = 10;
  EXPECT_HOLDS(shifted(ones({2})), {11, 5});
  offset = zeros({2});
  EXPECT_HOLDS(shifted(ones({2})), {1, 1});
}

TEST_P(Captures, AreSeenAfterAnotherFunctionUpdatesThemInPlace) {
  nn::Linear net = line_of(1);
  const auto predict = jit([&](const Tensor& x) { return x * sum(net.weight); });
  const auto train = jit([](nn::Linear& model) { model.weight += 1; });
  for (const float expected : {1.0F, 2.0F, 3.0F}) {
    EXPECT_EQ(predict(1).item<float>(), expected);
    train(net);
  }
}

TEST_P(Captures, AreSeenWhenTheirContainerIsReplacedOrTheyGetAValue) {
  std::vector<Tensor> weights{ones({})};
  auto held = std::make_unique<Tensor>(ones({}));
  Tensor extra;
  const auto f = jit([&] { return weights[0] * *held + (extra.has_value() ? extra : 0); });
  EXPECT_HOLDS(f(), {1});
  weights = std::vector<Tensor>{full({}, 2.0)};
  EXPECT_HOLDS(f(), {2});
  held = std::make_unique<Tensor>(full({}, 3.0));
  EXPECT_HOLDS(f(), {6});
  extra = 10;
  EXPECT_HOLDS(f(), {16});
}

TEST_P(Captures, IncludeALayersMode) {
  nn::Dropout dropout(1.0);
  const auto f = jit([&](Rng& rng) { return dropout(ones({1}), rng); });
  Rng rng(0);
  EXPECT_HOLDS(f(rng), {0});
  nn::set_training(dropout, false);
  EXPECT_HOLDS(f(rng), {1});
  nn::set_training(dropout, false);
  EXPECT_HOLDS(f(rng), {1});
  EXPECT_EQ(f.compile_count(), 2);
}

TEST_P(Captures, ByValueOutliveTheFirstCopyOfTheFunction) {
  std::optional original(jit([weight = full({}, 3.0)](const Tensor& x) { return x * weight; }));
  EXPECT_HOLDS((*original)(2), {6});
  const auto copy = *original;
  original.reset();
  EXPECT_HOLDS(copy(2), {6});
  EXPECT_EQ(copy.compile_count(), 1);
}

TEST_P(Captures, DoNotKeepEveryOldValue) {
  Tensor weight = ones({1 << 16}) * 1;
  const auto f = jit([&](const Tensor& x) { return sum(x * weight); });
  f(1);
  const std::int64_t before = memory_stats().bytes_in_use;
  for (int step = 0; step < 20; ++step) {
    weight += 1;
    f(1);
  }
  EXPECT_LT(memory_stats().bytes_in_use - before, 3 * 4 * (1 << 16));
}

TEST_P(Captures, AWrappedLayerIsTrainedAsItIsWithoutTheWrapper) {
  const std::vector<nn::Layer> wrapped{checkpoint(line_of(2)), jit(line_of(2)), vmap(line_of(2))};
  for (const nn::Layer& layer : wrapped) {
    nn::Sequential model({layer});
    const Tensor x = full({1, 1}, 3.0);
    EXPECT_HOLDS(model(x), {6});
    const nn::Sequential before = model;
    optim::SGD sgd(model, {.rate = 1});
    sgd.update(model, grad([&](const nn::Sequential& m) { return sum(m(x)); })(model));
    EXPECT_EQ(detail::paths_of(model), (std::vector<std::string>{"0.weight", "0.bias"}));
    EXPECT_HOLDS(model(x), {-4});
    EXPECT_HOLDS(before(x), {6});
  }
}

TEST_P(Captures, CondWritesBackTheStateOfTheBranchThatRan) {
  const auto maybe_train = [](const Tensor& taken, nn::Linear& net, optim::SGD& sgd) {
    const nn::Linear slopes = line_of(1);
    cond(
        taken, [&](nn::Linear& n, optim::SGD& o) { o.update(n, slopes); },
        [](const nn::Linear&, const optim::SGD&) {}, net, sgd);
  };
  nn::Linear net = line_of(5);
  optim::SGD sgd(net, {.rate = 1});
  const auto compiled = jit(maybe_train);
  for (const bool taken : {true, false, true}) {
    maybe_train(taken, net, sgd);
    compiled(taken, net, sgd);
  }
  EXPECT_HOLDS(net.weight, {1});

  Tensor count = zeros({});
  const auto add = [](Tensor& total, const Tensor& x) { return total += x; };
  EXPECT_HOLDS(cond(false, [](Tensor&, const Tensor& x) { return -x; }, add, count, ones({})), {1});
  EXPECT_HOLDS(count, {1});
}

Tensor endless(const Tensor& x) { return cond(x > 0, endless, endless, x); }

TEST_P(Captures, EndlessRecursionIsAnError) {
  EXPECT_ERROR(endless(ones({})), "nested over 500 deep", "while_loop");
  EXPECT_HOLDS(cond(true, [] { return 1; }, [] { return 2; }), {1});
}

}  // namespace
}  // namespace jiffy::test
