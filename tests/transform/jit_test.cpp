#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"
#include "transform/jit/cache.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Jit);

TEST_P(Jit, TracesOnceForEachShapeStrideAndDtype) {
  int traces = 0;
  const auto twice = jit([&](const Tensor& x) {
    ++traces;
    return x + x;
  });
  const Tensor x = asarray<float>({1, 2, 3, 4}, {2, 2});
  for (int round = 0; round < 2; ++round) {
    EXPECT_HOLDS(twice(x), {2, 4, 6, 8});
    EXPECT_HOLDS(twice(transpose(x)), {2, 6, 4, 8});
    EXPECT_HOLDS(twice(x(0)), {2, 4});
    EXPECT_HOLDS(twice(x(1)), {6, 8});
    EXPECT_HOLDS(twice(asarray({5, 6})), {10, 12});
  }
  EXPECT_EQ(traces, 4);
  EXPECT_EQ(twice.compile_count(), 4);
}

TEST_P(Jit, TakesANumberAsAWeakRunTimeValue) {
  const auto scaled = jit([](const Tensor& x, const Tensor& factor) { return x * factor; });
  for (const double factor : {0.0, 1.0, 2.5}) EXPECT_HOLDS(scaled(ones({1}), factor), {factor});
  EXPECT_EQ(scaled.compile_count(), 1);
  EXPECT_EQ(scaled(ones({1}), 0.1).dtype(), float32);
  EXPECT_HOLDS(scaled(ones({1}, float64), 0.1), {0.1});
  EXPECT_EQ(scaled(ones({1}, uint8), 255).dtype(), uint8);
  EXPECT_ERROR(scaled(ones({1}, uint8), 256), "256", "uint8");
}

TEST_P(Jit, TracesAgainForEachStaticValue) {
  enum class Mode : std::uint8_t { plain, doubled };
  const auto function =
      jit([](int count, bool flag, Mode mode, const std::string& name, Static<double> offset) {
        return full({count}, offset + (flag ? 10 : 0) + static_cast<double>(name.size())) *
               (mode == Mode::doubled ? 2 : 1);
      });
  for (int round = 0; round < 2; ++round) {
    EXPECT_HOLDS(function(1, false, Mode::plain, "", 0.5), {0.5});
    EXPECT_HOLDS(function(2, false, Mode::plain, "", 0.5), {0.5, 0.5});
    EXPECT_HOLDS(function(1, true, Mode::plain, "", 0.5), {10.5});
    EXPECT_HOLDS(function(1, false, Mode::doubled, "", 0.5), {1});
    EXPECT_HOLDS(function(1, false, Mode::plain, "a longer name", 0.5), {13.5});
    EXPECT_HOLDS(function(1, false, Mode::plain, "", 0.25), {0.25});
  }
  EXPECT_EQ(function.compile_count(), 6);
}

TEST_P(Jit, TakesAndReturnsTrees) {
  using Table = std::map<std::string, Tensor>;
  const auto function = jit([](const Table& table, const std::optional<Tensor>& extra) {
    Table result;
    for (const auto& [key, x] : table) result[key + "!"] = extra ? x + *extra : x;
    return std::pair(result, table.size());
  });
  EXPECT_HOLDS(function({{"a", ones({1})}}, {}).first.at("a!"), {1});
  EXPECT_HOLDS(function({{"b", ones({1})}}, {}).first.at("b!"), {1});
  const auto [table, size] = function({{"a", ones({1})}, {"b", zeros({2})}}, Tensor(2));
  EXPECT_HOLDS(table.at("b!"), {2, 2});
  EXPECT_EQ(size, 2);
}

TEST_P(Jit, MayReturnArgumentsConstantsRepeatsAndEmptyTensors) {
  const auto function = jit([](const Tensor& x) {
    return std::vector{x, ones({2}), x * 2, x * 2, x(slice(0, 0)), flip(x, 0)};
  });
  const std::vector<Tensor> results = function(asarray<float>({1, 2}));
  EXPECT_HOLDS(concat(results), {1, 2, 1, 1, 2, 4, 2, 4, 2, 1});
}

TEST_P(Jit, LeavesEarlierResultsAlone) {
  const auto next = jit([](const Tensor& x) { return x + 1; });
  const Tensor first = next(zeros({2}));
  EXPECT_HOLDS(next(next(first)), {3, 3});
  EXPECT_HOLDS(first, {1, 1});
}

TEST_P(Jit, RefusesToChangeWhatItCaptured) {
  Tensor total = zeros({2});
  Rng rng(0);
  EXPECT_ERROR(jit([&](const Tensor& x) { total += x; })(1), "captured", "argument");
  EXPECT_ERROR(jit([&](const Tensor& x) { total.at(0) = x; })(1), "captured", "argument");
  EXPECT_ERROR(jit([&] { return rng.uniform({2}); })(), "captured", "argument");
  EXPECT_HOLDS(total, {0, 0});
}

TEST_P(Jit, RefusesToReadATracedValue) {
  EXPECT_ERROR(jit([](const Tensor& x) { return x * x.item<float>(); })(ones({1})), "traced",
               "float32[1]", "argument");
}

TEST_P(Jit, MayReadWhatDoesNotDependOnItsArguments) {
  const auto step = [](const Tensor& h, const Tensor& item) { return std::pair(h + item, h); };
  const auto function = jit([&](const Tensor& x) {
    const auto [total, before] = scan(step, 0, arange(4));
    return x * total.item<int>() + before;
  });
  EXPECT_HOLDS(function(1), {6, 6, 7, 9});
}

TEST(JitLimits, UnrollingPastTheLimitIsAnErrorThatNamesScan) {
  const auto endless = [](Tensor x) {
    while (x.has_value()) static_cast<void>(stop_gradient(x));
    return x;
  };
  EXPECT_ERROR(jit(endless)(ones({})), "4194304 operations", "scan");
  EXPECT_HOLDS(jit([](const Tensor& x) { return x + 1; })(ones({})), {2});
}

TEST_P(Jit, ReportsATracedValueThatEscaped) {
  std::vector<Tensor> escaped;
  jit([&](const Tensor& x) { escaped.push_back(x * 2); })(ones({2}));
  EXPECT_ERROR(escaped[0] + 1, "outside", "return it");
  EXPECT_ERROR(escaped[0].to_vector<float>(), "outside");
  EXPECT_ERROR(jit([&] { return escaped[0]; })(), "outside");
}

TEST_P(Jit, InlinesANestedJitAndIgnoresItsOptions) {
  const auto inner = jit([](Tensor& state) { state *= 2; }, {.backend = "none such"});
  const auto outer = jit([&](Tensor x) {
    inner(x);
    inner(x);
    return x;
  });
  EXPECT_HOLDS(outer(ones({1})), {4});
  EXPECT_EQ(inner.compile_count(), 0);
}

TEST_P(Jit, TakesItsBackendFromItsOptionsAndThenTheEnvironment) {
  const auto negated = [](const Tensor& x) { return -x; };
  const std::string backend = options_for(GetParam()).backend;
  EXPECT_EQ(selected_backend(), backend);
  const ScopedBackend unknown("abacus");
  EXPECT_ERROR(jit(negated)(1), "abacus", "reference");
  EXPECT_HOLDS(jit(negated, {.backend = backend, .threads = 1})(1), {-1});
  EXPECT_ERROR(jit(negated, {.backend = backend, .threads = -1})(1), "threads", "-1");
}

TEST_P(Jit, ForgetsItsOldestProgramsOnly) {
  const auto counted = jit([](int count) { return full({}, count); });
  constexpr int kCalls = detail::JitCache::kMaxPrograms + 1;
  for (int count = 0; count < kCalls; ++count) ASSERT_EQ(counted(count).item<int>(), count);
  EXPECT_HOLDS(counted(1), {1});
  EXPECT_EQ(counted.compile_count(), kCalls);
  EXPECT_HOLDS(counted(0), {0});
  EXPECT_EQ(counted.compile_count(), kCalls + 1);
}

}  // namespace
}  // namespace jiffy::test
