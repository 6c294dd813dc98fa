#include "jiffy/fft/fft.hpp"

#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

#include "export/exported.hpp"
#include "fft/expansion.hpp"
#include "fft/host/lines.hpp"
#include "jiffy/jiffy.hpp"
#include "runtime/word_vectors.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

using Complex = std::complex<double>;

Tensor noise(const Shape& shape, DType dtype = complex128) {
  Rng rng(1);
  const Tensor real = rng.normal(shape, 0, 1, real_dtype(dtype));
  return is_complex(dtype) ? make_complex(real, rng.normal(shape, 0, 1, real_dtype(dtype))) : real;
}

/// The transform of each row, by its definition. A `sign` of 1 gives the backward one, unscaled.
Tensor by_definition(const Tensor& x, double sign = -1) {
  const auto length = static_cast<std::size_t>(x.shape(-1));
  std::vector<Complex> roots;
  roots.reserve(length);
  for (std::size_t at = 0; at < length; ++at) {
    roots.push_back(std::polar(
        1.0, sign * 2 * std::numbers::pi * static_cast<double>(at) / static_cast<double>(length)));
  }
  const std::vector<Complex> terms = x.to_vector<Complex>();
  std::vector<Complex> sums(terms.size());
  for (std::size_t at = 0; at < sums.size(); ++at) {
    for (std::size_t term = 0; term < length; ++term)
      sums[at] += terms[at - at % length + term] * roots[at * term % length];
  }
  return asarray(sums, x.shape());
}

void expect_near(const Tensor& actual, const Tensor& expected) {
  ASSERT_EQ(actual.shape(), expected.shape());
  const std::vector<Complex> a = actual.to_vector<Complex>();
  const std::vector<Complex> b = expected.to_vector<Complex>();
  double error = 0;
  double size = 0;
  for (std::size_t at = 0; at < a.size(); ++at) {
    error += std::norm(a[at] - b[at]);
    size += std::norm(b[at]);
  }
  EXPECT_LE(std::sqrt(error / size), 20 * finfo(actual.dtype()).eps) << type_text(actual);
}

BACKEND_SUITE(Fft);

TEST_P(Fft, EachKindAgreesWithTheDefinition) {
  for (const std::int64_t n : {12, 131}) {
    const Tensor z = noise({2, n}, complex64);
    const Tensor x = real(z);
    const Tensor terms = astype(by_definition(x)(slice(), slice(0, n / 2 + 1)), complex64);
    expect_near(fft::fft(z), by_definition(z));
    expect_near(fft::ifft(z, {.norm = fft::Norm::ortho}), by_definition(z, 1) / std::sqrt(n));
    expect_near(fft::rfft(x), terms);
    expect_near(fft::irfft(terms, {.n = n}), x);
  }
}

TEST_P(Fft, SeveralAxesAndTheirGradient) {
  const Tensor x = noise({6, 5}, float64);
  expect_near(fft::fftn(x), transpose(by_definition(transpose(by_definition(x)))));
  // By Parseval's theorem, this is the sum of the squares.
  const auto energy = [](const Tensor& given) {
    const Tensor same = fft::irfftn(fft::rfftn(given), {.s = Shape{6, 5}});
    return sum(square(abs(fft::fftn(same, {.norm = fft::Norm::ortho}))));
  };
  expect_near(jit(grad(energy))(x), 2 * x);
}

TEST(FftExpansion, TakesAnyLengthInEitherDirection) {
  for (const std::int64_t n : {1, 2, 7, 16, 60, 127, 262}) {
    const Tensor z = noise({2, 3, n});
    for (const bool is_backward : {false, true}) {
      expect_near(matrix_transpose(fft::expanded_transform(matrix_transpose(z), is_backward)),
                  by_definition(z, is_backward ? 1 : -1));
    }
  }
}

TEST(FftExpansion, MakesLargeTwiddlesFromTwoTables) {
  const Tensor z = noise({1, 45 * 1024, 1});
  expect_near(fft::expanded_transform(z, false), fft::fft(z, {.axis = 1}));
}

TEST(FftLines, TakeVectorsOfEachWidth) {
  constexpr std::int64_t kCount = 19;
  const fft::Stages<float> stages(120);
  const Tensor z = noise({kCount, stages.length()}, complex64);
  const auto rows = z.to_vector<std::complex<float>>();
  for (std::size_t bytes = 16; bytes <= runtime::widest_vector_bytes(); bytes *= 2) {
    std::vector<std::complex<float>> columns(rows.size());
    fft::transform_lines<float>({stages, kCount, rows.data(), columns.data(), fft::Lie::in_rows,
                                 fft::Lie::in_columns, false, false},
                                bytes);
    expect_near(transpose(asarray(columns, {stages.length(), kCount})), by_definition(z));
  }
}

TEST(FftExport, ComplexArgumentsStateAndResultsAreInterleaved) {
  const Tensor gain = asarray<Complex>({{0, 1}, {2, 0}});
  const auto step = [&](Tensor& total, const Tensor& z) {
    total += fft::fft(z) * gain;
    return std::pair(total, fft::irfft(z));
  };
  Tensor total = asarray<Complex>({{1, -1}, {0, 5}});
  const CCode code = export_c(step, {.name = "model"}, total, zeros({2}, complex128));
  const std::string shown = run_exported(code, R"(
    static model_workspace workspace;
    model_state state;
    const double z[] = {1, 2, 3, 4};
    double sums[4], reals[2];
    model_init(&state);
    model_run(&state, z, sums, reals, &workspace);
    model_run(&state, z, sums, reals, &workspace);
    SHOW(sums, 4);
    SHOW(reals, 2);)");
  EXPECT_EQ(numbers_in(shown), (std::vector<double>{-11, 7, -8, -3, 2, -1}));
}

}  // namespace
}  // namespace jiffy::test
