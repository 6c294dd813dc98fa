#include "linalg/host/schur.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "base/fail.hpp"

namespace jiffy::linalg::host {
namespace {

/// A square matrix. Work may run a line past the end of a row, and on one more row.
template <class T>
class Square {
 public:
  explicit Square(std::int64_t side) : rows_(side + 1, (side + kLine) * kParts<T>) {}

  T* operator[](std::int64_t row) { return reinterpret_cast<T*>(rows_[row]); }

 private:
  Workspace rows_;
};

/// `I - t (1, v1, v2)ᴴ`, which is Hermitian.
template <class T>
struct Mirror {
  /// The one that takes (x, y, z) to (`image`, 0, 0).
  Mirror(T x, T y, T z) : image(x) {
    const double rest = std::norm(y) + std::norm(z);
    if (rest < 1e-280) return;
    const double length = std::sqrt(std::norm(x) + rest);
    const double size = std::abs(x);
    const T phase = size < 1e-280 ? T(1) : x / size;
    const T factor = conjugate(phase) / (size + length);
    const double tau = (size + length) / length;
    image = -phase * length;
    t = {tau, tau * y * factor, tau * z * factor};
    weights = {conjugate(y * factor), conjugate(z * factor)};
  }

  Mirror transposed() const {
    Mirror result = *this;
    for (T& x : result.t) x = conjugate(x);
    for (T& x : result.weights) x = conjugate(x);
    return result;
  }

  void apply(T& x, T& y, T& z) const {
    const T total = x + times(weights[0], y) + times(weights[1], z);
    x -= std::real(t[0]) * total;
    y -= times(t[1], total);
    z -= times(t[2], total);
  }

  /// To three rows, in whole lines.
  void apply(T* x, T* y, T* z, std::int64_t count) const {
    const Mirror held = *this;
    for (std::int64_t first = 0; first < count; first += kLine) {
      std::array<std::array<T, kLine>, 3> lines;
      std::copy_n(x + first, kLine, lines[0].begin());
      std::copy_n(y + first, kLine, lines[1].begin());
      std::copy_n(z + first, kLine, lines[2].begin());
      for (std::size_t at = 0; at < kLine; ++at)
        held.apply(lines[0][at], lines[1][at], lines[2][at]);
      std::ranges::copy(lines[0], x + first);
      std::ranges::copy(lines[1], y + first);
      std::ranges::copy(lines[2], z + first);
    }
  }

  T image;
  std::array<T, 3> t = {};
  std::array<T, 2> weights = {};
};

/// The rotation that makes a 2 × 2 block on the diagonal triangular. Its first column is (x, y).
struct Splitting {
  std::int64_t row;
  Complex x;
  Complex y;

  void apply(Complex& first, Complex& second) const {
    const Complex old = first;
    first = x * old - std::conj(y) * second;
    second = y * old + std::conj(x) * second;
  }
};

/// Francis's double-shift QR algorithm. It leaves blocks of one or two rows on the diagonal.
template <class T>
class Schur {
 public:
  Schur(std::int64_t side, bool has_vectors)
      : n_(side),
        has_vectors_(has_vectors),
        h_(side),
        z_(has_vectors ? side : 0),
        triangle_(has_vectors ? side : 0),
        values_(static_cast<std::size_t>(side)),
        order_(values_.size()) {}

  /// Returns whether the matrix is finite.
  bool decompose(const T* matrix) {
    if (!std::isfinite(size_of_parts(std::accumulate(matrix, matrix + n_ * n_, T())))) return false;
    for (std::int64_t i = 0; i < n_; ++i) {
      std::copy_n(matrix + i * n_, n_, h_[i]);
      if (!has_vectors_) continue;
      std::fill_n(z_[i], n_, 0);
      z_[i][i] = 1;
    }
    splittings_.clear();
    with_doubles([&](auto /*vectors*/) { converge(); });
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [&](std::int64_t i) {
      return std::tuple(value(i).real(), value(i).imag(), i);
    });
    return true;
  }

  void store_values(Complex* values) {
    std::ranges::transform(order_, values, [&](std::int64_t i) { return value(i); });
  }

  void store_vectors(Complex* x, T* z) {
    for (std::int64_t i = 0; i < n_; ++i) {
      std::copy_n(h_[i], n_, triangle_[i]);
      std::copy_n(z_[i], n_, z + i * n_);
    }
    for (const auto& [k, first, second] : splittings_) {
      for (std::int64_t j = k; j < n_; ++j)
        Splitting{k, std::conj(first), -second}.apply(triangle_[k][j], triangle_[k + 1][j]);
      for (std::int64_t i = 0; i <= k + 1; ++i)
        Splitting{k, first, -std::conj(second)}.apply(triangle_[i][k], triangle_[i][k + 1]);
    }
    for (const std::int64_t j : order_) {
      find_vector(j, x);
      x += n_;
    }
  }

 private:
  Complex& value(std::int64_t i) { return values_[static_cast<std::size_t>(i)]; }

  void converge() {
    std::int64_t sweeps = 0;
    for (std::int64_t high = n_ - 1; high >= 0;) {
      // Small blocks keep their own precision, unless it is out of reach. Then the matrix's serves.
      const double floor = sweeps < 20 ? kEps * kEps : kEps;
      std::int64_t low = high;
      for (; low > 0; --low) {
        const double beside = size_of_parts(h_[low - 1][low - 1]) + size_of_parts(h_[low][low]);
        if (size_of_parts(h_[low][low - 1]) <= kEps / 2 * beside + floor) break;
      }
      if (low > 0) h_[low][low - 1] = 0;
      if (high - low >= 2) {
        if (++sweeps > 300 + 30 * n_) fail("eig: the QR algorithm did not converge");
        sweep(low, high, sweeps);
        continue;
      }
      value(low) = h_[low][low];
      if (low < high) split_block(low);
      high = low - 1;
      sweeps = 0;
    }
  }

  void sweep(std::int64_t low, std::int64_t high, std::int64_t number) {
    // The shifts are the eigenvalues of a block with this diagonal, and this product of the rest.
    T last = h_[high][high];
    T before = h_[high - 1][high - 1];
    T product = h_[high][high - 1] * h_[high - 1][high];
    if (number % 10 == 0) {
      // Those can cycle, as they do for a permutation. These are arbitrary, and differ each time.
      const double size = size_of_parts(h_[high][high - 1]) + size_of_parts(h_[high - 1][high - 2]);
      before = last += size * std::cos(static_cast<double>(number));
      product = -0.4375 * size * size;
    }
    last -= h_[low][low];
    before -= h_[low][low];
    const T below = h_[low + 1][low];
    Mirror<T> mirror(last * before - product + below * h_[low][low + 1],
                     below * (h_[low + 1][low + 1] - h_[low][low] - last - before),
                     below * h_[low + 2][low + 1]);
    for (std::int64_t k = low; k < high; ++k) {
      if (k > low) {
        mirror = {h_[k][k - 1], h_[k + 1][k - 1], k + 1 < high ? h_[k + 2][k - 1] : 0};
        h_[k][k - 1] = mirror.image;
        h_[k + 1][k - 1] = h_[k + 2][k - 1] = 0;
      }
      mirror.apply(h_[k] + k, h_[k + 1] + k, h_[k + 2] + k, (has_vectors_ ? n_ : high + 1) - k);
      const Mirror<T> of_columns = mirror.transposed();
      for (std::int64_t i = std::min(k + 3, high); i >= (has_vectors_ ? 0 : low); --i)
        of_columns.apply(h_[i][k], h_[i][k + 1], h_[i][k + 2]);
      if (has_vectors_) of_columns.apply(z_[k], z_[k + 1], z_[k + 2], n_);
    }
  }

  [[gnu::noinline]] void split_block(std::int64_t k) {
    const T last = h_[k + 1][k + 1];
    const T below = h_[k + 1][k];
    const T product = below * h_[k][k + 1];
    const T half_gap = (h_[k][k] - last) / 2.0;
    const Complex root = std::sqrt(Complex(half_gap * half_gap + product));
    const Complex far = half_gap + ((conjugate(half_gap) * root).real() < 0 ? -root : root);
    value(k) = last + far;
    if (std::same_as<T, double> && far.imag() != 0) {
      value(k + 1) = std::conj(value(k));
    } else {
      value(k + 1) = far == 0.0 ? Complex(last) : last - product / far;
    }
    const double length = std::sqrt(std::norm(far) + std::norm(below));
    splittings_.push_back({k, far / length, below / length});
  }

  /// An eigenvector of the triangle, by substitution; and then of the blocks.
  void find_vector(std::int64_t j, Complex* x) {
    // A repeated eigenvalue is moved by a rounding error, and its vector may then grow very fast.
    const double least = kEps * std::max(size_of_parts(value(j)), kEps);
    std::fill_n(x, n_, 0);
    x[j] = 1;
    for (std::int64_t i = j - 1; i >= 0; --i) {
      const Complex* row = triangle_[i];
      const Complex total = std::inner_product(row + i + 1, row + j + 1, x + i + 1, Complex());
      const Complex gap = value(j) - value(i);
      x[i] = size_of_parts(gap) < least ? total / least : total * std::conj(gap) / std::norm(gap);
      if (const double size = size_of_parts(x[i]); size > 1e10)
        std::transform(x + i, x + j + 1, x + i, [&](Complex each) { return each / size; });
    }
    for (const Splitting& splitting : splittings_)
      splitting.apply(x[splitting.row], x[splitting.row + 1]);
    if (std::same_as<T, double> && value(j).imag() == 0)
      std::transform(x, x + n_, x, [](Complex each) { return each.real(); });
  }

  std::int64_t n_;
  bool has_vectors_;
  Square<T> h_;
  Square<T> z_;
  Square<Complex> triangle_;
  std::vector<Complex> values_;
  std::vector<std::int64_t> order_;
  std::vector<Splitting> splittings_;
};

template <class T>
void diagonalize_hessenberg(Arrays arguments, Arrays results) {
  // The eigenvalues' parts are the last axis.
  const std::int64_t n = Window(results[0], 0).rows;
  const bool has_vectors = results.size() > 1;
  Schur<T> schur(n, has_vectors);
  for (std::int64_t at = 0; at < matrix_count(results[0]); ++at) {
    const bool is_finite = schur.decompose(reinterpret_cast<T*>(arguments[0].first) + at * n * n);
    Complex* values = reinterpret_cast<Complex*>(results[0].first) + at * n;
    std::fill_n(values, n, Complex(NAN, NAN));
    if (is_finite) schur.store_values(values);
    if (!has_vectors) continue;
    Complex* x = reinterpret_cast<Complex*>(results[1].first) + at * n * n;
    T* z = reinterpret_cast<T*>(results[2].first) + at * n * n;
    if (is_finite) {
      schur.store_vectors(x, z);
    } else {
      std::fill_n(x, n * n, NAN);
      std::fill_n(z, n * n, NAN);
    }
  }
}

}  // namespace

void find_balance(Arrays arguments, Arrays results) {
  const std::int64_t n = arguments[0].shape.back();
  Workspace a(n, n);
  for (std::int64_t at = 0; at < matrix_count(arguments[0]); ++at) {
    a.load({arguments[0], at});
    double* factors = reinterpret_cast<double*>(results[0].first) + at * n;
    std::fill_n(factors, n, 1);
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (std::int64_t i = 0; i < n; ++i) {
        double row = 0;
        double column = 0;
        for (std::int64_t j = 0; j < n; ++j) {
          row += a[i][j];
          column += a[j][i];
        }
        if (!(std::min(row, column) > 0 && std::max(row, column) > 2 * std::min(row, column)))
          continue;
        const double factor = std::ldexp(1.0, (std::ilogb(row) - std::ilogb(column)) / 2);
        const bool stays_in_range = std::abs(std::ilogb(factors[i] * factor)) < 400;
        if (column * factor + row / factor >= 0.95 * (column + row) || !stays_in_range) continue;
        for (std::int64_t j = 0; j < n; ++j) {
          a[j][i] *= factor;
          a[i][j] /= factor;
        }
        factors[i] *= factor;
        has_changed = true;
      }
    }
  }
}

void diagonalize_real_hessenberg(Arrays arguments, Arrays results) {
  diagonalize_hessenberg<double>(arguments, results);
}

void diagonalize_complex_hessenberg(Arrays arguments, Arrays results) {
  diagonalize_hessenberg<Complex>(arguments, results);
}

}  // namespace jiffy::linalg::host
