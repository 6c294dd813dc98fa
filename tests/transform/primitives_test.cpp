#include "jiffy/transform/primitives.hpp"

#include <cstring>

#include "jiffy/jiffy.hpp"
#include "jiffy/transform/fixed_program.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Primitives);

TEST_P(Primitives, WorkOnBits) {
  EXPECT_HOLDS(primitives::bitcast(asarray<float>({1, -2}), uint32), {0x3f800000, 0xc0000000});
  EXPECT_HOLDS(primitives::bitcast(asarray<std::int16_t>({0x3c00}), float16), {1});
  EXPECT_ERROR(primitives::bitcast(ones({}), int64), "bitcast", "float32", "int64");
  const Tensor near_one = asarray<double>({1 + 0x1p-30});
  EXPECT_HOLDS(primitives::fma(near_one, near_one, asarray<double>({-1 - 0x1p-29})), {0x1p-60});
  EXPECT_ERROR(primitives::fma(near_one, near_one, ones({2})), "fma", "[2]");
  // The first of Random123's known answers.
  for (const int count : {1, 100}) {
    const Tensor zero = zeros({count}, uint32);
    const auto [first, second] = primitives::threefry(zero, zero, zero, zero);
    EXPECT_HOLDS(stack({first(-1), second(-1)}), {0x6b200159, 0x99ba4efe});
  }
}

TEST(KnownValue, IsThatOfAFilledTensorAlone) {
  EXPECT_EQ(primitives::known_value(transpose(full({2, 3}, -7, int8))), -7);
  EXPECT_FALSE(primitives::known_value(asarray<float>({1, 1})));
}

TEST(CallHost, RunsOnEveryTurnAndWithoutEffectsOnlyIfItIsUsed) {
  std::int32_t calls = 0;
  const primitives::HostFunction count = [&](auto /*arguments*/, auto results) {
    std::memcpy(results[1], &++calls, sizeof calls);
  };
  const auto tick = [&](bool has_effects) {
    const std::vector<primitives::ArrayType> types{{{0}, float32}, {{}, int32}};
    return primitives::call_host(count, {}, types, has_effects)[1];
  };
  const auto run = jit([&](const Tensor& start) {
    tick(false);
    tick(true);
    const auto step = [&](const Tensor& /*turn*/, const Tensor& total) {
      return total + tick(false);
    };
    return fori_loop(0, 3, step, start);
  });
  EXPECT_HOLDS(run(zeros({}, int32)), {2 + 3 + 4});
  EXPECT_HOLDS(run(zeros({}, int32)), {6 + 7 + 8});
}

TEST(FixedProgram, ReusesADonatedArgumentUnlessItIsShared) {
  const auto function = [](std::span<const Tensor> x) {
    return std::vector{sum(x[0]), x[0] + x[1]};
  };
  const std::vector<FixedProgram::Donation> donations{{0, 1}};
  const FixedProgram program(function, {{{2}}, {{2}}}, donations);
  const Tensor kept = asarray<float>({1, 2});
  std::vector<Tensor> results = program({kept, flip(kept)});
  EXPECT_HOLDS(kept, {1, 2});
  EXPECT_HOLDS(results[1], {3, 3});

  const void* address = lend_strided(results[1]).data;
  results[0] = std::move(results[1]);
  results[1] = kept;
  results = program(std::move(results));
  EXPECT_HOLDS(results[0], {6});
  EXPECT_HOLDS(results[1], {4, 5});
  EXPECT_EQ(lend_strided(results[1]).data, address);
  EXPECT_ERROR(program({kept, ones({3})}), "argument 1", "float32[2]", "float32[3]");
}

}  // namespace
}  // namespace jiffy::test
