#include <optional>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Vmap);

struct Affine {
  Tensor scale;
  Tensor shift;
  int power = 1;
  JIFFY_FIELDS(scale, shift, power);
};

Tensor apply_affine(const Affine& f, const Tensor& x) {
  return f.scale * pow(x, f.power) + f.shift;
}

TEST_P(Vmap, MapsOverTreesAndSharesWhatItIsToldTo) {
  const Affine many{asarray<float>({1, 2, 3}), asarray<float>({10, 20, 30}), 2};
  EXPECT_HOLDS(vmap(apply_affine)(many, arange(3.0)), {10, 22, 42});
  EXPECT_HOLDS(vmap(apply_affine, {.in_axes = {0, std::nullopt}})(many, 2), {14, 28, 42});
  const auto outer =
      vmap(vmap(apply_affine, {.in_axes = {std::nullopt, 0}}), {.in_axes = {0, std::nullopt}});
  EXPECT_HOLDS(outer(many, arange(2.0)), {10, 11, 20, 22, 30, 33});
}

TEST_P(Vmap, AResultThatNoCallChangesIsRepeated) {
  const Tensor shared = arange(2.0);
  EXPECT_HOLDS(vmap([&](const Tensor& /*x*/) { return shared * 2; })(zeros({2})), {0, 2, 0, 2});
  EXPECT_EQ(type_text(vmap([] { return Tensor(1.5); }, {.axis_size = 4})()), "float32[4]");
  EXPECT_EQ(type_text(vmap([](const Tensor& x) { return x(argmax(x)); })(zeros({0, 3}))),
            "float32[0]");
}

TEST_P(Vmap, ABodyMayUseValuesThatEnclosingTransformsTrace) {
  const auto loss = [](const Tensor& w, const Tensor& xs) {
    return sum(vmap([&](const Tensor& x) { return x * w * w; })(xs));
  };
  EXPECT_HOLDS(jit(grad(loss))(3.0, arange(4.0)), {36});
  EXPECT_HOLDS(vmap(grad(loss), {.in_axes = {0, std::nullopt}})(arange(3.0), arange(4.0)),
               {0, 12, 24});
}

TEST_P(Vmap, MappedStateIsWrittenBackAlongItsAxis) {
  const auto step = [](Tensor& state, Tensor& calls, const Tensor& x) {
    state.at(0) += x;
    calls += 1;
  };
  const auto mapped = jit(vmap(step, {.in_axes = {1, std::nullopt, 0}}));
  Tensor state = zeros({2, 3});
  Tensor calls = 0;
  for (int turn = 0; turn < 2; ++turn) mapped(state, calls, arange(3.0));
  EXPECT_HOLDS(state, {0, 2, 4, 0, 0, 0});
  EXPECT_HOLDS(calls, {2});
}

TEST_P(Vmap, SharedStateThatIsLeftAloneIsNoChangeToAnEnclosingLoop) {
  Tensor shared = (arange(4.0) * 2)(slice(1, 3));
  const auto mapped = vmap([](Tensor& state, const Tensor& x) { return x + sum(state); },
                           {.in_axes = {std::nullopt, 0}});
  const auto step = [&](const Tensor& /*i*/, const Tensor& x) { return mapped(shared, x); };
  EXPECT_HOLDS(fori_loop(0, 2, step, zeros({2})), {12, 12});
}

TEST_P(Vmap, TrainsIndependentModelsAsTheyWouldTrainAlone) {
  using Model = std::pair<nn::Linear, optim::Adam>;
  const auto step = [](Model& model, const Tensor& x) {
    const auto loss = [&](const nn::Linear& net) { return mean(square(net(x) - 1)); };
    model.second.update(model.first, grad(loss)(model.first));
  };
  Rng rng(0);
  const Tensor x = rng.normal({5, 3});
  std::vector<Model> alone;
  for (int count = 0; count < 2; ++count) {
    const nn::Linear net(3, 2, rng);
    alone.emplace_back(net, optim::Adam(net, {.rate = 0.1}));
  }
  Model both =
      tree::map([](const Tensor& a, const Tensor& b) { return stack({a, b}); }, alone[0], alone[1]);
  const auto together = jit(vmap(step, {.in_axes = {0, std::nullopt}}));
  for (int turn = 0; turn < 5; ++turn) {
    together(both, x);
    for (Model& model : alone) step(model, x);
  }
  EXPECT_HOLDS(both.first.weight,
               stack({alone[0].first.weight, alone[1].first.weight}).to_vector<double>(), 1e-3);
}

TEST_P(Vmap, AnIndexCannotReachIntoAnotherLane) {
  const auto read = vmap([](const Tensor& x, const Tensor& i) { return x(i); });
  const auto window = vmap([](const Tensor& x, const Tensor& i) { return x(dynamic_slice(i, 2)); });
  const Tensor rows = reshape(arange(6), {2, 3});
  EXPECT_HOLDS(read(rows, asarray<int>({-1, -3})), {2, 3});
  EXPECT_ERROR(eval(read(rows, asarray<int>({3, 0}))), "index 3", "extent 3");
  EXPECT_ERROR(eval(read(rows, asarray<int>({0, -4}))), "index -4", "extent 3");
  EXPECT_ERROR(eval(window(rows, asarray<int>({2, 0}))), "slice of 2", "extent 3");
  EXPECT_ERROR(eval(window(rows, asarray<int>({-1, -3}))), "slice of 2", "extent 3");
}

TEST_P(Vmap, MisuseSaysWhatIsWrong) {
  const auto times = [](const Tensor& a, const Tensor& b) { return a * b; };
  const Tensor x = ones({3});
  EXPECT_ERROR(vmap(times)(x, ones({4})), "vmap", "[4]", "argument 1", "3");
  EXPECT_ERROR(vmap(times)(x, 2), "argument 1", "no axis 0", "std::nullopt");
  EXPECT_ERROR(vmap(times, {.in_axes = {0}})(x, x), "in_axes has 1", "2 parameters");
  EXPECT_ERROR(vmap(times, {.out_axis = 1})(x, x), "vmap", "axis 1");
  EXPECT_ERROR(vmap(times, {.in_axes = {std::nullopt, std::nullopt}})(x, x), "axis_size");
  EXPECT_ERROR(vmap([](const Tensor& v) { return Tensor(v.item<float>()); })(x),
               "cannot read a traced");

  Tensor total = zeros({});
  const auto gather_up = [](Tensor& sum, const Tensor& v) { sum += v; };
  EXPECT_ERROR(vmap(gather_up, {.in_axes = {std::nullopt, 0}})(total, x), "share", "float32[]");
  EXPECT_ERROR(vmap([&](const Tensor& v) { return total += v; })(x), "captured");
  EXPECT_HOLDS(total, {0});
}

}  // namespace
}  // namespace jiffy::test
