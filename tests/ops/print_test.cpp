#include <cstdint>
#include <sstream>
#include <string>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/expect.hpp"

// Each expected text is NumPy 2.4's `str` of the same array, where NumPy has the dtype.

namespace jiffy::test {
namespace {

#define EXPECT_PRINTS(x, text) EXPECT_EQ(to_string(Tensor(x)), text)

TEST(Print, ScalarsHaveAllTheirDigits) {
  EXPECT_PRINTS(true, "True");
  EXPECT_PRINTS(INT64_MIN, "-9223372036854775808");
  EXPECT_PRINTS(UINT64_MAX, "18446744073709551615");
  EXPECT_PRINTS(1.0 / 3, "0.3333333333333333");
  EXPECT_PRINTS(asarray(0.1), "0.1");
  EXPECT_PRINTS(-0.0, "-0.0");
  EXPECT_PRINTS(-kInf, "-inf");
  EXPECT_PRINTS(1e15, "1000000000000000.0");
  EXPECT_PRINTS(1e16, "1e+16");
  EXPECT_PRINTS(asarray(1.5e6), "1.5e+06");
  EXPECT_PRINTS(1e-4, "0.0001");
  EXPECT_PRINTS(asarray(1e-4), "1e-04");
  EXPECT_PRINTS(5e-324, "5e-324");
}

TEST(Print, ElementsShareAWidth) {
  EXPECT_PRINTS(asarray({1, -20, 300}), "[  1 -20 300]");
  EXPECT_PRINTS(asarray({true, true}), "[ True  True]");
  EXPECT_PRINTS(asarray<float>({1, -0.0, 2.5}), "[ 1.  -0.   2.5]");
  EXPECT_PRINTS(asarray({1.0 / 3, 20.0, 0.999999999}), "[ 0.33333333 20.          1.        ]");
  EXPECT_PRINTS(asarray({kNan, -kInf, 1.0}), "[ nan -inf   1.]");
  EXPECT_PRINTS(asarray({kNan, 12.25}), "[  nan 12.25]");
  EXPECT_PRINTS(zeros({2, 0}), "[]");
}

TEST(Print, WideRangesGetExponents) {
  EXPECT_PRINTS(asarray({1.0, 1000.0}), "[   1. 1000.]");
  EXPECT_PRINTS(asarray({1.0, 1001.0}), "[1.000e+00 1.001e+03]");
  EXPECT_PRINTS(asarray({0.0, -9e-5}), "[ 0.e+00 -9.e-05]");
  EXPECT_PRINTS(asarray<float>({1e6}), "[1.e+06]");
  EXPECT_PRINTS(asarray({1e6}), "[1000000.]");
  EXPECT_PRINTS(asarray({1e100, 0.5, kInf}), "[1.e+100 5.e-001     inf]");
  EXPECT_PRINTS(asarray<float>({0.7, 1.2345679e-9}), "[6.9999999e-01 1.2345679e-09]");
}

TEST(Print, HalvesHaveTheDigitsOfTheirOwnPrecision) {
  EXPECT_PRINTS(astype(asarray({0.1, 3.14159}), float16), "[0.1  3.14]");
  EXPECT_PRINTS(asarray(65504, float16), "6.55e+04");
  EXPECT_PRINTS(asarray(0x1p-24, float16), "6e-08");
  EXPECT_PRINTS(asarray(0x1p-6, float16), "0.01563");
  // 3.140625 is between 3.125 and 3.15625, so it needs two decimals.
  EXPECT_PRINTS(astype(asarray({0.1, 3.14159}), bfloat16), "[0.1  3.14]");
}

TEST(Print, NestsAndWraps) {
  EXPECT_PRINTS(reshape(arange(8), {2, 2, 2}),
                "[[[0 1]\n"
                "  [2 3]]\n"
                "\n"
                " [[4 5]\n"
                "  [6 7]]]");
  EXPECT_PRINTS(reshape(arange(20) / 4, {1, 20}),
                "[[0.   0.25 0.5  0.75 1.   1.25 1.5  1.75 2.   2.25 2.5  2.75 3.   3.25\n"
                "  3.5  3.75 4.   4.25 4.5  4.75]]");
}

TEST(Print, SummarisesMoreThanAThousand) {
  EXPECT_PRINTS(arange(1001), "[   0    1    2 ...  998  999 1000]");
  EXPECT_PRINTS(transpose(reshape(arange(2000), {100, 20})),
                "[[   0   20   40 ... 1940 1960 1980]\n"
                " [   1   21   41 ... 1941 1961 1981]\n"
                " [   2   22   42 ... 1942 1962 1982]\n"
                " ...\n"
                " [  17   37   57 ... 1957 1977 1997]\n"
                " [  18   38   58 ... 1958 1978 1998]\n"
                " [  19   39   59 ... 1959 1979 1999]]");
  EXPECT_PRINTS(broadcast_to(arange(2), {std::int64_t{1} << 40, 2}),
                "[[0 1]\n"
                " [0 1]\n"
                " [0 1]\n"
                " ...\n"
                " [0 1]\n"
                " [0 1]\n"
                " [0 1]]");
  EXPECT_EQ(to_string(zeros({1000})).find("..."), std::string::npos);
  EXPECT_ERROR(to_string(zeros(std::vector(20, 6))), "to_string", "print a slice");
}

TEST(Print, DescribesWhatHasNoElementsToShow) {
  EXPECT_EQ(to_string(Tensor()), "<no value>");
  std::string seen;
  jit([&](const Tensor& x) {
    seen = to_string(x + 1) + to_string(arange(2));
    return x;
  })(ones({2, 3}));
  EXPECT_EQ(seen, "<traced float32[2, 3]>[0 1]");
}

TEST(Print, ShowsValuesInsideGrad) {
  std::string seen;
  grad([&](const Tensor& x) {
    seen = to_string(x) + to_string(x + 1);
    return sum(x);
  })(ones({2}));
  EXPECT_EQ(seen, "[1. 1.][2. 2.]");
}

TEST(Print, WritesToAStream) {
  std::ostringstream out;
  out << arange(2) << ' ' << int8 << ' ' << Shape{2, 3} << ' ' << Axes{-1} << ' ' << 0.5;
  EXPECT_EQ(out.str(), "[0 1] int8 [2, 3] [-1] 0.5");
}

#undef EXPECT_PRINTS

}  // namespace
}  // namespace jiffy::test
