#include <gmock/gmock.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Direction = Profile::Direction;
using Instruction = Profile::Instruction;

BACKEND_SUITE(Profiler);

/// How many times a run computes an operation.
double evaluations(const Profile& profile, const std::string& name) {
  double total = 0;
  for (const Instruction& instruction : profile.instructions) {
    for (const auto& operation : instruction.operations) {
      if (operation.name == name) total += static_cast<double>(operation.count) * instruction.calls;
    }
  }
  return total;
}

template <class Function, class... Arguments>
Profile sampled(const Function& function, const Options& options, const Arguments&... arguments) {
  return profile(jit(function, options), {.samples = 2}, arguments...);
}

Tensor careless_softmax(const Tensor& x) {
  return exp(x - mean(x, 1, true)) / sum(exp(x - mean(x, 1, true)), 1, true);
}

TEST(Profile, OptimisedSoftmaxIsOneKernelWithNoCopyAndOneExpForEachElement) {
  const Tensor x = Rng(0).normal({300, 300});
  eval(x);
  const std::int64_t copied = memory_stats().copied_bytes;
  const Profile fused = sampled(careless_softmax, {.backend = "native"}, x);
  EXPECT_EQ(memory_stats().copied_bytes, copied);
  ASSERT_EQ(fused.instructions.size(), 1U);
  EXPECT_EQ(fused.instructions[0].kind, "reduction");
  EXPECT_EQ(evaluations(fused, "exp"), 300 * 300);

  const Profile plain = sampled(careless_softmax, {.backend = "native", .optimize = false}, x);
  EXPECT_EQ(evaluations(plain, "exp"), 2 * 300 * 300);
  for (const Instruction& each : plain.instructions) EXPECT_EQ(each.operations.size(), 1U);
}

TEST_P(Profiler, CountsAProductsWorkAndBuffers) {
  const auto product = [](const Tensor& a, const Tensor& b) { return matmul(a, b); };
  Rng rng(0);
  const Profile result = sampled(product, {}, rng.normal({4, 8}), rng.normal({8, 16}));
  ASSERT_EQ(result.instructions.size(), 1U);
  const Instruction& only = result.instructions[0];
  EXPECT_EQ(only.kind, "contraction");
  EXPECT_EQ(only.direction, Direction::forward);
  EXPECT_EQ(only.flops, 2 * 4 * 8 * 16);
  EXPECT_EQ(only.bytes, 4 * (4 * 8 + 8 * 16 + 4 * 16));
  EXPECT_EQ(only.calls, 1);
  EXPECT_THAT(only.shapes, ElementsAre(Shape{4, 16}));
  EXPECT_THAT(only.reads, ElementsAre("arg0", "arg1"));
  EXPECT_THAT(to_string(result), HasSubstr("1 instruction | 3 buffers | 896 B"));
}

TEST(Profile, ALoopsOwnCopiesAreOnItsSideOfTheDerivative) {
  const auto step = [](const Tensor& /*i*/, const Tensor& y) { return sin(sort(y)); };
  const auto loss = [&](const Tensor& x) { return sum(fori_loop(0, 3, step, x)); };
  const Profile result = sampled(grad(loss), {.backend = "native"}, asarray<float>({3, 1, 2}));
  EXPECT_EQ(result.instructions.back().kind, "copy");
  for (const Instruction& each : result.instructions) EXPECT_NE(each.direction, Direction::neither);
}

TEST_P(Profiler, TellsForwardBackwardAndTheUpdateApart) {
  const auto step = [](Tensor& w, const Tensor& x) {
    w = tanh(grad([&](const Tensor& v) { return sum(square(sin(v * x))); })(w));
  };
  const Tensor x = asarray<float>({1, 2, 3});
  const Profile result = sampled(step, {.optimize = false}, x, x);
  const auto direction_of = [&](const char* name) {
    const auto found = std::ranges::find_if(result.instructions, [&](const Instruction& each) {
      return each.operations[0].name == name;
    });
    return found == result.instructions.end() ? "missing" : to_string(found->direction);
  };
  EXPECT_EQ(direction_of("sin"), "forward");
  EXPECT_EQ(direction_of("cos"), "backward");
  EXPECT_EQ(direction_of("tanh"), "neither");
}

TEST(Profile, ABatchedProductKeepsItsDirection) {
  const auto loss = [](const Tensor& w, const Tensor& x) { return sum(square(matmul(x, w))); };
  Rng rng(0);
  const Profile result =
      sampled(vmap(grad(loss)), {.optimize = false}, rng.normal({2, 3, 4}), rng.normal({2, 5, 3}));
  for (const Instruction& each : result.instructions) EXPECT_NE(each.direction, Direction::neither);
}

TEST_P(Profiler, LeavesStateAloneAndStartsEachSampleFromIt) {
  // A second step from the same state would index out of range.
  const auto advance = jit([](Tensor& position, const Tensor& x) {
    position += 1;
    return x(position);
  });
  Tensor position = asarray<std::int64_t>({0}, {});
  const Tensor x = asarray<float>({5, 6});
  EXPECT_EQ(profile(advance, {.samples = 3}, position, x).samples, 3);
  EXPECT_EQ(advance.compile_count(), 0U);
  EXPECT_HOLDS(advance(position, x), {6});
  EXPECT_ERROR(profile(advance, {.samples = 0}, position, x), "samples must be from 1");
  EXPECT_ERROR(jit([&](const Tensor& y) { advance.lower(position, y); })(x), "inside jit");
}

TEST(Profile, AnInstructionInALoopIsCalledOnceForEachStep) {
  const auto repeat = [](const Tensor& x) {
    return fori_loop(0, 7, [](const Tensor& /*i*/, const Tensor& y) { return sin(y); }, x);
  };
  const Profile result = sampled(repeat, {.backend = "native"}, asarray<float>({1, 2, 3}));
  EXPECT_EQ(evaluations(result, "sin"), 7 * 3);
}

TEST(Profile, TheTextMarksSlowRowsAndTotalsEachKind) {
  Profile result{.backend = "native", .samples = 1, .buffer_count = 2, .buffer_bytes = 12};
  result.instructions = {{.kind = "copy", .bytes = 2000, .calls = 2, .seconds = 1e-6},
                         {.kind = "contraction",
                          .direction = Direction::backward,
                          .flops = 14000,
                          .calls = 1,
                          .seconds = 7e-6},
                         {.kind = "copy", .calls = 1, .seconds = 2e-6}};
  const std::string words = to_string(result);
  EXPECT_THAT(words, testing::ContainsRegex("0 +1.00 us +2 +0.0 +4.0 +forward"));
  EXPECT_THAT(words, testing::ContainsRegex("1  \\*  7.00 us +1 +2.0 +0.0 +backward"));
  EXPECT_THAT(words, HasSubstr("3 instructions | 2 buffers | 12 B"));
  EXPECT_THAT(words,
              testing::ContainsRegex("70.0% +1  contraction  backward\n3.00 us +30.0% +2  copy"));
}

TEST_P(Profiler, TheChromeTraceIsJsonWhateverALabelHolds) {
  const auto f = [](const Tensor& x) { return sum(label(exp(x), "\"e\\\n\xff")); };
  const Profile result = sampled(f, {}, asarray<float>({1, 2}));
  const nlohmann::json events = nlohmann::json::parse(to_chrome_trace(result))["traceEvents"];
  ASSERT_EQ(events.size(), 2 * result.instructions.size());
  EXPECT_EQ(events[0]["ph"], "X");
  EXPECT_THAT(events[0]["name"].get<std::string>(), HasSubstr("exp"));
  EXPECT_LE(events[0]["ts"].get<double>(), events[1]["ts"].get<double>());
}

TEST(InlineCutoff, BoundsHowOftenAValueIsComputed) {
  // The sum is wanted by three kernels, since they go over different parts of it.
  const auto thrice = [](const Tensor& x) {
    const Tensor shifted = label(x + 1, "shifted");
    return std::vector{max(shifted, 0), max(shifted(slice(0, 20)), 1), max(shifted(slice(0, 10)))};
  };
  const Tensor x = Rng(0).normal({40, 50});
  const auto with_cutoff = [&](int cutoff) {
    return sampled(thrice, {.backend = "native", .inline_cutoff = cutoff}, x);
  };
  for (const int cutoff : {0, 1, 2}) {
    const Profile result = with_cutoff(cutoff);
    EXPECT_EQ(evaluations(result, "add"), 40 * 50);
    EXPECT_THAT(result.instructions[0].stored_labels, ElementsAre("shifted"));
  }
  const Profile inlined = with_cutoff(3);
  EXPECT_EQ(evaluations(inlined, "add"), (40 + 20 + 10) * 50);
  for (const Instruction& each : inlined.instructions) {
    EXPECT_THAT(each.inlined_labels, ElementsAre("shifted"));
  }
}

TEST(InlineCutoff, ZeroStoresEveryIntermediate) {
  const auto chain = [](const Tensor& x) { return exp(sin(x) + 1); };
  const Tensor x = Rng(0).normal({1024});
  const auto planned = [&](int cutoff) {
    return jit(chain, {.backend = "native", .inline_cutoff = cutoff})
        .lower(x)
        .report()
        .planned_bytes;
  };
  EXPECT_EQ(planned(0), 2 * 4096);
  EXPECT_EQ(planned(1), 0);
  EXPECT_ERROR(planned(-1), "inline_cutoff must be 0 or more");
}

}  // namespace
}  // namespace jiffy
