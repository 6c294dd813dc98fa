#include <complex>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

using Complex = std::complex<double>;
constexpr Complex kI(0, 1);

void expect_complex(const Tensor& z, const std::vector<Complex>& expected, double tolerance = 0) {
  const std::vector<Complex> actual = z.to_vector<Complex>();
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t at = 0; at < actual.size(); ++at)
    EXPECT_LE(std::abs(actual[at] - expected[at]), tolerance * std::abs(expected[at])) << at;
}

TEST(ComplexElements, GoInAndComeOut) {
  const std::vector<std::complex<float>> values{{1, 2}, {0, 0}, {0, -3}};
  const Tensor z = asarray(values);
  EXPECT_EQ(type_text(z), "complex64[3]");
  EXPECT_EQ(z.to_vector<std::complex<float>>(), values);
  EXPECT_EQ(z(0).item<Complex>(), Complex(1, 2));
  EXPECT_EQ(z.to_vector<bool>(), (std::vector{true, false, true}));
  EXPECT_EQ(Tensor(3).item<Complex>(), Complex(3, 0));
  EXPECT_HOLDS(imag(borrow(values, {3})), {2, 0, -3});
  EXPECT_EQ(to_string(z), "[1.+2.j 0.+0.j 0.-3.j]");
  expect_complex(linspace(Complex(0), 2.0 * kI, 3), {0, kI, 2.0 * kI});
  EXPECT_ERROR(z.to_vector<double>(), "complex64", "imaginary part");
  EXPECT_ERROR(astype(z, float32), "astype", "imaginary part");
}

TEST(ComplexElements, APlainNumberTakesTheOtherOperandsPrecision) {
  EXPECT_EQ((ones({}, float16) * kI).dtype(), complex64);
  EXPECT_EQ((ones({}, float64) * kI).dtype(), complex128);
  EXPECT_EQ(asarray(Tensor(kI) * 2).dtype(), complex64);
  EXPECT_EQ(exp(Tensor(Complex(0.1, 0))).item<Complex>(), exp(Tensor(0.1)).item<double>());
  EXPECT_EQ(result_type(complex64, float64), complex128);
  EXPECT_TRUE(isdtype(complex64, "complex floating"));
  EXPECT_FALSE(isdtype(complex64, "real floating"));
}

BACKEND_SUITE(ComplexSample);

TEST_P(ComplexSample, FunctionsAgreeWithTheStandardLibrary) {
  const std::vector<Complex> values{{0.5, -2}, {-3, 0}, {-1e3, 0.25}};
  const auto function = [](const auto& z) { return sqrt(z) / log(z) + tanh(z) * asinh(z) - kI; };
  const std::vector expected{function(values[0]), function(values[1]), function(values[2])};
  expect_complex(function(asarray(values)), expected, 1e-14);
  expect_complex(function(astype(asarray(values), complex64)), expected, 1e-5);
}

TEST_P(ComplexSample, StateLoopsIndicesAndProducts) {
  const Tensor matrix = asarray<Complex>({0, kI, 1, 0}, {2, 2});
  const auto step = jit([&](Tensor& z, const Tensor& at) {
    z = fori_loop(
        0, 2, [&](const Tensor& /*turn*/, const Tensor& v) { return matmul(matrix, v); }, z);
    z.at(at) += kI;
    return sum(z) + z(at);
  });
  Tensor z = asarray<Complex>({1, {2, 3}});
  expect_complex(step(z, 1), {{-6, 7}});
  expect_complex(z, {kI, {-3, 3}});
}

TEST_P(ComplexSample, GradientsFollowPyTorch) {
  expect_complex(grad(jiffy::abs)(asarray(Complex(3, 4))), {{0.6, 0.8}}, 1e-6);
  const auto turned = [](const Tensor& z) { return sum(imag(z * z)); };
  expect_complex(jit(grad(turned))(asarray<Complex>({{1, 2}})), {{4, 2}});
}

}  // namespace
}  // namespace jiffy::test
