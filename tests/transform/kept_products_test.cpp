#include <cstddef>
#include <functional>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "optimize/optimize.hpp"
#include "support/backends.hpp"
#include "support/computation.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(KeptProducts);

Tensor recurrent_step(const Tensor& weights, const Tensor& h) {
  return h + sin(matmul(weights, h)) / 16;
}

/// It is a scan, unless `steps` is traced.
Tensor recurrent_total(const Tensor& weights, const Tensor& steps) {
  const auto step = [&](const Tensor&, const Tensor& h) { return recurrent_step(weights, h); };
  return sum(square(fori_loop(0, steps, step, weights(0))));
}

TEST_P(KeptProducts, GiveTheDerivativesOfTheUnrolledLoop) {
  const Tensor weights = astype(Rng(0).normal({64, 64}), float64) / 8;
  using Total = std::function<Tensor(const Tensor&)>;
  const auto two_orders = [](const Total& f, const Tensor& w) {
    const auto size_of_slope = [&](const Tensor& v) { return sum(square(grad(f)(v))); };
    return stack(
        {size_of_slope(w), sum(grad(size_of_slope)(w) * w), jvp(size_of_slope, w, w).second});
  };
  const auto looped = [&](const Tensor& w, const Tensor& steps) {
    return two_orders([&](const Tensor& v) { return recurrent_total(v, steps); }, w);
  };
  const auto compiled = jit(looped);
  // The second is longer than a window.
  for (const int steps : {3, 260}) {
    const Total unrolled = [&](const Tensor& w) {
      Tensor h = w(0);
      for (int done = 0; done < steps; ++done) h = recurrent_step(w, h);
      return sum(square(h));
    };
    if (steps > 3 && GetParam() != "native") break;
    const auto expected = two_orders(unrolled, weights).to_vector<double>();
    EXPECT_HOLDS(looped(weights, steps), expected, 1e-8);
    EXPECT_HOLDS(compiled(weights, steps), expected, 1e-8);
  }
}

std::size_t long_products_in(const graph::Graph& graph) {
  std::size_t count = 0;
  for (graph::NodeId id = 0; id < graph.size(); ++id) {
    if (graph.op(id) == graph::Op::scan) count += long_products_in(graph.body(id));
    if (graph.op(id) == graph::Op::contract) ++count;
  }
  return count;
}

TEST(KeptProduct, IsNotInTheBackwardStepUnlessItIsCheckpointed) {
  const auto products = [](const std::function<Tensor(const Tensor&, const Tensor&)>& f) {
    const auto slope = [&](const std::vector<Tensor>& x) {
      return std::vector{grad(f)(x[0], x[1])};
    };
    return long_products_in(optimize::optimize(computation_of(slope, {{64, 64}, {}}).graph));
  };
  // One forward, and one for the carry's cotangent. The weights' has no sum.
  EXPECT_EQ(products([](const Tensor& w, const Tensor&) { return recurrent_total(w, 9); }), 2U);
  // A window is run again.
  EXPECT_EQ(products([](const Tensor& w, const Tensor& steps) {
              return recurrent_total(w, astype(steps, int64));
            }),
            3U);
  EXPECT_EQ(products([](const Tensor& w, const Tensor&) {
              const auto step = [&](const Tensor&, const Tensor& h) {
                return recurrent_step(w, h);
              };
              return sum(fori_loop(0, 9, checkpoint(step), w(0)));
            }),
            3U);
}

}  // namespace
}  // namespace jiffy::test
