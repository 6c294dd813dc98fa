#include <cmath>
#include <functional>
#include <tuple>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(ControlFlow);

struct Collatz {
  Tensor value;
  Tensor steps;
  JIFFY_FIELDS(value, steps);
};

Tensor collatz_steps(const Tensor& start) {
  const auto step = [](const Collatz& now) {
    const Tensor next = cond(
        now.value % 2 == 0, [&] { return floor_divide(now.value, 2); },
        [&] { return 3 * now.value + 1; });
    return Collatz{next, now.steps + 1};
  };
  return while_loop([](const Collatz& now) { return now.value != 1; }, step, Collatz{start, 0})
      .steps;
}

Tensor newton_root(const Tensor& x) {
  return while_loop([&](const Tensor& y) { return abs(y * y - x) > 1e-13; },
                    [&](const Tensor& y) { return (y + x / y) / 2; }, 1.0);
}

TEST_P(ControlFlow, AWhileLoopRunsUntilItsConditionFails) {
  const auto compiled = jit(collatz_steps);
  EXPECT_HOLDS(compiled(27), {111});
  EXPECT_HOLDS(compiled(1), {0});
  EXPECT_EQ(compiled.compile_count(), 1U);
  EXPECT_HOLDS(collatz_steps(6), {8});
}

TEST_P(ControlFlow, EachLaneOfAWhileLoopStopsByItself) {
  EXPECT_HOLDS(vmap(collatz_steps)(arange(1, 10)), {0, 1, 7, 2, 5, 8, 16, 3, 19});
  EXPECT_HOLDS(jit(vmap(vmap(collatz_steps)))(reshape(arange(1, 5), {2, 2})), {0, 1, 7, 2});
  EXPECT_EQ(type_text(vmap(collatz_steps)(arange(0))), "int64[0]");
}

TEST_P(ControlFlow, AWhileLoopHasForwardDerivativesOfAnyOrder) {
  const Tensor four = full({}, 4, float64);
  const auto slope = [](const Tensor& x) { return jvp(newton_root, x, ones_like(x)).second; };
  EXPECT_HOLDS(slope(four), {0.25}, 1e-10);
  EXPECT_HOLDS(jvp(slope, four, 1.0).second, {-1.0 / 32}, 1e-9);
  EXPECT_HOLDS(jit(vmap(slope))(asarray<double>({4, 16, 100})), {0.25, 0.125, 0.05}, 1e-10);
  const auto of_sum = [](const Tensor& x) { return newton_root(sum(x)); };
  EXPECT_HOLDS(jacobian(of_sum)(asarray<double>({1, 3})), {0.25, 0.25}, 1e-10);
}

TEST_P(ControlFlow, AWhileLoopMayBeGivenARule) {
  const Tensor four = full({}, 4, float64);
  const auto forward = [](const Tensor& x) {
    const Tensor y = newton_root(x);
    return std::pair(y, y);
  };
  const auto root = custom_vjp(newton_root, forward,
                               [](const Tensor& y, const Tensor& t) { return t / (2 * y); });
  EXPECT_HOLDS(grad(root)(four), {0.25}, 1e-12);
  EXPECT_HOLDS(jit(grad(grad(grad(root))))(four), {3.0 / 256}, 1e-12);
  const auto beside = [](const Tensor& x) { return x * newton_root(stop_gradient(x)); };
  EXPECT_HOLDS(grad(beside)(four), {2}, 1e-12);
}

TEST_P(ControlFlow, AGradientPassesAWhileLoopThatItsArgumentDoesNotReach) {
  using Timed = std::pair<Tensor, Tensor>;
  const auto next_whole = [](const Tensor& time) {
    return while_loop([&](const Tensor& t) { return t <= time; },
                      [](const Tensor& t) { return t + 1; }, time);
  };
  const auto factorial_times = [&](const Tensor& x) {
    const auto step = [&](const Tensor&, const Timed& now) {
      const Tensor time = next_whole(now.second);
      return Timed(now.first * time, time);
    };
    const auto [product, time] = fori_loop(0, 3, checkpoint(step), Timed(x, zeros({})));
    return product * next_whole(time);
  };
  EXPECT_HOLDS(grad(factorial_times)(ones({})), {24});
  EXPECT_HOLDS(jit(grad(factorial_times))(ones({})), {24});
}

TEST_P(ControlFlow, WhatLeadsOnlyToAnUnusedResultPutsNoNaNInAGradient) {
  using Pair = std::pair<Tensor, Tensor>;
  const auto slope = [](const std::function<Tensor(Tensor, Tensor)>& f) {
    return grad([&](const Tensor& x) { return sum(f(x, sqrt(x))); })(zeros({2}));
  };
  const auto scale = [](const Tensor& x, const Tensor& root) { return Pair(2 * x, 3 * root); };
  EXPECT_HOLDS(slope([&](auto... both) { return checkpoint(scale)(both...).first; }), {2, 2});
  EXPECT_HOLDS(slope([&](auto... both) { return cond(true, scale, scale, both...).first; }),
               {2, 2});

  const auto add_first = [](const Tensor& total, const Pair& x) {
    return Pair(total + x.first, x.second);
  };
  EXPECT_HOLDS(slope([&](auto... both) { return scan(add_first, 0, Pair(both...)).first; }),
               {1, 1});

  const auto compares = [](const Tensor& x, const Tensor& root) {
    const auto step = [&](const Tensor&, const Tensor& h) { return where(h <= root, h + x, h); };
    return fori_loop(0, 2, step, x);
  };
  EXPECT_HOLDS(slope(compares), {3, 3});

  const auto logs = checkpoint([](const Tensor&, const Pair& now) {
    return Pair(2 * now.first, now.second + sqrt(now.first));
  });
  EXPECT_HOLDS(slope([&](auto... both) { return fori_loop(0, 3, logs, Pair(both...)).first; }),
               {8, 8});
}

TEST_P(ControlFlow, ACarryThatMeetsOnlyPlainNumbersLosesNoDigits) {
  const Tensor one = ones({}, float64);
  const auto tick = [](const Tensor& time) { return time + 0.1; };
  const auto step = [&](const Tensor&, const Tensor& time) { return tick(time); };
  EXPECT_HOLDS(one * fori_loop(0, 2, step, 0), {0.2});
  EXPECT_HOLDS(one * while_loop([](const Tensor& time) { return time < 0.15; }, tick, 0), {0.2});
  const auto reset = [](const Tensor&, const Tensor&) { return Tensor(16777217); };
  EXPECT_HOLDS(one * fori_loop(0, 2, reset, 0.0), {16777217});
}

TEST_P(ControlFlow, AWhileLoopWithAPlainCarryMayReadItsInvariants) {
  const Tensor x = asarray<float>({1, 2, 3});
  const auto step = [&](const Tensor& total) { return total + sum(x(x > 1)); };
  EXPECT_HOLDS(while_loop([](const Tensor& total) { return total < 7; }, step, 0.0), {10});
}

TEST_P(ControlFlow, PairsAndTuplesMayHoldPlainNumbersAndReferences) {
  const Tensor x = asarray<float>({1, 2});
  const auto [count, power] = while_loop(
      [](const auto& now) { return now.first < 3; },
      [&](const auto& now) { return std::pair(now.first + 1, now.second * x); }, std::pair(0, x));
  EXPECT_HOLDS(count, {3});
  EXPECT_HOLDS(power, {1, 16});
  const auto step = [](const Tensor& total, const auto& both) {
    return std::pair(total + std::get<0>(both) * std::get<1>(both), std::tuple());
  };
  EXPECT_HOLDS(scan(step, 0.0, std::tie(x, power)).first, {33});
  const auto chosen =
      cond(count > 3, [&] { return std::tuple(x, 1); }, [&] { return std::tuple(-x, 2); });
  EXPECT_HOLDS(std::get<1>(chosen), {2});
}

TEST_P(ControlFlow, TheFirstTestOfAConditionSeesTheCarryInItsFinalDType) {
  // As a float32, 0.1 is above the float64 0.1, so the loop never starts.
  const Tensor limit = full({}, 0.1, float64);
  const Tensor last = while_loop([&](const Tensor& x) { return x <= limit; },
                                 [](const Tensor& x) { return x + ones({}); }, 0.1);
  EXPECT_EQ(last.dtype(), float32);
  EXPECT_HOLDS(last, {0.1F});
}

TEST_P(ControlFlow, AForiLoopTakesConstantOrTracedBounds) {
  const auto total = [](const Tensor& from, const Tensor& to) {
    return fori_loop(from, to, [](const Tensor& i, const Tensor& sum) { return sum + i; }, 0);
  };
  const auto compiled = jit(total);
  for (const auto& [from, to, expected] : {std::tuple(1, 101, 5050.0), {-3, 0, -6}, {5, 2, 0}}) {
    EXPECT_HOLDS(total(from, to), {expected});
    EXPECT_HOLDS(compiled(from, to), {expected});
  }
  EXPECT_EQ(compiled.compile_count(), 1U);
  EXPECT_HOLDS(vmap(total)(zeros({3}, int32), asarray<int>({0, 3, 5})), {0, 3, 10});
}

TEST_P(ControlFlow, TheIndexOfAForiLoopCostsAFloat64NoDigits) {
  const auto step = [](const Tensor& i, const Tensor& sum) { return sum + i * 0.1; };
  EXPECT_HOLDS(fori_loop(0, 2, step, zeros({}, float64)), {0.1});
}

TEST_P(ControlFlow, ATracedNumberThatDoesNotFitItsOperandIsAnError) {
  const auto total = [](std::int64_t from, std::int64_t to, DType dtype) {
    return fori_loop(
        from, to, [](const Tensor& i, const Tensor& x) { return x ^ i; }, zeros({}, dtype));
  };
  EXPECT_HOLDS(total(126, 128, int8), {1});
  EXPECT_ERROR(eval(total(126, 129, int8)), "the number 128", "int8");
  EXPECT_ERROR(eval(total(-1, 2, uint64)), "the number -1", "uint64");
  const auto scaled = jit([](const Tensor& n) { return ones({}, uint8) * (n * 2); });
  EXPECT_HOLDS(scaled(127), {254});
  EXPECT_ERROR(scaled(128), "the number 256", "uint8");
}

/// `x * choice`, by a chain of branches.
Tensor chain(const Tensor& x, const Tensor& choice, int first) {
  if (first == 40) return x;
  return cond(
      choice == first, [&] { return x * first; }, [&] { return chain(x, choice, first + 1); });
}

TEST_P(ControlFlow, TransformsDoNotDoubleTheirWorkForEachNestedBranch) {
  const auto f = [](const Tensor& x) { return chain(x, 37, 0); };
  const Tensor x = full({}, 2.0);
  EXPECT_HOLDS(grad(f)(x), {37});
  EXPECT_HOLDS(jvp(f, x, x).second, {74});
  EXPECT_HOLDS(vmap(f)(asarray<float>({1, 2})), {37, 74});
}

TEST_P(ControlFlow, WhatDoesNotRunCannotFail) {
  const Tensor table = arange(10, 13);
  const auto guarded = [&](const Tensor& i) {
    return cond(i < 3, [&] { return table(i); }, [] { return -1; });
  };
  EXPECT_HOLDS(jit(guarded)(7), {-1});
  EXPECT_HOLDS(guarded(7), {-1});
  EXPECT_HOLDS(vmap(guarded)(asarray<int>({7, 1, 9, 2})), {-1, 11, -1, 12});
  EXPECT_HOLDS(vmap(guarded)(asarray<int>({7, 9})), {-1, -1});
  const auto repeated = [&](const Tensor& count, const Tensor& i) {
    return fori_loop(0, count, [&](const Tensor&, const Tensor& sum) { return sum + table(i); }, 0);
  };
  EXPECT_HOLDS(jit(repeated)(0, 7), {0});
  EXPECT_HOLDS(vmap(repeated)(asarray<int>({0, 2}), asarray<int>({7, 1})), {0, 22});
  EXPECT_ERROR(jit(repeated)(1, 7), "index 7", "extent 3");
}

TEST_P(ControlFlow, StateIsUnchangedWhenALaterIndexOfAScatterFails) {
  const auto bump = jit([](Tensor& state, const Tensor& at) { state.at(at) += 1; });
  for (const Shape& shape : {Shape{3}, Shape{3, 1, 2}}) {
    Tensor state = zeros(shape);
    bump(state, asarray({0, 0, 2}));
    EXPECT_ERROR(bump(state, asarray({0, 1, 3})), "index 3");
    EXPECT_HOLDS(max(reshape(state, {3, -1}), 1), {2, 0, 1});
  }
}

TEST_P(ControlFlow, StateIsUnchangedWhenABranchFails) {
  const auto step = jit([](Tensor& state, const Tensor& i) {
    state += 1;
    return cond(i > 0, [&] { return state(i); }, [] { return 0; });
  });
  Tensor state = zeros({3});
  EXPECT_ERROR(step(state, 5), "index 5");
  EXPECT_HOLDS(state, {0, 0, 0});
}

TEST_P(ControlFlow, BranchesReturnTreesAndPlainNumbersAdapt) {
  const auto choose = [](const Tensor& flag) {
    return cond(
        flag, [] { return std::pair(Tensor(0.1), Tensor(1)); },
        [] { return std::pair(ones({}, float64), Tensor(0.5)); });
  };
  const auto [first, second] = jit(choose)(true);
  EXPECT_HOLDS(first, {0.1});
  EXPECT_HOLDS(second, {1});
  EXPECT_EQ((second * ones({}, float16)).dtype(), float16);
  EXPECT_HOLDS(choose(false).second, {0.5});
}

TEST_P(ControlFlow, MisuseSaysWhatIsWrong) {
  const Tensor x = asarray<float>({1, 2, 3});
  const auto same = [](const Tensor& v) { return v; };
  const auto never = [](const Tensor& v) { return sum(v) < 0; };
  const auto longer = [](const Tensor& v) { return concat({v, v}); };
  EXPECT_ERROR(cond(x > 0, same, same, x), "cond", "bool scalar", "bool[3]");
  EXPECT_ERROR(cond(true, same, longer, x), "cond", "float32[3]", "float32[6]");
  EXPECT_ERROR(cond(true, same, never, sum(x)), "cond", "float32[]", "bool[]");
  EXPECT_ERROR(eval(cond(true, [] { return 300; }, [] { return ones({}, int8); })), "300", "int8");
  EXPECT_ERROR(cond(
                   true, [&] { return std::vector{x}; }, [&] { return std::vector{x, x}; }),
               "cond", "size");
  EXPECT_ERROR(while_loop(same, same, x), "while_loop", "condition", "float32[3]");
  EXPECT_ERROR(while_loop(never, longer, x), "while_loop", "carry", "float32[3]", "float32[6]");
  EXPECT_ERROR(fori_loop(
                   0, 2, [&](const Tensor&, const Tensor& v) { return longer(v); }, x),
               "fori_loop", "carry", "float32[6]");
  EXPECT_ERROR(
      fori_loop(0, 2.5, [](const Tensor&, const Tensor& v) { return v; }, x), "fori_loop", "bound");
  EXPECT_ERROR(
      cond(true, [&] { return sum(x).item<double>(); }, [] { return 0; }), "cannot read a traced");

  Tensor outer = x;
  EXPECT_ERROR(cond(true, [&] { return outer += 1; }, [&] { return -x; }), "captured");
  std::vector<Tensor> leaked;
  cond(true, [&] { return leaked.emplace_back(x * 2); }, [&] { return -x; });
  EXPECT_ERROR(leaked[0] + 1, "outside", "branch");
}

}  // namespace
}  // namespace jiffy::test
