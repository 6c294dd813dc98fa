// Forward mode, pullbacks, Jacobians, custom rules and checkpoints. The table of operations checks
// their values; these check how they take trees, state and misuse.

#include <cmath>
#include <map>
#include <numbers>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "optimize/optimize.hpp"
#include "schedule/schedule.hpp"
#include "support/backends.hpp"
#include "support/computation.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Derivatives);

struct Point {
  Tensor x;
  Tensor y;
  Frozen<Tensor> fixed;
  JIFFY_FIELDS(x, y, fixed);
};

Tensor cubic(const Point& p) { return sum(p.x * p.x) * p.y * *p.fixed; }
Point some_point() { return {asarray<float>({1, 2}), full({}, 3), {ones({})}}; }
Point floating_point() { return {asarray<float>({1, 2}), full({}, 3.0), {ones({})}}; }

/// The second derivative of `sum(exp(x w))`, as every `x` grows alike.
Tensor curvature(const Tensor& w, const Tensor& x) {
  const auto f = [&](const Tensor& at) { return sum(exp(matmul(at, w))); };
  const auto slope = [&](const Tensor& at) { return jvp(f, at, ones_like(x)).second; };
  return jvp(slope, x, ones_like(x)).second;
}

TEST_P(Derivatives, OfDerivativesPullRepeatedWorkBackOnce) {
  // It is (w0 + w1)^2 exp(x . w), so the gradient is (2 * 3 + 3^2 x) exp(-1).
  EXPECT_HOLDS(grad(curvature)(asarray<double>({1, 2}), asarray<double>({1, -1}, {1, 2})),
               {15 / std::numbers::e, -3 / std::numbers::e}, 1e-14);
  const auto gradient = [](const std::vector<Tensor>& x) {
    return std::vector{grad(curvature)(x[0], x[1])};
  };
  const graph::Graph graph = optimize::optimize(computation_of(gradient, {{3, 4}, {5, 3}}).graph);
  int products = 0;
  for (graph::NodeId id = 0; id < graph.size(); ++id)
    products += graph.op(id) == graph::Op::contract ? 1 : 0;
  // One for the value and one for its tangent, and a gradient for each.
  EXPECT_EQ(products, 4);
}

TEST_P(Derivatives, OfDerivativesKeepEqualArgumentsApart) {
  const auto f = [](const std::pair<Tensor, Tensor>& p) {
    const Tensor slope = jvp([](const Tensor& y) { return y * y; }, p.first, 1.0).second;
    return slope + p.first * 2 + 10 * (p.second * 2) + 100 * (stop_gradient(p.first) * 2);
  };
  const Tensor x = full({}, 3.0);
  const auto [first, second] = grad(f)(std::pair(x, x));
  EXPECT_HOLDS(first, {4});
  EXPECT_HOLDS(second, {20});
}

TEST_P(Derivatives, OfDerivativesAddUpEqualCastsInTheWiderType) {
  const auto twice_through = [](DType narrow, double first, double second) {
    return grad([=](const Tensor& w) {
      const Tensor slope = jvp([](const Tensor& y) { return y * 0; }, w, w).second;
      const auto rounded = [&] { return astype(astype(w, narrow), w.dtype()); };
      return slope + rounded() * first + rounded() * second;
    });
  };
  EXPECT_HOLDS(twice_through(float16, 40000, 40000)(ones({}, float32)), {80000});
  EXPECT_HOLDS(twice_through(bfloat16, 256, 1)(ones({}, float32)), {257});
  EXPECT_HOLDS(twice_through(float32, 0x1p24, 1)(ones({}, float64)), {0x1p24 + 1});
}

TEST_P(Derivatives, EveryMixOfModesGivesTheSameThirdDerivative) {
  const auto f = [](const Tensor& x) { return exp(2 * x); };
  const auto forward = [](const auto& g) {
    return [=](const Tensor& x) { return jvp(g, x, 1.0).second; };
  };
  const auto reverse = [](const auto& g) {
    return [=](const Tensor& x) { return vjp(g, x).second(1.0); };
  };
  const Tensor x = full({}, 0.5, float64);
  const std::vector<double> expected = {8 * std::numbers::e};
  EXPECT_HOLDS(forward(forward(forward(f)))(x), expected, 1e-14);
  EXPECT_HOLDS(reverse(forward(grad(f)))(x), expected, 1e-14);
  EXPECT_HOLDS(jit(forward(reverse(jit(forward(f)))))(x), expected, 1e-14);
  EXPECT_HOLDS(jit(jacobian(hessian(checkpoint(f))))(x), expected, 1e-14);
}

TEST_P(Derivatives, NestedTangentsAreNotConfused) {
  // d/dx [x * d/dy (x + y)] is 1, where mixing the two up gives 2.
  const auto outer = [](const Tensor& x) {
    return x * jvp([&](const Tensor& y) { return x + y; }, x, 1.0).second;
  };
  EXPECT_HOLDS(jvp(outer, 3.0, 1.0).second, {1});
  EXPECT_HOLDS(grad(outer)(3.0), {1});
}

TEST_P(Derivatives, ForwardModeTakesTreesAndSkipsWhatIsFrozen) {
  const Point tangent{asarray<float>({1, 0}), full({}, 10.0), {full({}, 100.0)}};
  const auto [value, slope] = jvp(cubic, floating_point(), tangent);
  EXPECT_HOLDS(value, {15});
  EXPECT_HOLDS(slope, {2 * 3 + 5 * 10});
}

TEST_P(Derivatives, OutsideJitAnyModeMayBranchOnValues) {
  const auto f = [](const Tensor& x) { return sum(x * x).item<float>() > 1 ? x * x * x : x; };
  const Tensor x = asarray<float>({1, 2});
  EXPECT_HOLDS(jvp(f, x, ones({2})).second, {3, 12});
  EXPECT_HOLDS(vjp(f, x).second(ones({2})), {3, 12});
  EXPECT_HOLDS(jacobian(f)(x), {3, 0, 0, 12});
}

TEST_P(Derivatives, StateAdvancesOnceUnderEveryTransform) {
  const auto f = [](const Tensor& x, Tensor& calls) {
    calls += 1;
    return sum(x * x);
  };
  const Tensor x = ones({2});
  Tensor calls = 0;
  jvp(f, x)(x, calls);
  vjp(f)(x, calls);
  jit(hessian(f))(x, calls);
  grad(checkpoint(f))(x, calls);
  EXPECT_HOLDS(calls, {4});
}

TEST_P(Derivatives, OneObjectCannotBeStateTwiceUnderVmapOrCheckpoint) {
  const auto difference = [](Rng& a, Rng& b) { return a.normal({}) - b.normal({}); };
  Rng rng(0);
  Rng streams = rng.split(2);
  EXPECT_ERROR(checkpoint(difference)(rng, rng), "checkpoint", "state twice");
  EXPECT_ERROR(vmap(difference)(streams, streams), "vmap", "state twice");
}

TEST_P(Derivatives, APullbackOutlivesItsCallAndIsATree) {
  const auto f = [](const Tensor& x) { return std::pair(x * x, argmax(x)); };
  const auto [result, pullback] = jit(vjp(f))(asarray<float>({1, 2}));
  EXPECT_HOLDS(result.second, {1});
  EXPECT_HOLDS(pullback({ones({2}), 0}), {2, 4});
  const auto apply = jit([](const Pullback<Tensor, std::pair<Tensor, Tensor>>& linear,
                            const Tensor& t) { return linear({t, 0}); });
  EXPECT_HOLDS(apply(pullback, asarray<float>({0, 10})), {0, 40});
  const auto other = vjp([](const Tensor& x) { return std::pair(exp(x), argmax(x)); }, zeros({2}));
  EXPECT_HOLDS(apply(other.second, asarray<float>({0, 10})), {0, 10});
}

TEST_P(Derivatives, APullbackThroughALoopIsATreeToo) {
  const auto product = [](const Tensor& x) {
    const auto step = [](const Tensor& h, const Tensor& item) { return std::pair(h * item, h); };
    return scan(step, 1.0, x).first;
  };
  const Tensor point = asarray<float>({2, 3, 4});
  const auto apply = jit([](const Pullback<Tensor, Tensor>& linear) { return linear(1.0); });
  EXPECT_HOLDS(apply(vjp(product, point).second), {12, 8, 6});
  EXPECT_HOLDS(jit(vjp(product))(point).second(1.0), {12, 8, 6});
}

TEST_P(Derivatives, APullbackThroughALoopOrARuleHoldsOnlyValues) {
  const auto exponential = custom_vjp([](const Tensor& x) { return exp(x); },
                                      [](const Tensor& x) {
                                        const Tensor y = exp(x);
                                        return std::pair(y, y);
                                      },
                                      [](const Tensor& y, const Tensor& t) { return y * t; });
  const auto f = [&](const Tensor& x) {
    return exponential(fori_loop(0, 2, [](const Tensor&, const Tensor& h) { return h * h; }, x));
  };
  const auto read = [&](const Tensor& x) {
    Tensor y = f(x);
    eval(y);
    return y;
  };
  const Tensor x = full({}, 0.5, float64);
  const std::vector<double> expected = {0.5 * std::exp(0.0625)};
  EXPECT_HOLDS(jit(vjp(f))(x).second(1.0), expected, 1e-14);
  const auto apply = [](const Pullback<Tensor, Tensor>& pullback) { return pullback(1.0); };
  EXPECT_HOLDS(jit(apply)(vjp(f, x).second), expected, 1e-14);
  EXPECT_HOLDS(vmap(apply)(vmap(vjp(f))(x(newaxis)).second), expected, 1e-14);
  EXPECT_HOLDS(apply(vjp(read, x).second), expected, 1e-14);
}

TEST_P(Derivatives, JacobiansOfTreesHaveABlockForEachPairOfLeaves) {
  const std::vector<Point> rows = jit(hessian(cubic))(floating_point());
  ASSERT_EQ(rows.size(), 3U);
  EXPECT_HOLDS(rows[0].x, {6, 0, 0, 6});
  EXPECT_HOLDS(rows[0].y, {2, 4});
  EXPECT_HOLDS(rows[1].x, {2, 4});
  EXPECT_HOLDS(rows[1].y, {0});
  EXPECT_HOLDS(*rows[0].fixed, {0, 0});

  const Point of_scalar = jacobian(cubic)(some_point());
  EXPECT_HOLDS(of_scalar.x, {6, 12});
  EXPECT_EQ(type_text(of_scalar.y), "int64[]");
  const auto named = jacobian([](const Tensor& x) {
    return std::map<std::string, Tensor>{{"sum", sum(x)}, {"none", x(slice(0, 0))}};
  })(ones({2, 3}));
  EXPECT_EQ(type_text(named.at("sum")), "float32[2, 3]");
  EXPECT_EQ(type_text(named.at("none")), "float32[0, 3, 2, 3]");
}

TEST_P(Derivatives, TiedExtremesShareInEveryMode) {
  const Tensor x = asarray<float>({5, 5, 1});
  const auto top = [](const Tensor& v) { return max(v); };
  EXPECT_HOLDS(jvp(top, x, asarray<float>({1, 2, 4})).second, {1.5});
  const auto scattered = [](const Tensor& v) {
    Tensor best = v(slice(0, 1));
    best.at(zeros({2}, int64)).max(v(slice(1, {})));
    return best(0);
  };
  EXPECT_HOLDS(grad(scattered)(x), {0.5, 0.5, 0});
  EXPECT_HOLDS(jvp(scattered, x, asarray<float>({1, 2, 4})).second, {1.5});
}

auto clipping_gradient() {
  const auto same = [](const Tensor& x) { return x; };
  const auto forward = [](const Tensor& x) { return std::pair(x, std::tuple<>()); };
  return custom_vjp(same, forward,
                    [](std::tuple<> /*none*/, const Tensor& t) { return clip(t, -1, 1); });
}

TEST_P(Derivatives, ACustomRuleSurvivesBatchingLoopsAndBranches) {
  const auto f = [](const Tensor& x) { return 10 * clipping_gradient()(x); };
  EXPECT_HOLDS(f(ones({})), {10});
  EXPECT_HOLDS(grad(f)(ones({})), {1});
  EXPECT_HOLDS(grad([&](const Tensor& x) { return sum(vmap(f)(x)); })(ones({2})), {1, 1});
  const auto nested = [&](const Tensor& x) {
    const auto step = [&](const Tensor&, const Tensor& h) {
      return cond(h > 0, checkpoint(f), f, h);
    };
    return fori_loop(0, 3, step, x);
  };
  EXPECT_HOLDS(jit(vmap(grad(nested)))(asarray<float>({1, -1})), {1, 1});
  const auto read = [&](const Tensor& x) { return f(x).item<float>() > 0 ? f(x) : x; };
  EXPECT_HOLDS(grad(read)(ones({})), {1});
}

TEST_P(Derivatives, ACustomRuleNeverDropsAGradientSilently) {
  const auto scaled = [](const Tensor& x, const Tensor& factor) {
    const auto plain = [&](const Tensor& v) { return v * factor; };
    const auto forward = [&](const Tensor& v) { return std::pair(plain(v), factor); };
    return custom_vjp(plain, forward, [](const Tensor& by, const Tensor& t) { return t * by; })(x);
  };
  const Tensor two = full({}, 2.0);
  EXPECT_HOLDS(grad(scaled)(two, 3.0), {3});
  const auto by_itself = [&](const Tensor& x) { return scaled(x, x); };
  EXPECT_ERROR(grad(by_itself)(two), "custom_vjp", "pass it as an argument");
  EXPECT_ERROR(jvp(by_itself, two, two), "custom_vjp", "pass it as an argument");
  EXPECT_HOLDS(grad([&](const Tensor& x) { return scaled(x, stop_gradient(x)); })(two), {2});

  const auto mapped = [&](const Tensor& x) { return sum(vmap(by_itself)(x)); };
  EXPECT_ERROR(grad(mapped)(ones({2})), "custom_vjp", "pass it as an argument");
  const auto looped = [&](const Tensor& x) {
    return fori_loop(0, 2, [&](const Tensor&, const Tensor& h) { return by_itself(h); }, x);
  };
  EXPECT_ERROR(grad(looped)(two), "custom_vjp", "pass it as an argument");
  EXPECT_ERROR(jvp(looped, two, two), "custom_vjp", "pass it as an argument");

  using Timed = std::pair<Tensor, Tensor>;
  const auto timed = [&](const Tensor& x) {
    const auto step = [&](const Tensor&, const Timed& now) {
      return Timed(scaled(now.first, now.second), now.second + 1);
    };
    return fori_loop(0, 3, step, Timed(x, two)).first;
  };
  EXPECT_HOLDS(grad(timed)(two), {2 * 3 * 4});
}

TEST_P(Derivatives, AJacobianGoesThroughARuleThatIterates) {
  using Iterate = std::pair<Tensor, Tensor>;
  const auto solve = [](const Tensor& b) {
    const auto step = [&](const Iterate& now) {
      return Iterate(now.first / 2 + b, now.second + 1);
    };
    return while_loop([](const Iterate& now) { return now.second < 40; }, step, Iterate(b, 0))
        .first;
  };
  const auto implicit = custom_vjp(
      solve, [&](const Tensor& b) { return std::pair(solve(b), std::tuple()); },
      [&](std::tuple<> /*none*/, const Tensor& t) { return solve(t); });
  EXPECT_HOLDS(jacobian(implicit)(ones({2})), {2, 0, 0, 2}, 1e-6);
  EXPECT_HOLDS(jacobian(checkpoint(implicit))(ones({2})), {2, 0, 0, 2}, 1e-6);
}

TEST(Checkpoint, KeepsOnlyWhatCrossesItsBoundary) {
  const auto arena_bytes = [](bool checkpoints) {
    const auto block = [](const Tensor& x, const Tensor& w) {
      Tensor h = x;
      for (int layer = 0; layer < 12; ++layer) h = tanh(matmul(h, w));
      return h;
    };
    const auto loss = [&](const Tensor& w, const Tensor& x) {
      Tensor h = x;
      for (int count = 0; count < 12; ++count)
        h = checkpoints ? checkpoint(block)(h, w) : block(h, w);
      return sum(h);
    };
    graph::Computation computation = computation_of(
        [&](const std::vector<Tensor>& in) { return std::vector{grad(loss)(in[0], in[1])}; },
        {{64, 64}, {1024, 64}});
    computation.graph = optimize::optimize(computation.graph);
    // With a cache this large, the batch stays whole.
    return schedule::schedule(std::move(computation), {.level2_bytes = 1 << 30}).arena_bytes;
  };
  constexpr std::int64_t kActivationBytes = 1024 * 64 * 4;
  EXPECT_GE(arena_bytes(false), 143 * kActivationBytes);
  EXPECT_LE(arena_bytes(true), 30 * kActivationBytes);
}

TEST_P(Derivatives, ACheckpointDrawsTheSameRandomNumbersAgain) {
  const auto noisy = [](const Tensor& x, Rng& rng) { return sum(x * rng.uniform({3})); };
  Rng first(5);
  Rng second(5);
  EXPECT_HOLDS(jit(grad(checkpoint(noisy)))(ones({3}), first),
               second.uniform({3}).to_vector<double>());
  EXPECT_HOLDS(first.uniform({2}), second.uniform({2}).to_vector<double>());
}

TEST_P(Derivatives, MisuseSaysWhatIsWrong) {
  const auto twice = [](const Tensor& x) { return x * 2; };
  const Tensor x = ones({3});
  EXPECT_ERROR(jvp(twice, x, ones({2})), "jvp", "float32[3]", "float32[2]");
  EXPECT_ERROR(jvp(twice, x, ones({3}, float64)), "jvp", "float32[3]", "float64[3]");
  EXPECT_ERROR(vjp(twice, x).second(ones({2})), "vjp", "float32[3]", "float32[2]");
  const auto first = [](const std::vector<Tensor>& list) { return list[0]; };
  EXPECT_ERROR(jvp(first, {x}, {x, x}), "jvp", "size");
  const auto wrong = custom_vjp(
      twice, [&](const Tensor& v) { return std::pair(twice(v), v); },
      [](const Tensor&, const Tensor& t) { return sum(t); });
  EXPECT_ERROR(vjp(wrong, x), "custom_vjp", "float32[3]", "float32[]");
}

}  // namespace
}  // namespace jiffy::test
