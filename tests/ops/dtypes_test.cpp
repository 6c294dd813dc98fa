#include <cstdint>
#include <limits>

#include "jiffy/jiffy.hpp"
#include "support/dtypes.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

template <class Float>
void expect_float_limits() {
  const FloatInfo info = finfo(dtype_of<Float>);
  EXPECT_EQ(info.bits, 8 * sizeof(Float));
  EXPECT_EQ(info.eps, std::numeric_limits<Float>::epsilon());
  EXPECT_EQ(info.max, std::numeric_limits<Float>::max());
  EXPECT_EQ(info.min, std::numeric_limits<Float>::lowest());
  EXPECT_EQ(info.smallest_normal, std::numeric_limits<Float>::min());
}

TEST(DTypeFunctions, FinfoGivesEachFloatsLimits) {
  expect_float_limits<float>();
  expect_float_limits<double>();
  EXPECT_EQ(finfo(float16).max, 65504);
  EXPECT_EQ(finfo(float16).smallest_normal, 0x1p-14);
  EXPECT_EQ(finfo(bfloat16).max, 0x1.fep127);
  EXPECT_EQ(finfo(bfloat16).eps, 0x1p-7);
  EXPECT_ERROR(finfo(int8), "finfo", "int8", "iinfo");
}

TEST(DTypeFunctions, IinfoGivesEachIntegersLimits) {
  EXPECT_EQ(iinfo(int8).min, -128);
  EXPECT_EQ(iinfo(int8).max, 127);
  EXPECT_EQ(iinfo(int64).min, INT64_MIN);
  EXPECT_EQ(iinfo(uint16).bits, 16);
  EXPECT_EQ(iinfo(uint16).min, 0);
  EXPECT_EQ(iinfo(uint64).max, UINT64_MAX);
  EXPECT_ERROR(iinfo(bool_), "iinfo", "bool");
}

TEST(DTypeFunctions, IsdtypeKnowsTheStandardsKinds) {
  const auto count = [](const DTypeKind& kind) {
    int found = 0;
    for (const DType dtype : kDTypes) found += isdtype(dtype, kind) ? 1 : 0;
    return found;
  };
  EXPECT_EQ(count("bool"), 1);
  EXPECT_EQ(count("signed integer"), 4);
  EXPECT_EQ(count("integral"), 8);
  EXPECT_EQ(count("real floating"), 4);
  EXPECT_EQ(count("complex floating"), 0);
  EXPECT_EQ(count("numeric"), 12);
  EXPECT_TRUE(isdtype(uint8, {float32, "unsigned integer"}));
  EXPECT_FALSE(isdtype(int8, {float32, "unsigned integer"}));
  EXPECT_ERROR(isdtype(int8, {"integral", "float"}), "isdtype", "'float'", "'real floating'");
}

TEST(DTypeFunctions, CanCastFollowsPromotion) {
  EXPECT_TRUE(can_cast(uint8, int16));
  EXPECT_TRUE(can_cast(bool_, uint8));
  EXPECT_TRUE(can_cast(int64, float16));
  EXPECT_FALSE(can_cast(uint8, int8));
  EXPECT_FALSE(can_cast(float64, float32));
  EXPECT_FALSE(can_cast(float16, bfloat16));
  EXPECT_FALSE(can_cast(uint64, int64));
  EXPECT_FALSE(can_cast(int8, uint64));
}

TEST(DTypeFunctions, ResultTypeIgnoresTheOrder) {
  EXPECT_EQ(result_type(ones({2}, uint8), int8), int16);
  EXPECT_EQ(result_type(uint8, 1), uint8);
  EXPECT_EQ(result_type(1, 0.5), float32);
  EXPECT_EQ(result_type(0.5, int8, float16), float16);
  EXPECT_EQ(result_type(uint64, int8, float64), float64);
  EXPECT_ERROR(result_type(uint64, int8), "result_type", "uint64", "int8");
  EXPECT_ERROR(result_type(), "result_type", "at least one");
}

}  // namespace
}  // namespace jiffy::test
