#include <cstddef>
#include <tuple>
#include <unordered_set>
#include <utility>
#include <vector>

#include "compile/cache.hpp"
#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"
#include "support/storage.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Laziness);

std::size_t compile_count() { return compile::ProgramCache::of_this_thread().compile_count(); }

/// How many nodes wait to be run behind these tensors.
std::size_t pending_count(const std::vector<Tensor>& tensors) {
  std::unordered_set<const detail::Node*> seen;
  std::vector<const detail::Node*> waiting;
  waiting.reserve(tensors.size());
  for (const Tensor& tensor : tensors) waiting.push_back(&detail::node_of(tensor));
  while (!waiting.empty()) {
    const detail::Node* node = waiting.back();
    waiting.pop_back();
    if (node->is_ready() || !seen.insert(node).second) continue;
    waiting.insert(waiting.end(), node->inputs.begin(), node->inputs.end());
  }
  return seen.size();
}

TEST_P(Laziness, RunsNothingUntilAValueIsReadAndThenOneProgram) {
  const std::size_t before = compile_count();
  const Tensor a = exp(zeros({1, 13})) + 1;
  const Tensor b = sum(a * a);
  EXPECT_TRUE(is_pending(a));
  EXPECT_EQ(compile_count(), before);
  eval(std::pair(a, b));
  EXPECT_FALSE(is_pending(a) || is_pending(b));
  EXPECT_LE(compile_count(), before + 1);
  EXPECT_HOLDS(b, {52});
}

TEST_P(Laziness, CompilesNothingNewForAChangingScalar) {
  const Tensor x = asarray<float>({1, 2});
  eval(x * 7.0 + 3);
  const std::size_t before = compile_count();
  for (const int step : {0, 1, 2, 3}) {
    EXPECT_HOLDS(x * (0.5 * step) + step, {1.5 * step, 2.0 * step});
  }
  EXPECT_EQ(compile_count(), before);
}

TEST_P(Laziness, AnUnreadLoopStaysBoundedAndReusesItsPrograms) {
  Tensor x = zeros({3});
  const auto run = [&] {
    for (int step = 0; step < 50'000; ++step) x += 1;
  };
  run();
  const std::size_t before = compile_count();
  run();
  EXPECT_EQ(compile_count(), before);
  EXPECT_LT(pending_count({x}), 2000);
  EXPECT_HOLDS(x, {100'000, 100'000, 100'000});
}

TEST_P(Laziness, AnUnreadTrainingLoopStaysBoundedAndReusesItsPrograms) {
  Rng rng(0);
  std::vector<nn::Linear> net{{3, 3, rng}, {3, 3, rng}};
  optim::Adam adam(net);
  const auto loss = [](const std::vector<nn::Linear>& model, Rng& noise) {
    return mean(square(model[1](tanh(model[0](noise.uniform({4, 3}))))));
  };
  const auto run = [&] {
    for (int step = 0; step < 1000; ++step) adam.update(net, grad(loss)(net, rng));
  };
  run();
  const std::size_t before = compile_count();
  run();
  EXPECT_LE(compile_count(), before + 2);
  EXPECT_LT(pending_count(tree::leaves(std::tie(net, adam, rng))), 20'000);
}

TEST_P(Laziness, AnUnreadLoopOfNothingButScansStaysBounded) {
  const auto step = [](const Tensor& h, std::tuple<> none) { return std::pair(h + 1, none); };
  Tensor x = zeros({});
  for (int round = 0; round < 3000; ++round) x = scan(step, x, std::tuple<>(), {.length = 2}).first;
  EXPECT_LT(pending_count({x}), 2000);
  EXPECT_HOLDS(x, {6000});
}

TEST_P(Laziness, AnUnreadLoopOfNothingButGradientsStaysBounded) {
  const auto half_square = [](const Tensor& x, Tensor& calls) {
    calls += 1;
    return x * x / 2;
  };
  Tensor x = full({}, 3.0);
  Tensor calls = zeros({});
  for (int round = 0; round < 3000; ++round) x = grad(half_square)(x, calls);
  EXPECT_LT(pending_count({x}), 2500);
  EXPECT_LT(pending_count({calls}), 2000);
  EXPECT_HOLDS(x, {3});
  EXPECT_HOLDS(calls, {3000});
}

TEST_P(Laziness, ReadingALossEachStepDoesNotRecomputeThePast) {
  Tensor w = ones({2});
  const auto run = [&] {
    for (int step = 0; step < 20; ++step) {
      w = w + 1;
      eval(sum(w));
    }
  };
  run();
  const std::size_t before = compile_count();
  run();
  EXPECT_EQ(compile_count(), before);
  EXPECT_LT(pending_count({w}), 4);
}

TEST_P(Laziness, AFailedRunLeavesOtherWorkUsable) {
  const Tensor x = arange(3) + 1;
  const Tensor beyond = take(x, asarray({3}));
  EXPECT_ERROR(eval(x, beyond), "index 3");
  EXPECT_ERROR(eval(beyond), "index 3");
  EXPECT_HOLDS(x, {1, 2, 3});
}

TEST_P(Laziness, KeepsABoundedNumberOfPrograms) {
  constexpr std::size_t kLimit = compile::ProgramCache::kMaxPrograms;
  for (std::size_t size = 1; size < kLimit + 10; ++size) eval(-ones({size}));
  EXPECT_EQ(compile::ProgramCache::of_this_thread().size(), kLimit);
}

}  // namespace
}  // namespace jiffy::test
