#include "optimize/merge_loops.hpp"

#include <gtest/gtest.h>

#include <utility>
#include <vector>

#include "optimize/optimize.hpp"
#include "support/computation.hpp"

namespace jiffy::test {
namespace {

int outer_loops_of(const TensorFunction& function) {
  const graph::Graph graph = optimize::optimize(computation_of(function, {{}, {}}).graph);
  int count = 0;
  for (graph::NodeId id = 0; id < graph.size(); ++id)
    count += graph.op(id) == graph::Op::scan ? 1 : 0;
  return count;
}

Tensor grown(const Tensor& x, const Tensor& factor) {
  return while_loop([](const Tensor& y) { return y < 100; },
                    [&](const Tensor& y) { return y * factor; }, x);
}

/// The same, and its number of steps.
std::vector<Tensor> grown_and_counted(const Tensor& x, const Tensor& factor) {
  using Counted = std::pair<Tensor, Tensor>;
  const auto step = [&](const Counted& now) { return Counted(now.first * factor, now.second + 1); };
  return tree::leaves(
      while_loop([](const Counted& now) { return now.first < 100; }, step, Counted(x, zeros({}))));
}

TEST(MergeLoops, AValueAndItsGradientShareOneForwardLoop) {
  EXPECT_EQ(outer_loops_of([](const std::vector<Tensor>& x) {
              return tree::leaves(value_and_grad(grown)(x[0], x[1]));
            }),
            2);
}

TEST(MergeLoops, ALoopStaysUnlessItsCarriesAndInvariantsAreTheSame) {
  const auto loops_with = [](std::size_t start, std::size_t factor) {
    return outer_loops_of([=](const std::vector<Tensor>& x) {
      const Tensor first = grown(x[0], x[1]);
      return tree::leaves(std::pair(first, grown_and_counted(x[start], x[factor])));
    });
  };
  EXPECT_EQ(loops_with(0, 1), 1);
  EXPECT_EQ(loops_with(0, 0), 2);
  EXPECT_EQ(loops_with(1, 1), 2);
}

}  // namespace
}  // namespace jiffy::test
