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

TEST_P(Laziness, NeverSumsTwiceForATensorThatIsStillHeld) {
  const Tensor a = Rng(0).normal({5, 12});
  const Tensor units = asarray(std::vector<float>(5, 1));
  eval(a);
  const Tensor average = mean(a, 1);
  const Tensor product = average * exp(units * 0);
  eval(product);
  EXPECT_EQ(pending_count({average}), 1U);  // Only the division.
  EXPECT_HOLDS(product - average, {0, 0, 0, 0, 0});
}

TEST_P(Laziness, ComputesAHeldIntermediateAtMostTwice) {
  std::vector<Tensor> chain{asarray<float>({0})};
  for (int link = 0; link < 20; ++link) chain.push_back(chain.back() + 1);
  EXPECT_HOLDS(chain[20], {20});
  EXPECT_HOLDS(chain[19], {19});
  EXPECT_EQ(pending_count(chain), 0U);
}

TEST_P(Laziness, RunsSoonerWhereItHoldsLargeInputs) {
  const std::vector<float> megabyte(1 << 18, 1);
  Tensor total = zeros({megabyte.size()});
  for (int step = 0; step < 300; ++step) {
    total += asarray(megabyte);
    ASSERT_LT(pending_count({total}), 256U);
  }
  EXPECT_HOLDS(total(0), {300});
}

TEST_P(Laziness, UpdatesInPlaceWhenNothingElseHoldsTheStorage) {
  Tensor x = asarray(std::vector<float>(8192, 1));
  const std::byte* before = storage_of(x);
  x += 2;
  x *= x;
  EXPECT_EQ(storage_of(x), before);
  x.at(1) = 5;
  EXPECT_EQ(storage_of(x), before);
  x.at(slice(1, 3)) += 1;
  EXPECT_EQ(storage_of(x), before);
  EXPECT_HOLDS(x(slice(0, 4)), {9, 6, 10, 9});
}

TEST_P(Laziness, LeavesStorageAloneThatCanStillBeRead) {
  const std::vector<float> units(8192, 1);
  const std::vector<Tensor (*)(Tensor&)> witnesses = {
      [](Tensor& x) { return x; },
      [](Tensor& x) { return flip(x, 0); },
      [](Tensor& x) { return x * 1; },
      [](Tensor& x) { return x *= 1; },
      [](Tensor& x) { return flip(x = stop_gradient(x), 0); },
  };
  for (const auto& witness_of : witnesses) {
    Tensor x = asarray(units);
    const Tensor witness = witness_of(x);
    x += 2;
    EXPECT_HOLDS(x(7), {3});
    eval(x);
    EXPECT_HOLDS(witness(7), {1});
  }
  Tensor borrowed = borrow(units, {units.size()});
  eval(borrowed += 2);
  EXPECT_EQ(units[7], 1);
}

TEST_P(Laziness, AFailedUpdateInPlaceFailsAgainWhenReadAgain) {
  Tensor x = asarray(std::vector<float>(8192, 1));
  x += 1;
  x.at(Tensor(9000)) = 5;
  for (int read = 0; read < 2; ++read) EXPECT_ERROR(eval(x), "9000", "8192");
}

}  // namespace
}  // namespace jiffy::test
