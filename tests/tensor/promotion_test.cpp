#include <array>
#include <cstdint>
#include <string_view>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/dtypes.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

TEST(Promotion, FollowsTheArrayApiTableAndPrefersFloats) {
  // Rows and columns follow `kDTypes`. Signed integers are a to d, unsigned ones A to D.
  constexpr std::string_view kLetters = "?abcdABCDhHfg";
  constexpr auto kTable = std::to_array<std::string_view>({
      "?abcdABCDhHfg",  //
      "aabcdbcd-hHfg",  //
      "bbbcdbcd-hHfg",  //
      "ccccdccd-hHfg",  //
      "dddddddd-hHfg",  //
      "AbbcdABCDhHfg",  //
      "BcccdBBCDhHfg",  //
      "CddddCCCDhHfg",  //
      "D----DDDDhHfg",  //
      "hhhhhhhhhhffg",  //
      "HHHHHHHHHfHfg",  //
      "ffffffffffffg",  //
      "ggggggggggggg",
  });
  for (std::size_t row = 0; row < kDTypes.size(); ++row) {
    for (std::size_t column = 0; column < kDTypes.size(); ++column) {
      const Tensor a = ones({2}, kDTypes[row]);
      const Tensor b = ones({}, kDTypes[column]);
      if (kTable[row][column] == '-') {
        EXPECT_ERROR(maximum(a, b), "maximum", "uint64", "astype");
      } else {
        EXPECT_EQ(maximum(a, b).dtype(), kDTypes[kLetters.find(kTable[row][column])])
            << a.dtype() << " with " << b.dtype();
      }
    }
  }
}

TEST(Promotion, IntegersDivideAndTakeRootsInFloat32) {
  const Tensor x = asarray<std::int64_t>({9});
  EXPECT_EQ((x / x).dtype(), float32);
  EXPECT_HOLDS(x / 2, {4.5});
  EXPECT_EQ(sqrt(x).dtype(), float32);
}

TEST(WeakNumber, TakesTheOtherOperandsDtypeWithinItsKind) {
  EXPECT_EQ((ones({1}, uint8) + 1).dtype(), uint8);
  EXPECT_EQ((2.0 * ones({1})).dtype(), float32);
  EXPECT_EQ((ones({1}, float64) * 2.0F).dtype(), float64);
  EXPECT_EQ((ones({1}, int8) * 0.5).dtype(), float32);
  EXPECT_EQ((ones({1}, bool_) + 1).dtype(), int64);
  EXPECT_EQ(where(ones({1}, bool_), 1, 0.5).dtype(), float32);
}

TEST(WeakNumber, KeepsEveryDigitUntilItMeetsATensor) {
  EXPECT_HOLDS(ones({1}, float64) * 0.1, {0.1});
  EXPECT_HOLDS(ones({1}, float64) * (Tensor(1) / 3), {1.0 / 3});
  EXPECT_EQ((ones({1}) * sqrt(Tensor(2.0))).dtype(), float32);
  EXPECT_EQ((zeros({}, int64) + INT64_MAX).item<std::int64_t>(), INT64_MAX);
  EXPECT_EQ((zeros({}, uint64) + UINT64_MAX).item<std::uint64_t>(), UINT64_MAX);
}

TEST(WeakNumber, SettlesOnTheDefaultDtypeWhenItGetsAShape) {
  EXPECT_EQ(reshape(0.5, {1}).dtype(), float32);
  EXPECT_EQ(stack({1, 2}).dtype(), int64);
  EXPECT_EQ(stack({1, 2.5}).dtype(), float32);
}

TEST(WeakNumber, ThatDoesNotFitIsAnError) {
  EXPECT_ERROR(ones({1}, uint8) + 256, "add", "256", "uint8");
  EXPECT_ERROR(ones({1}, uint64) * -1, "multiply", "-1", "uint64");
  EXPECT_ERROR(ones({1}, int8) + (Tensor(100) + 28), "128", "int8");
  EXPECT_HOLDS(zeros({1}, int8) + -128, {-128});
}

}  // namespace
}  // namespace jiffy::test
