// What goes wrong only when a compiled step is called again and again.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "compile/cache.hpp"
#include "pitfalls/each_way.hpp"

namespace jiffy::test {
namespace {

PITFALL_SUITE(Training);

std::size_t lazy_compiles() { return compile::ProgramCache::of_this_thread().compile_count(); }

TEST_P(Training, TakesEachNewRateWithoutCompilingAgain) {
  int traces = 0;
  const auto step = staged([&](Tensor& w, optim::SGD& sgd) {
    ++traces;
    sgd.update(w, grad(square)(w));
    return w;
  });
  Tensor w = asarray<float>({1}, {});
  optim::SGD sgd(w);
  sgd.rate = 0.25;
  EXPECT_HOLDS(step(w, sgd), {0.5});
  const std::size_t compiled = lazy_compiles();
  for (const auto& [rate, expected] : {std::pair(0.125, 0.375), {0.0, 0.375}, {0.5, 0.0}}) {
    sgd.rate = rate;
    EXPECT_HOLDS(step(w, sgd), {expected});
  }
  EXPECT_EQ(lazy_compiles(), compiled);
  EXPECT_EQ(traces, way() == Way::jitted ? 1 : 4);
}

TEST_P(Training, BakesInNoNumberThatWouldHaveSimplifiedAway) {
  const auto combined = staged([](const Tensor& x, const Tensor& n) { return x * n + pow(x, n); });
  for (const auto& [n, expected] : {std::pair(1.0, 8.0), {0.0, 1.0}, {2.0, 24.0}, {0.5, 4.0}}) {
    EXPECT_HOLDS(combined(stored({4}), n), {expected}, 1e-6);
  }
}

TEST_P(Training, DrawsNewRandomNumbersOnEachCallAndTheSameForASeed) {
  const auto uniform = [](Rng& rng) { return rng.uniform({}); };
  for (const auto& draw : std::vector<std::function<Tensor(Rng&)>>{
           uniform,
           [](Rng& rng) { return rng.normal({}); },
           [](Rng& rng) { return rng.truncated_normal({}); },
           [](Rng& rng) { return rng.integers({}, 0, 1 << 30); },
           [](Rng& rng) { return sum(rng.bernoulli({30}) * (1 << arange(30))); },
           [](Rng& rng) { return sum(rng.permutation(10) * pow(10, arange(10))); },
       }) {
    const auto difference = staged([&](Rng& rng) {
      const Tensor first = draw(rng);
      return first - draw(rng);
    });
    const auto four_calls = [&](std::uint64_t seed) {
      Rng rng(seed);
      std::vector<double> values(4);
      for (double& value : values) value = difference(rng).item<double>();
      return values;
    };
    const std::vector<double> values = four_calls(7);
    EXPECT_EQ(std::set({0.0, values[0], values[1], values[2], values[3]}).size(), 5U);
    EXPECT_EQ(four_calls(7), values);
    EXPECT_NE(four_calls(8), values);
  }
}

TEST_P(Training, DrawsInALoopWhatItWouldDrawStepByStep) {
  const auto looped = staged([](Rng& rng) {
    const auto step = [](Rng carry, std::tuple<> /*none*/) {
      const Tensor value = carry.uniform({});
      return std::pair(carry, value);
    };
    const auto [last, values] = scan(step, rng, std::tuple<>(), {.length = 2});
    rng = last;
    return values;
  });
  Rng rng(7);
  Rng twin(7);
  for (int call = 0; call < 2; ++call) {
    EXPECT_HOLDS(looped(rng), {twin.uniform({}).item<double>(), twin.uniform({}).item<double>()});
  }
}

// Subnormals are slow, and 0.9 times the least of them rounds back to it, so they would stay.
TEST_P(Training, DecaysAMomentToZeroAndNotToASubnormal) {
  const auto step = staged([](Tensor& w, optim::Adam& adam, const Tensor& gradient) {
    adam.update(w, gradient);
    return w;
  });
  // Each unfused step is dozens of programs, so that way starts nearer the end.
  const auto [gradient, steps] =
      way() == Way::unfused ? std::pair(1e-35, 100) : std::pair(1.0, 2000);
  Tensor w = zeros({3});
  optim::Adam adam(w);
  step(w, adam, full({3}, gradient));
  EXPECT_HOLDS(adam.means[0], std::vector(3, 0.1 * gradient), 1e-6);
  for (int count = 0; count < steps; ++count) step(w, adam, zeros({3}));
  EXPECT_EQ(adam.means[0].to_bytes(), std::vector<std::byte>(3 * sizeof(float)));
  EXPECT_HOLDS(isfinite(w), {1, 1, 1});
}

TEST_P(Training, KeepsOnlyFloat64sSubnormalsInEveryKindOfKernel) {
  const auto underflowed = staged([](const Tensor& x) {
    return stack({x(0) * x(0), x(0) / (1 / x(0)), matmul(x, x), sum(x * x), exp(2 * log(x(0)))});
  });
  EXPECT_EQ(underflowed(stored({1e-20, 1e-20})).to_bytes(),
            std::vector<std::byte>(5 * sizeof(float)));
  EXPECT_HOLDS(underflowed(stored({1e-155, 1e-155}, float64)),
               {1e-310, 1e-310, 2e-310, 2e-310, 1e-310}, 1e-11);
}

// tests/cli holds `jiffy train` to the same.
TEST_P(Training, CountsTheLastShortBatchByItsRows) {
  const auto add_batch = staged(
      [](Tensor& total, const Tensor& batch) { return total += mean(batch) * batch.size(); });
  const Tensor losses = stored({1, 1, 1, 1, 6});
  for (const int batch : {2, 3, 4, 8}) {
    Tensor total = zeros({});
    for (int first = 0; first < 5; first += batch) {
      add_batch(total, losses(slice(first, first + batch)));
    }
    EXPECT_HOLDS(total / 5, {2}, 1e-6) << batch;
  }
}

}  // namespace
}  // namespace jiffy::test
