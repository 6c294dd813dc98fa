// `print_tree` and `check_nan`.

#include <gmock/gmock.h>

#include <cstdint>
#include <sstream>
#include <string>
#include <utility>

#include "jiffy/jiffy.hpp"
#include "support/expect.hpp"

namespace jiffy {
namespace {

using testing::ContainsRegex;

std::string tree_of(const Tensor& x, PrintTreeOptions options = {}) {
  options.compile.backend = "native";
  std::ostringstream out;
  print_tree(out, x, options);
  return out.str();
}

TEST(PrintTree, ShowsLabelsValuesGradientsAndPlaces) {
  // At x = 5, f = 3x^2 - 4x = 55, and its slope is 6x - 4 = 26.
  const Tensor x = label(asarray<float>({5}, {}), "x");
  const Tensor f = label(3 * (x * x) - 4 * x, "f");
  EXPECT_EQ(tree_of(f),
            "node                 type       value  gradient  place\n"
            "subtract 'f'         float32[]  55     1         stored by #0\n"
            "|- multiply          float32[]  75     1         inlined in #0\n"
            "|  |- constant       float32[]  3                in the code\n"
            "|  `- multiply       float32[]  25     3         inlined in #0\n"
            "|     |- tensor 'x'  float32[]  5      26        stored, as an argument\n"
            "|     `- tensor 'x'  float32[]  5      26        stored, as an argument\n"
            "`- multiply          float32[]  20     -1        inlined in #0\n"
            "   |- constant       float32[]  4                in the code\n"
            "   `- tensor 'x'     float32[]  5      26        stored, as an argument\n");
  EXPECT_EQ(tree_of(f, {.depth = 1, .gradients = false, .compile = {.inline_cutoff = 0}}),
            "node             type       value  place\n"
            "subtract 'f'     float32[]  55     stored by #0\n"
            "|- multiply ...  float32[]  75     stored by #0\n"
            "`- multiply ...  float32[]  20     stored by #0\n");
  EXPECT_HOLDS(f, {55});
  EXPECT_THAT(tree_of(f), ContainsRegex("\ntensor 'f' +float32\\[\\] +55 +1 "));
}

TEST(PrintTree, ShowsASharedNodesOperandsOnceAndTheStartOfAnArray) {
  const Tensor shared = asarray<int>({1, 2, 3, 4}) + 1;
  const std::string tree = tree_of(shared * shared);
  EXPECT_THAT(tree, ContainsRegex("multiply +int32\\[4\\] +\\[4 9 16 ...\\]"));
  EXPECT_THAT(tree, ContainsRegex("`- add +int32\\[4\\] +as above\n$"));
}

TEST(PrintTree, DifferentiatesThroughALoop) {
  const Tensor x = label(asarray<float>({2}, {}), "x");
  const Tensor cube =
      fori_loop(0, 2, [&](const Tensor& /*i*/, const Tensor& y) { return y * x; }, x);
  EXPECT_THAT(tree_of(cube), ContainsRegex("'x' +float32\\[\\] +2 +12 "));
}

TEST(PrintTree, DifferentiatesThroughAWhileLoop) {
  const Tensor x = label(asarray<float>({2}, {}), "x");
  const Tensor power =
      while_loop([](const Tensor& y) { return y < 10; }, [](const Tensor& y) { return y * y; }, x);
  EXPECT_THAT(tree_of(power), ContainsRegex("'x' +float32\\[\\] +2 +32 "));
}

TEST(PrintTree, ShowsWhatHasNoGradientOrIsNoDouble) {
  EXPECT_THAT(tree_of(asarray<std::int64_t>({(std::int64_t{1} << 53) + 1})),
              ContainsRegex("\\[9007199254740993\\]"));
  const ScopedOptions scope({.check_nan = true});
  EXPECT_THAT(tree_of(sqrt(asarray<float>({-1}))), ContainsRegex("sqrt .*nan"));
}

TEST(PrintTree, WorksInsideAGradientButNotATrace) {
  const auto f = [](const Tensor& x) {
    Tensor y = x * x;
    EXPECT_THAT(tree_of(y), ContainsRegex("multiply +float32\\[\\] +9 "));
    return y;
  };
  EXPECT_HOLDS(grad(f)(asarray<float>({3}, {})), {6});
  EXPECT_ERROR(jit(f)(asarray<float>({3}, {})), "print_tree", "outside jit");
  EXPECT_ERROR(tree_of(1.0, {.depth = -1}), "depth");
}

TEST(CheckNan, NamesTheOperationThatMadeItAndLeavesStateAlone) {
  const auto step = jit([](Tensor& w) { w = exp(log(label(w - 2, "shifted")) * 2) + mean(w); },
                        {.check_nan = true});
  Tensor w = asarray<float>({3, 4, 1, 5}, {2, 2});
  EXPECT_ERROR(step(w), "log(-1) made a NaN, at [1, 0] of a float32[2, 2], after 'shifted'");
  EXPECT_HOLDS(w, {3, 4, 1, 5});
}

TEST(CheckNan, FollowsItThroughSumsLoopsAndTheBackwardPass) {
  const ScopedOptions scope({.check_nan = true});
  const Tensor infinities = asarray<double>({test::kInf, -test::kInf});
  EXPECT_ERROR(eval(sum(infinities) + 1), "sum(float64[2]) made a NaN");
  const auto descend = [](const Tensor& y, const Tensor& step) {
    return std::pair(y - step, sqrt(y));
  };
  EXPECT_ERROR(eval(sum(scan(descend, ones({}), ones({4})).second)), "sqrt(-1)");
  const auto masked = [](const Tensor& x) { return sum(where(x > 0, sqrt(x), 0)); };
  EXPECT_ERROR(eval(grad(masked)(asarray<float>({4, 0}))), "in the backward pass");
}

TEST(CheckNan, IgnoresThoseThatAreDiscardedOrWereGiven) {
  const ScopedOptions scope({.check_nan = true});
  const Tensor x = asarray<double>({4, -1});
  const Tensor given = asarray<double>({test::kNan, 1});
  EXPECT_HOLDS(where(x < 0, 0, sqrt(x)) + given, {test::kNan, 1});
  EXPECT_ERROR(eval(sqrt(x + given - 1)), "sqrt(-1)");
}

}  // namespace
}  // namespace jiffy
