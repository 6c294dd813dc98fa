#include <gmock/gmock.h>

#include "jiffy/jiffy.hpp"
#include "onnx/writer.hpp"
#include "support/expect.hpp"

namespace jiffy::test::proto {
namespace {

Fields turn_inputs() { return input("i", int64) + input("on", bool_) + input("v"); }

TEST(OnnxIf, TakesOneBranchAndItsGradient) {
  const onnx::Model net = loaded(
      model(input("x") + initializer("zero", zeros({})) + node("Greater", "x zero", "rises") +
            node("If", "rises", "y",
                 {body("then_branch", node("Sqrt", "x", "a") + outputs("a")),
                  body("else_branch", node("Neg", "x", "b") + outputs("b"))}) +
            outputs("y")));
  EXPECT_HOLDS(vmap(net)(asarray({4.0F, -3.0F})), {2, 3});
  EXPECT_HOLDS(jit(grad(net))(4.0), {0.25});
  EXPECT_HOLDS(jit(grad(net))(-3.0), {-1});
}

TEST(OnnxIf, BranchesMayDifferInShapeOutsideJit) {
  const onnx::Model net =
      loaded(model(input("flag", bool_) +
                   node("If", "flag", "y",
                        {body("then_branch", initializer("w", ones({2})) + outputs("w")),
                         body("else_branch", initializer("w", zeros({3})) + outputs("w"))}) +
                   outputs("y")));
  EXPECT_HOLDS(net(true), {1, 1});
  EXPECT_HOLDS(net(false), {0, 0, 0});
  EXPECT_THAT(net.weights, testing::ElementsAre(testing::Key("w"), testing::Key("w#2")));
}

TEST(OnnxLoop, ACountedOneIsCompiledAsALoop) {
  const auto powers = [](std::int64_t count) {
    const Fields turn = turn_inputs() + node("Mul", "v x", "next") + outputs("on next next");
    return loaded(model(input("x") + initializer("count", full({}, count)) +
                        node("Loop", "count - x", "y all", {body("body", turn)}) +
                        outputs("y all")));
  };
  const auto [last, all] = powers(3).call<2>(2.0);
  EXPECT_HOLDS(last, {16});
  EXPECT_HOLDS(all, {4, 8, 16});
  EXPECT_HOLDS(grad([&](const Tensor& x) { return powers(3).call<2>(x)[0]; })(2.0), {32});
  EXPECT_EQ(type_text(powers(0).call<2>(ones({5}))[1]), "float32[0, 5]");
  // Unrolled, this would be more than a trace may hold.
  EXPECT_HOLDS(jit([&](const Tensor& x) { return powers(5'000'000).call<2>(x)[0]; })(1.0), {1});
}

TEST(OnnxLoop, ItsBodyMayEndIt) {
  const auto doubling = [](const std::string& stacked, const std::string& results) {
    const Fields turn = turn_inputs() + node("Add", "v v", "next") +
                        node("Less", "next most", "more") + outputs("more next" + stacked);
    return loaded(model(input("x") + initializer("most", full({}, 20.0)) +
                        initializer("yes", true) +
                        node("Loop", "- yes x", results, {body("body", turn)}) + outputs(results)));
  };
  EXPECT_HOLDS(vmap(doubling("", "y"))(asarray({3.0F, 11.0F})), {24, 22});
  EXPECT_HOLDS(jit(grad(doubling("", "y")))(3.0), {8});
  const onnx::Model listing = doubling(" next", "y all");
  EXPECT_HOLDS(listing.call<2>(3.0)[1], {6, 12, 24});
  EXPECT_ERROR(jit([&](const Tensor& x) { return listing.call<2>(x); })(3.0),
               "how many turns it takes");
}

TEST(OnnxLoop, OneThatGrowsASequenceIsUnrolled) {
  const Fields turn = turn_inputs() + node("Gather", "x i", "row") +
                      node("SequenceInsert", "v row zero", "next") + outputs("on next");
  const onnx::Model reversing = loaded(model(
      input("x") + initializer("zero", full({}, 0)) + node("Size", "x", "count") +
      node("SequenceEmpty", "", "none") +
      node("Loop", "count - none", "rows", {body("body", turn)}) +
      node("ConcatFromSequence", "rows", "y", {{"axis", 0}, {"new_axis", 1}}) + outputs("y")));
  EXPECT_HOLDS(jit(reversing)(arange(3.0)), {2, 1, 0});
}

TEST(OnnxScan, FollowsItsAxesAndDirections) {
  const Fields turn =
      input("total") + input("term") + node("Add", "total term", "next") + outputs("next next");
  const onnx::Model net = loaded(model(input("x") + initializer("none", zeros({2})) +
                                       node("Scan", "none x", "y all",
                                            {body("body", turn),
                                             {"num_scan_inputs", 1},
                                             {"scan_input_axes", Ints{1}},
                                             {"scan_input_directions", Ints{1}},
                                             {"scan_output_axes", Ints{-1}}}) +
                                       outputs("all")));
  EXPECT_HOLDS(net(reshape(arange(6.0), {2, 3})), {2, 3, 3, 5, 9, 12});
  EXPECT_TRUE(net.weights.empty());
}

}  // namespace
}  // namespace jiffy::test::proto
