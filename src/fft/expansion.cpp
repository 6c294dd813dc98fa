#include "fft/expansion.hpp"

#include <array>
#include <complex>
#include <vector>

#include "fft/host/transforms.hpp"
#include "fft/plan.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/strided.hpp"
#include "tensor/record.hpp"

namespace jiffy::fft {
namespace {

/// A larger table of twiddles is made the product of two.
constexpr std::int64_t kMaxTwiddles = 4096;

/// Element (i, j) is a root of unity to the power `i * j`.
Tensor table_of_roots(std::int64_t rows, std::int64_t columns, std::int64_t order, bool is_backward,
                      DType dtype) {
  std::vector<std::complex<double>> roots;
  for (std::int64_t at = 0; at < rows * columns; ++at) {
    const std::complex<double> root = root_of_unity(at / columns * (at % columns), order);
    roots.push_back(is_backward ? std::conj(root) : root);
  }
  // Converted on the host, since a traced conversion would be a program to compile.
  const Tensor table = asarray(roots, {rows, columns});
  return dtype == complex128 ? table
                             : asarray(table.to_vector<std::complex<float>>(), {rows, columns});
}

/// Multiplies [outer, rest, radix, inner] by the roots for its two middle axes.
Tensor turned(const Tensor& x, bool is_backward) {
  const std::int64_t rest = x.shape(1);
  const std::int64_t radix = x.shape(2);
  const auto roots = [&](std::int64_t rows, std::int64_t order) {
    return expand_dims(table_of_roots(rows, radix, order, is_backward, x.dtype()), -1);
  };
  if (rest * radix <= kMaxTwiddles) return x * roots(rest, rest * radix);
  std::int64_t fine = 1;
  for (const std::int64_t factor : radices_of(rest)) fine *= fine * fine < rest ? factor : 1;
  const Tensor split = jiffy::reshape(x, {x.shape(0), rest / fine, fine, radix, x.shape(3)});
  return split * roots(fine, rest * radix) *
         expand_dims(roots(rest / fine, rest / fine * radix), 1);
}

Tensor by_stages(const Tensor& x, bool is_backward) {
  const DType dtype = complex_dtype(x.dtype());
  Tensor values = x;
  std::int64_t rest = x.shape(1);
  std::int64_t inner = x.shape(2);
  for (const std::int64_t radix : radices_of(x.shape(1))) {
    rest /= radix;
    constexpr std::array<std::int64_t, 6> kLabels{0, 4, 1, 3, 4, 2};
    values = detail::contract(jiffy::reshape(values, {x.shape(0), radix, rest, inner}),
                              table_of_roots(radix, radix, radix, is_backward, dtype), kLabels, 4);
    if (rest > 1) values = turned(values, is_backward);
    inner *= radix;
  }
  return jiffy::reshape(astype(values, dtype), x.shape());
}

template <class T>
Tensor by_convolution(const Tensor& x) {
  const std::int64_t length = x.shape(1);
  const auto tables = convolution_for<T>(length);
  const auto column = [&](const std::vector<std::complex<T>>& values) {
    return borrow_strided(
        {values.data(), dtype_of<std::complex<T>>, {std::ssize(values), 1}, {1, 0}, tables});
  };
  const Tensor chirp = column(tables->chirp);
  const Tensor gap =
      zeros({x.shape(0), std::ssize(tables->filter) - length, x.shape(2)}, chirp.dtype());
  const Tensor spectrum = by_stages(concat({x * chirp, gap}, 1), false) * column(tables->filter);
  return by_stages(spectrum, true)(slice(), slice(0, length)) * chirp;
}

}  // namespace

Tensor expanded_transform(const Tensor& x, bool is_backward) {
  if (!needs_convolution(x.shape(1))) return by_stages(x, is_backward);
  if (is_backward) return conj(expanded_transform(conj(x), false));
  return real_dtype(x.dtype()) == float64 ? by_convolution<double>(x) : by_convolution<float>(x);
}

}  // namespace jiffy::fft
