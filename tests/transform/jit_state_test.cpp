#include <array>
#include <stdexcept>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"
#include "support/storage.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(JitState);

void increment(Tensor& state) { state += 1; }

TEST_P(JitState, IsWrittenBackInPlace) {
  Tensor x = asarray<float>({1, 2});
  const std::byte* before = storage_of(x);
  const auto step = jit(increment);
  for (int call = 0; call < 3; ++call) step(x);
  EXPECT_HOLDS(x, {4, 5});
  EXPECT_EQ(storage_of(x), before);
  EXPECT_EQ(step.compile_count(), 1);
}

TEST_P(JitState, CompilesOnceWhateverLayoutItStartsIn) {
  const auto step = jit(increment);
  for (Tensor x :
       {ones({2, 2}), transpose(asarray<float>({1, 1, 1, 1}, {2, 2})), ones({2, 2}) * 1}) {
    step(x);
    step(x);
    EXPECT_HOLDS(x, {3, 3, 3, 3});
  }
  EXPECT_EQ(step.compile_count(), 1);
}

TEST_P(JitState, NeverChangesAnotherHandleViewOrPendingValue) {
  const auto step = jit(increment);
  Tensor x = asarray<float>({1, 2});
  const Tensor copy = x;
  step(x);
  const Tensor view = x(1);
  step(x);
  const Tensor pending = x * 10;
  step(x);
  EXPECT_HOLDS(copy, {1, 2});
  EXPECT_HOLDS(view, {3});
  EXPECT_HOLDS(pending, {30, 40});
  EXPECT_HOLDS(x, {4, 5});
}

TEST_P(JitState, NeverWritesToBorrowedMemory) {
  const std::array<float, 2> values = {1, 2};
  Tensor x = borrow(values, {2});
  jit(increment)(x);
  EXPECT_HOLDS(x, {2, 3});
  EXPECT_EQ(values[1], 2);
}

TEST_P(JitState, MayAlsoBeAnArgumentACaptureOrAResult) {
  Tensor x = asarray<float>({1, 2});
  const auto step = jit([&](Tensor& state, const Tensor& given) {
    Tensor before = state;
    state = flip(given, 0) + x;
    return before;
  });
  EXPECT_HOLDS(step(x, x), {1, 2});
  EXPECT_HOLDS(step(x, x), {3, 3});
  EXPECT_HOLDS(x, {6, 6});
}

TEST_P(JitState, CannotBeReadByASecondNameOnceItHasChanged) {
  Tensor x = asarray<float>({1});
  Tensor other = asarray<float>({5});
  const auto by_reference = [](Tensor& state, const Tensor& given) { return (state += 1) * given; };
  const auto by_capture = [&](Tensor& state) { return (state += 1) * x; };
  const auto first = jit(by_reference);
  const auto second = jit(by_capture);
  EXPECT_HOLDS(first(other, x), {6});
  EXPECT_HOLDS(second(other), {7});
  EXPECT_ERROR(first(x, x), "changes a tensor in its state", "pass a copy");
  EXPECT_ERROR(second(x), "changes a tensor in its state");
  EXPECT_ERROR(checkpoint(by_reference)(x, x), "checkpoint", "changes a tensor in its state");
  EXPECT_ERROR(vmap(by_capture)(x), "vmap", "changes a tensor in its state");
  EXPECT_HOLDS(x, {1});
}

TEST_P(JitState, MaySwapTransposeAndShift) {
  Tensor a = asarray<float>({1, 2, 3, 4}, {2, 2});
  Tensor b = asarray<float>({5, 6, 7, 8}, {2, 2});
  jit([](Tensor& first, Tensor& second) { std::swap(first, second); })(a, b);
  jit([](Tensor& x) { x = transpose(x); })(a);
  jit([](Tensor& x) { x.at(slice(), slice(1, {})) = x(slice(), slice({}, -1)); })(b);
  EXPECT_HOLDS(a, {5, 7, 6, 8});
  EXPECT_HOLDS(b, {1, 1, 3, 3});
}

TEST_P(JitState, ThatIsANumberTakesTheDtypeOfWhatIsAdded) {
  const auto add_up = jit([](Tensor& total, const Tensor& x) {
    total += sum(x);
    return total * 2;
  });
  Tensor total = 0;
  EXPECT_HOLDS(add_up(total, ones({3}, float64)), {6});
  EXPECT_HOLDS(add_up(total, ones({3}, float64)), {12});
  EXPECT_EQ(type_text(total), "float64[]");
}

TEST_P(JitState, KeepsItsStructureShapesAndDtypes) {
  Tensor x = ones({2});
  std::vector<Tensor> list{x};
  EXPECT_ERROR(jit([](Tensor& s) { s = sum(s); })(x), "state", "float32[2]", "float32[]");
  EXPECT_ERROR(jit([](Tensor& s) { s = astype(s, int8); })(x), "state", "int8[2]");
  EXPECT_ERROR(jit([](std::vector<Tensor>& s) { s.clear(); })(list), "state", "size");
  int count = 0;
  EXPECT_ERROR(jit([](int& s) { ++s; })(count), "state", "not a tensor");
  EXPECT_HOLDS(x, {1, 1});
  EXPECT_EQ(list.size(), 1);
}

TEST_P(JitState, CannotBeOneObjectTwice) {
  const auto step = jit([](Tensor& a, Tensor& b) {
    a += 1;
    b += 2;
  });
  for (Tensor x : {zeros({}), Tensor(0.0)}) {
    EXPECT_ERROR(step(x, x), "state twice");
    Tensor copy = x;
    step(x, copy);
    EXPECT_HOLDS(x, {1});
    EXPECT_HOLDS(copy, {2});
  }
}

TEST_P(JitState, IsUnchangedWhenTracingThrows) {
  Tensor x = ones({2});
  const auto step = jit([](Tensor& state) {
    state += 1;
    throw std::logic_error("stop");
  });
  EXPECT_THROW(step(x), std::logic_error);
  EXPECT_HOLDS(x, {1, 1});
}

TEST_P(JitState, IsUnchangedWhenAnIndexIsOutOfRange) {
  Tensor count = asarray<float>({0});
  Tensor table = asarray<float>({1, 2, 3});
  const auto step = jit([](Tensor& calls, Tensor& values, const Tensor& write, const Tensor& read) {
    calls += 1;
    values.at(write) = 9;
    return values(read);
  });
  EXPECT_ERROR(step(count, table, 0, 3), "index 3", "extent 3");
  EXPECT_ERROR(step(count, table, -4, 0), "index -4");
  EXPECT_HOLDS(count, {0});
  EXPECT_HOLDS(table, {1, 2, 3});
  EXPECT_HOLDS(step(count, table, 1, -2), {9});
}

TEST_P(JitState, MeansTheSameWhenInlinedInAnotherJit) {
  const auto bump = jit([](Tensor& state, Tensor other) {  // NOLINT(performance-*)
    state += 1;
    return other * 1;
  });
  Tensor x = asarray<float>({1});
  EXPECT_HOLDS(jit([&](Tensor& state) { return bump(state, state); })(x), {1});
  EXPECT_HOLDS(x, {2});

  const auto both = jit([](Tensor& a, Tensor& b) { a += b; });
  EXPECT_ERROR(jit([&](Tensor& state) { both(state, state); })(x), "state twice");
}

TEST_P(JitState, CannotBeACapturedContainer) {
  std::vector<Tensor> weights{asarray<float>({8})};
  const auto halve = jit([&](const Tensor& x) {
    weights = tree::map([](const Tensor& weight) { return weight / 2; }, weights);
    return x * weights[0];
  });
  EXPECT_ERROR(halve(ones({1})), "captured", "pass it as an argument");
}

}  // namespace
}  // namespace jiffy::test
