// A long trace sets its nodes aside in batches, which nothing may show.

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"
#include "support/printed.hpp"
#include "tensor/trace.hpp"

namespace jiffy::test {
namespace {

using detail::kBatchOfNodes;

BACKEND_SUITE(TraceInBatches);

/// Brings the end of a batch so many nodes nearer.
void waste_nodes(const Tensor& x, std::size_t count) {
  for (std::size_t done = 0; done < count; ++done) static_cast<void>(stop_gradient(x));
}

TEST_P(TraceInBatches, GivesOneProgramWhereverABatchEnds) {
  const Tensor weights = asarray<float>({10, 20, 30});
  const auto function = [&](std::size_t wasted, const Tensor& x) {
    waste_nodes(x, wasted);
    const Tensor scaled = x * weights;
    const Tensor flipped = flip(scaled);
    const auto step = [&](const Tensor& total, const Tensor& item) {
      return std::pair(total + item * flipped(0), total);
    };
    const auto [total, before] = scan(step, zeros({}), x);
    debug_print("{}", total);
    const Tensor slope = grad([&](const Tensor& at) { return sum(at * at * scaled); })(x);
    debug_print("{}", slope);
    const auto keep = [&] { return before; };
    return cond(total > 0, keep, [&] { return -before; }) + slope + x * weights + flipped;
  };
  const Tensor x = asarray<float>({1, 2, 3});
  const CompileReport whole = jit(function).lower(std::size_t{0}, x).report();
  for (std::size_t left = 1; left <= whole.nodes; ++left) {
    SCOPED_TRACE(left);
    const CompileRecorder recorder;
    Tensor result;
    EXPECT_EQ(printed_by([&] { result = jit(function)(kBatchOfNodes - left, x); }),
              "540.0\n[ 20. 160. 540.]\n");
    EXPECT_HOLDS(result, {0 + 20 + 10 + 90, 90 + 160 + 40 + 40, 270 + 540 + 90 + 10});
    EXPECT_EQ(recorder.reports().front().nodes, whole.nodes);
  }
}

TEST_P(TraceInBatches, RunsNothingThatCameToNothing) {
  const Tensor table = asarray<float>({1, 2});
  const Tensor beyond = asarray<int>({5});
  const auto function = jit([&](const Tensor& index) {
    const Tensor failing = take(table, index);
    const Tensor failing_capture = index + take(table, beyond + 1);
    waste_nodes(index, kBatchOfNodes);
    return index * 2;
  });
  EXPECT_HOLDS(function(beyond), {10});
}

TEST_P(TraceInBatches, HoldsEachCaptureAndEachConstantOnce) {
  const Tensor offset = asarray<int>({1, 2});
  const auto function = jit([&](int steps, Tensor x) {
    Tensor count = zeros({}, int32);
    for (int step = 0; step < steps; ++step) {
      count += 1;
      x = x + offset + count;
      waste_nodes(x, kBatchOfNodes / 2);
    }
    return x;
  });
  const Tensor start = zeros({2}, int32);
  EXPECT_HOLDS(function(20, start), {20 + 210, 40 + 210});
  // Two parameters and two literals; and in a step, three sums and a broadcast.
  EXPECT_EQ(function.lower(20, start).report().nodes, 4 + 20 * 4);
}

TEST_P(TraceInBatches, LeavesALoopItsDerivative) {
  const auto function = [](const Tensor& x) {
    const auto step = [&](const Tensor& /*turn*/, const Tensor& power) {
      const Tensor next = power * x;
      waste_nodes(power, kBatchOfNodes);
      return next + 1;
    };
    return fori_loop(0, 2, step, x);
  };
  // It is x^3 + x + 1.
  EXPECT_HOLDS(jit(function)(full({}, 2.0)), {11});
  EXPECT_HOLDS(jit(grad(function))(full({}, 2.0)), {13});
  EXPECT_HOLDS(grad([&](const Tensor& x) { return sum(vmap(function)(x)); })(arange(3.0)),
               {1, 4, 13});
}

TEST_P(TraceInBatches, ReportsAValueThatEscaped) {
  std::vector<Tensor> escaped;
  jit([&](const Tensor& x) {
    escaped.push_back(x * 2);
    waste_nodes(x, kBatchOfNodes);
  })(ones({2}));
  EXPECT_ERROR(escaped[0] + 1, "outside", "return it");
  EXPECT_ERROR(escaped[0].to_vector<float>(), "outside");
}

}  // namespace
}  // namespace jiffy::test
