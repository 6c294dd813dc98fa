#include "optimize/optimize.hpp"

#include <gtest/gtest.h>

#include "graph/print.hpp"
#include "support/computation.hpp"

namespace jiffy::test {
namespace {

using Tensors = std::vector<Tensor>;

graph::Graph optimized(const TensorFunction& function, const std::vector<Shape>& shapes) {
  return optimize::optimize(computation_of(function, shapes).graph);
}

TEST(Optimize, FoldsConstantsAndSharesRepeatedWork) {
  const auto f = [](const Tensors& x) {
    const Tensor three = full({3}, 2.0) + 1;
    const Tensor product = exp(x[0]) * three;
    return Tensors{product + exp(stop_gradient(x[0]))};
  };
  EXPECT_EQ(to_text(optimized(f, {{3}})),
            "%0 = parameter [0] : float32[3]\n"
            "%1 = constant 3 : float32[3]\n"
            "%2 = exp %0 : float32[3]\n"
            "%3 = multiply %2 %1 : float32[3]\n"
            "%4 = add %3 %2 : float32[3]\n"
            "return %4\n");
}

TEST(Optimize, KeepsArithmeticThatNaNOrSignedZeroWouldNotice) {
  const auto f = [](const Tensors& x) {
    return Tensors{x[0] * 0, subtract(x[0], x[0]), x[0] + 0, log(exp(x[0]))};
  };
  const graph::Graph graph = optimized(f, {{3}});
  for (const graph::NodeId output : graph.outputs) EXPECT_EQ(graph.op(output), graph::Op::map);
}

TEST(Optimize, MultipliesInPlaceOfDividingOnlyWhereThatIsExact) {
  const auto f = [](const Tensors& x) {
    return Tensors{x[0] / -8, x[0] / 3, x[0] / 0x1p127, x[0] / 0};
  };
  const graph::Graph graph = optimized(f, {{3}});
  EXPECT_EQ(graph.fn(graph.outputs[0]), graph::Fn::multiply);
  EXPECT_EQ(graph.attribute(graph.input(graph.outputs[0], 1)), to_bits(-0.125F));
  for (const graph::NodeId output : std::span(graph.outputs).subspan(1))
    EXPECT_EQ(graph.fn(output), graph::Fn::divide);
}

TEST(Optimize, ViewsThatUndoEachOtherVanish) {
  const auto f = [](const Tensors& x) {
    return Tensors{flip(transpose(flip(transpose(x[0]), 0)), 1)};
  };
  EXPECT_EQ(to_text(optimized(f, {{2, 3}})), "%0 = parameter [0] : float32[2, 3]\nreturn %0\n");
}

TEST(Optimize, AnOuterProductBecomesElementwise) {
  const auto f = [](const Tensors& x) { return Tensors{matmul(x[0], x[1])}; };
  const graph::Graph graph = optimized(f, {{4, 1}, {1, 5}});
  for (graph::NodeId id = 0; id < graph.size(); ++id) EXPECT_NE(graph.op(id), graph::Op::contract);
}

TEST(Optimize, DropsALoopsUnusedOutputAndTheInputThatOnlyItRead) {
  const auto f = [](const Tensors& x) {
    const auto step = [](const Tensor& carry, const Tensors& slices) {
      return std::pair(carry + slices[0], sin(slices[1]));
    };
    return Tensors{scan(step, zeros({}), x).first};
  };
  const graph::Graph graph = optimized(f, {{5}, {5}});
  EXPECT_EQ(graph.parameters().size(), 2U);
  EXPECT_EQ(to_text(graph.body(graph.input(graph.outputs[0], 0))),
            "%0 = parameter [0] : float32[]\n"
            "%1 = parameter [1] : float32[]\n"
            "%2 = add %0 %1 : float32[]\n"
            "return %2\n");
}

TEST(Optimize, KeepsOnlyTheCarriesThatFeedAResult) {
  const auto f = [](const Tensors& x) {
    const auto step = [](const Tensor& /*i*/, const Tensors& h) {
      return Tensors{sin(h[0]), h[1] + h[2], h[2] * h[2]};
    };
    return Tensors{fori_loop(0, 5, step, x)[1]};
  };
  const graph::Graph graph = optimized(f, {{}, {}, {}});
  EXPECT_EQ(to_text(graph.body(graph.input(graph.outputs[0], 0))),
            "%0 = parameter [0] : float32[]\n"
            "%1 = parameter [1] : float32[]\n"
            "%2 = add %0 %1 : float32[]\n"
            "%3 = multiply %1 %1 : float32[]\n"
            "return %2 %3\n");
}

TEST(Optimize, CostlyWorkOnConstantsStaysOutsideALoop) {
  detail::Trace trace(detail::Trace::Kind::jit);
  const auto step = [](const Tensor& /*i*/, const Tensor& h) { return h + exp(arange(3.0)); };
  const Tensor last = fori_loop(0, 5, step, trace.input({3}, float32));
  EXPECT_EQ(to_text(trace.finish({&last, 1}).graph).find("exp"), std::string::npos);
}

TEST(Optimize, WorkThatDoesNotVaryStaysOutsideALoop) {
  const auto f = [](const Tensors& x) {
    const auto step = [&](const Tensor& carry, const Tensor& slice) {
      return std::pair(carry * exp(x[0]) + slice, std::tuple<>{});
    };
    return Tensors{scan(step, zeros({}), x[1]).first};
  };
  const graph::Graph graph = optimized(f, {{}, {5}});
  EXPECT_NE(to_text(graph).find("exp"), std::string::npos);
  EXPECT_EQ(to_text(graph.body(graph.input(graph.outputs[0], 0))).find("exp"), std::string::npos);
}

}  // namespace
}  // namespace jiffy::test
