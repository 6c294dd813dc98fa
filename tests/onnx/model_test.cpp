#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "export/exported.hpp"
#include "jiffy/jiffy.hpp"
#include "onnx/writer.hpp"
#include "support/expect.hpp"

namespace jiffy::test::proto {
namespace {

using ::testing::ElementsAre;
using ::testing::Key;

/// `(x · [1, 2] + 3) * scale`, for a batch of pairs.
Fields affine(float scale = 2) {
  return model(input("x", {-1, 2}) + initializer("fc.weight", asarray({1.0F, 2.0F}, {2, 1})) +
               initializer("fc.bias", asarray({3.0F})) + initializer("scale", asarray({scale})) +
               node("MatMul", "x fc.weight", "a") + node("Add", "fc.bias a", "b") +
               node("Mul", "b scale", "y") + outputs("y"));
}

Tensor two_pairs() { return asarray({1.0F, 0.0F, 2.0F, 5.0F}, {2, 2}); }

TEST(OnnxModel, WorksUnderEachTransform) {
  const onnx::Model net = loaded(affine());
  EXPECT_HOLDS(net(two_pairs()), {8, 30});
  EXPECT_HOLDS(jit(net)(two_pairs()), {8, 30});
  EXPECT_HOLDS(vmap(net)(reshape(two_pairs(), {2, 1, 2})), {8, 30});
  EXPECT_HOLDS(jacobian(net)(ones({1, 2})), {2, 4});
  const onnx::Model slopes = grad([](const onnx::Model& m) { return sum(m(two_pairs())); })(net);
  EXPECT_HOLDS(slopes.weights.at("fc.weight"), {6, 10});
  EXPECT_HOLDS(slopes.weights.at("fc.bias"), {4});
  EXPECT_THAT(numbers_in(run_exported(export_c(net, {}, two_pairs()),
                                      c_array("float", "x", two_pairs()) + R"(
    model_workspace workspace;
    float y[2];
    model_run(x, y, &workspace);
    SHOW(y, 2);)")),
              ElementsAre(8, 30));
}

TEST(OnnxModel, IsTrainedAndSavedUnderItsOwnNames) {
  onnx::Model net = loaded(affine());
  const auto captured = jit([&](const Tensor& x) { return net(x); });
  EXPECT_HOLDS(captured(two_pairs()), {8, 30});
  optim::SGD sgd(net, {.rate = 0.5});
  jit([](onnx::Model& m, optim::SGD& optimizer) {
    optimizer.update(m, grad([](const onnx::Model& at) { return sum(at(two_pairs())); })(m));
  })(net, sgd);
  // The weight is now [-2, -3], and the bias 1.
  EXPECT_HOLDS(net(two_pairs()), {-2, -36});
  EXPECT_HOLDS(captured(two_pairs()), {-2, -36});

  const Scratch scratch;
  save(scratch.path("tuned.safetensors"), net);
  EXPECT_THAT(TensorFile(scratch.path("tuned.safetensors")).names(),
              ElementsAre("fc.bias", "fc.weight"));
  onnx::Model fresh = loaded(affine());
  load(scratch.path("tuned.safetensors"), fresh);
  EXPECT_HOLDS(fresh(two_pairs()), {-2, -36});
}

TEST(OnnxModel, ModelsShareAProgramOnlyIfTheirConstantsAgree) {
  const auto call = jit([](const onnx::Model& m) { return m(two_pairs()); });
  const onnx::Model first = loaded(affine(2));
  EXPECT_HOLDS(call(first), {8, 30});
  EXPECT_HOLDS(call(loaded(affine(2))), {8, 30});
  EXPECT_EQ(call.compile_count(), 1);
  EXPECT_HOLDS(call(loaded(affine(1))), {4, 15});
}

TEST(OnnxModel, StatisticsAreFrozenEvenWhereAWeightSharesTheirTensor) {
  const onnx::Model net = loaded(model(
      input("x") + initializer("one", ones({2})) + initializer("shift", zeros({2})) +
      initializer("mean", full({2}, 3.0)) +
      node("BatchNormalization", "x one shift mean one", "y", {{"epsilon", 0.0}}) + outputs("y")));
  EXPECT_THAT(net.weights, ElementsAre(Key("one"), Key("shift")));
  EXPECT_THAT(*net.frozen, ElementsAre(Key("mean")));
  const onnx::Model slopes = grad([](const onnx::Model& m) { return sum(m(two_pairs())); })(net);
  EXPECT_HOLDS(slopes.weights.at("one"), {-3, -1});
  EXPECT_HOLDS(slopes.frozen->at("mean"), {0, 0});
}

TEST(OnnxModel, SettingsMasksAndLoneNumbersAreNotWeights) {
  const Fields file =
      model(input("x") + initializer("scales", asarray({1.0F, 2.0F})) +
            initializer("half", full({}, 0.5)) + initializer("mask", asarray({0.0F, -HUGE_VALF})) +
            initializer("offsets", ones({2})) + node("Mul", "x half", "a") +
            node("Sum", "a mask offsets", "b") + node("Resize", "b - scales", "y") + outputs("y"));
  EXPECT_THAT(loaded(file).weights, ElementsAre(Key("offsets")));
  const onnx::Model chosen = loaded(file, {.train = {"half"}, .freeze = {"offsets"}});
  EXPECT_THAT(chosen.weights, ElementsAre(Key("half")));
  EXPECT_THAT(*chosen.frozen, ElementsAre(Key("offsets")));
  EXPECT_ERROR(loaded(file, {.train = {"scales"}}), "tensor 'scales': it cannot be trained");
  EXPECT_ERROR(loaded(file, {.freeze = {"other"}}), "it has no tensor named 'other'");
}

TEST(OnnxModel, ACallIsCheckedAgainstTheFile) {
  onnx::Model net = loaded(affine());
  EXPECT_EQ(type_of(net.description().inputs[0]), "float32[batch, 2]");
  EXPECT_EQ(type_text(net(ones({5, 2}, float64))), "float32[5, 1]");
  EXPECT_ERROR(net(ones({5, 3})), "the input 'x' must be float32[batch, 2], not float32[5, 3]");
  EXPECT_ERROR(net(), "the model's inputs are 1 ('x'), not 0");
  EXPECT_ERROR(net.call<2>(two_pairs()), "the model's outputs are 1 ('y'), not 2");
  net.weights["fc.bais"] = ones({1});
  EXPECT_ERROR(net(two_pairs()), "is a name misspelt?");
  EXPECT_ERROR(onnx::Model()(), "this model has no graph");
  EXPECT_ERROR(loaded(model(input("x", int32) + outputs("x")))(arange(3)),
               "must be int32[...], not int64[3]");
}

TEST(OnnxModel, ShapeArithmeticIsDoneWhileTracingEvenInABranch) {
  const onnx::Model net = loaded(
      model(input("x") + initializer("zero", asarray({std::int64_t{0}})) +
            initializer("two", full({1}, 2)) + initializer("rest", full({1}, -1)) +
            node("Shape", "x", "shape") + node("Gather", "shape zero", "rows") +
            node("Div", "rows two", "half") + node("Concat", "half rest", "wanted", {{"axis", 0}}) +
            node("Reshape", "x wanted", "y") + outputs("y")));
  const auto either = jit([&](const Tensor& flag, const Tensor& x) {
    return cond(flag, [&] { return net(x); }, [&] { return -net(x); });
  });
  EXPECT_EQ(type_text(either(true, ones({6, 5}))), "float32[3, 10]");
  EXPECT_EQ(type_text(either(false, ones({2, 2}))), "float32[1, 4]");
  EXPECT_HOLDS(either(true, ones({2, 2})), {1, 1, 1, 1});
  EXPECT_EQ(either.compile_count(), 2);
}

TEST(OnnxModel, AnInputGivesAShapeOnlyOutsideJit) {
  const onnx::Model net =
      loaded(model(input("x") + input("to", int64) + node("Reshape", "x to", "y") + outputs("y")));
  EXPECT_EQ(type_text(net(ones({6}), asarray({2, 3}))), "float32[2, 3]");
  EXPECT_EQ(type_text(net(ones({6}), asarray({3, 2}))), "float32[3, 2]");
  const auto traced = jit([&](const Tensor& to) { return net(ones({6}), to); });
  EXPECT_ERROR(traced(asarray({2, 3})), "Reshape 'y'", "call the model outside jit");
}

TEST(OnnxModel, RandomNumbersComeFromTheCallersRng) {
  const onnx::Model net = loaded(
      model(node("RandomUniform", "", "y", {{"shape", Ints{1000}}, {"high", 4.0}}) + outputs("y")));
  EXPECT_ERROR(net(), "it draws random numbers");
  const auto draw = jit([&](Rng& rng) { return net.run({}, rng)[0]; });
  Rng rng(0);
  const Tensor first = draw(rng);
  EXPECT_NEAR(mean(first).item<double>(), 2, 0.15);
  EXPECT_FALSE(any(first == draw(rng)).item<bool>());
}

}  // namespace
}  // namespace jiffy::test::proto
