#include <tuple>
#include <utility>
#include <vector>

#include "compile/cache.hpp"
#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Scan);

std::pair<Tensor, Tensor> running_total(const Tensor& total, const Tensor& x) {
  return {total + x, total + x};
}

TEST_P(Scan, ReturnsTheLastCarryAndEveryY) {
  const auto [last, totals] = scan(running_total, zeros({2}), reshape(arange(6, float32), {3, 2}));
  EXPECT_HOLDS(last, {6, 9});
  EXPECT_EQ(type_text(totals), "float32[3, 2]");
  EXPECT_HOLDS(totals, {0, 1, 2, 4, 6, 9});
}

TEST_P(Scan, ReversedKeepsOutputsAtTheirInputsPositions) {
  EXPECT_HOLDS(scan(running_total, 0, asarray({1, 2, 3}), {.reverse = true}).second, {6, 5, 3});
}

TEST_P(Scan, TracesItsBodyOnceForAnyLength) {
  int traces = 0;
  const auto step = [&](const std::pair<Tensor, Tensor>& pair, std::tuple<> none) {
    ++traces;
    return std::pair(std::pair(pair.second, pair.first + pair.second), none);
  };
  const std::pair start(zeros({}, int64), ones({}, int64));
  const Tensor fibonacci = scan(step, start, std::tuple<>(), {.length = 90}).first.first;
  EXPECT_EQ(fibonacci.item<std::int64_t>(), 2'880'067'194'370'816'120);
  EXPECT_EQ(traces, 1);
}

TEST_P(Scan, OfNoStepsReturnsTheFirstCarry) {
  const auto [last, totals] = scan(running_total, asarray<float>({1, 2}), zeros({0, 2}));
  EXPECT_HOLDS(last, {1, 2});
  EXPECT_EQ(type_text(totals), "float32[0, 2]");
}

TEST_P(Scan, GivesANumberInTheCarryTheStepsDtype) {
  EXPECT_EQ(scan(running_total, 0, ones({2}, int8)).first.dtype(), int8);
  EXPECT_HOLDS(scan(running_total, 0.1, zeros({2}, float64)).first, {0.1});
  EXPECT_ERROR(scan(running_total, 300, ones({2}, int8)), "300", "int8");
}

TEST_P(Scan, HasResultsThatCanBeUsedAfterOneWasRead) {
  const auto [last, totals] = scan(running_total, 0, asarray({1, 2, 3}));
  EXPECT_HOLDS(last * 2, {12});
  EXPECT_HOLDS(totals + 1, {2, 4, 7});
  EXPECT_HOLDS(totals - last, {-5, -3, 0});
}

TEST_P(Scan, CompilesNothingNewForAChangedNumberInItsBody) {
  const compile::ProgramCache& cache = compile::ProgramCache::of_this_thread();
  const auto power = [](double base) {
    const auto step = [&](const Tensor& h, std::tuple<> none) { return std::pair(h * base, none); };
    return scan(step, ones({}), std::tuple<>(), {.length = 3}).first;
  };
  EXPECT_HOLDS(power(2), {8});
  const std::size_t compiled = cache.compile_count();
  EXPECT_HOLDS(power(3), {27});
  EXPECT_EQ(cache.compile_count(), compiled);
}

TEST_P(Scan, NestsAndUsesEnclosingTracedValues) {
  const auto function = jit([](const Tensor& rows, const Tensor& weight) {
    const auto outer = [&](const Tensor& total, const Tensor& row) {
      const auto inner = [&](const Tensor& h, const Tensor& x) {
        return std::pair(h + weight * x, total);
      };
      return scan(inner, total, row);
    };
    return scan(outer, zeros({}), rows);
  });
  const auto [last, starts] = function(asarray<float>({1, 2, 3, 4}, {2, 2}), 10);
  EXPECT_HOLDS(last, {100});
  EXPECT_HOLDS(starts, {0, 0, 30, 30});
}

TEST_P(Scan, SumsAHalfInvariantsGradientInFloat32) {
  const auto embedded = [](const Tensor& table) {
    const auto step = [&](std::tuple<> none, const Tensor& token) {
      return std::pair(none, table(token));
    };
    return sum(scan(step, std::tuple(), zeros({1000}, int32)).second);
  };
  const Tensor gradient = grad(embedded)(ones({2}, bfloat16));
  EXPECT_EQ(gradient.dtype(), bfloat16);
  EXPECT_HOLDS(gradient, {1000, 0});
}

TEST_P(Scan, AGradientSummedOverManyStepsDoesNotDrift) {
  const auto drifted = [](const Tensor& rate) {
    return fori_loop(
        0, 50'000,
        [&](const Tensor& /*i*/, const Tensor& x) { return x + rate * sign(x + 1) * 0.1; },
        zeros({}));
  };
  EXPECT_HOLDS(grad(drifted)(ones({})), {5000}, 1e-6);
}

TEST_P(Scan, CarriesAnRng) {
  const auto step = [](Rng rng, std::tuple<>) {
    Tensor draw = rng.uniform({2});
    return std::pair(rng, draw);
  };
  EXPECT_HOLDS(scan(step, Rng(1), std::tuple<>(), {.length = 3}).second,
               Rng(1).uniform({6}).to_vector<double>());
}

TEST_P(Scan, ReportsAnIndexOutOfRangeInALaterStep) {
  const Tensor table = asarray<float>({1, 2});
  const auto step = [&](const Tensor& h, const Tensor& at) { return std::pair(h + table(at), h); };
  EXPECT_ERROR(eval(scan(step, 0, arange(3))), "index 2", "extent 2");
}

TEST_P(Scan, RefusesToChangeWhatItCaptured) {
  Tensor count = zeros({});
  const auto step = [&](const Tensor& h, const Tensor& x) { return std::pair(h, count += x); };
  EXPECT_ERROR(scan(step, 0, ones({2})), "captured", "carry");
}

TEST_P(Scan, RejectsBadLengthsAndChangingCarries) {
  const auto idle = [](const Tensor& h, std::tuple<> none) { return std::pair(h, none); };
  EXPECT_ERROR(scan(idle, 0, std::tuple<>()), "scan", ".length");
  EXPECT_ERROR(scan(idle, 0, std::tuple<>(), {.length = -1}), "scan", "-1");
  EXPECT_ERROR(scan(running_total, 0, ones({})), "scan", "scalar");
  EXPECT_ERROR(scan(running_total, 0, ones({3}), {.length = 4}), "scan", "[3]", "4");
  EXPECT_ERROR(scan(running_total, zeros({}), ones({3, 2})), "carry", "float32[]", "float32[2]");
  EXPECT_ERROR(scan(running_total, zeros({}), ones({3}, float64)), "carry", "float64[]");
}

}  // namespace
}  // namespace jiffy::test
