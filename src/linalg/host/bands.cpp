#include "linalg/host/bands.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/fail.hpp"

namespace jiffy::linalg::host {
namespace {

/// The rotation that takes (x, y) to (length, 0).
struct Givens {
  Givens(double x, double y) : length(std::sqrt(x * x + y * y)) {
    if (length < 1e-140) [[unlikely]] {
      // Their squares are inexact.
      if (x == 0 && y == 0) return;
      *this = Givens(x * 0x1p500, y * 0x1p500);
      length *= 0x1p-500;
      return;
    }
    cosine = x / length;
    sine = y / length;
  }

  void apply(double& x, double& y) const {
    const double old = x;
    x = cosine * old + sine * y;
    y = cosine * y - sine * old;
  }

  double length;
  double cosine = 1;
  double sine = 0;
};

/// A product of rotations. They are applied many at a time, to columns that stay in the cache.
class Basis {
 public:
  /// With no result to give, it does nothing.
  Basis(Arrays results, std::size_t position)
      : result_(position < results.size() ? &results[position] : nullptr),
        side_(result_ == nullptr ? 0 : result_->shape.back()),
        rows_(side_, side_) {}

  void reset() {
    for (std::int64_t i = 0; i < side_; ++i) {
      std::fill_n(rows_[i], round_up(side_, kLine), 0.0);
      rows_[i][i] = 1;
    }
  }

  void rotate(std::int64_t i, std::int64_t j, const Givens& rotation) {
    if (side_ == 0) return;
    pending_.push_back({rows_[i], rows_[j], rotation.cosine, rotation.sine});
    if (std::ssize(pending_) >= 32 * side_) flush();
  }

  /// Writes the rows in this order, each times its factor.
  void store(std::int64_t matrix, std::span<const std::int64_t> order, const double* factors) {
    if (side_ == 0) return;
    flush();
    for (std::int64_t place = 0; const std::int64_t i : order) {
      if (factors[i] != 1) {
        for (double& x : std::span(rows_[i], order.size())) x *= factors[i];
      }
      rows_.store(Window(*result_, matrix).part(place++, 1), i);
    }
  }

 private:
  struct Pending {
    double* x;
    double* y;
    double cosine;
    double sine;
  };

  /// A rotation's second row is usually the next one's first, and then stays in registers.
  template <class D, std::int64_t Vectors>
  void rotate_strip(std::int64_t first) const {
    for (const Pending *next = pending_.data(), *end = next + pending_.size(); next != end;) {
      double* row = next->x;
      // NOLINTNEXTLINE(modernize-avoid-c-arrays): a template argument would lose its attributes.
      typename D::Vector held[Vectors];
#pragma GCC unroll 16
      for (std::int64_t v = 0; v < Vectors; ++v) held[v] = D::at(row + first)[v];
      for (; next != end && next->x == row; row = next++->y) {
        const auto [x, y, cosine, sine] = *next;
#pragma GCC unroll 16
        for (std::int64_t v = 0; v < Vectors; ++v) {
          const typename D::Vector other = D::at(y + first)[v];
          D::at(x + first)[v] = cosine * held[v] + sine * other;
          held[v] = cosine * other - sine * held[v];
        }
      }
#pragma GCC unroll 16
      for (std::int64_t v = 0; v < Vectors; ++v) D::at(row + first)[v] = held[v];
    }
  }

  void flush() {
    with_doubles([&]<class D>(D /*vectors*/) {
      for_each_strip(0, side_, [&](std::int64_t first, auto columns) {
        rotate_strip<D, decltype(columns)::value / D::kLanes>(first);
      });
    });
    pending_.clear();
  }

  const graph::HostArray* result_;
  std::int64_t side_;
  Workspace rows_;
  std::vector<Pending> pending_;
};

/// The eigenvalue of `[[a, b], [b, c]]` that is nearer to `c`.
double wilkinson_shift(double a, double b, double c) {
  const double half_gap = (a - c) / 2;
  const double divisor = half_gap + std::copysign(std::sqrt(half_gap * half_gap + b * b), half_gap);
  return divisor == 0 ? c : c - b * b / divisor;
}

/// A band on its way to being diagonal. Its sweeps work on the rows from `low` to `high`.
class Band {
 public:
  Band(Arrays arguments, Arrays results)
      : given_(arguments.data()),
        values_(results[0]),
        side_(given_->shape.back()),
        band_(4, side_),
        left_(results, 1),
        right_(results, 2),
        order_(static_cast<std::size_t>(side_)) {
    values_.shape.back() = 1;
    values_.shape.push_back(side_);
  }

  void run(bool is_symmetric) {
    for (std::int64_t matrix = 0; matrix < matrix_count(*given_); ++matrix) {
      band_.load({*given_, matrix});
      left_.reset();
      right_.reset();
      const bool is_finite = std::isfinite(std::accumulate(d_, d_ + side_, 0.0) +
                                           std::accumulate(e_, e_ + side_, 0.0));
      if (is_finite) converge(is_symmetric);
      finish(matrix, is_symmetric, is_finite);
    }
  }

 private:
  void converge(bool is_symmetric) {
    int sweeps = 0;
    for (std::int64_t high = side_ - 1; high > 0;) {
      // Small blocks keep their own precision, unless it is out of reach. Then the matrix's serves.
      const double floor = sweeps < 10 ? kEps * kEps : kEps * (sweeps - 9);
      std::int64_t low = high;
      while (low > 0 &&
             std::abs(e_[low - 1]) > kEps / 2 * (std::abs(d_[low - 1]) + std::abs(d_[low])) + floor)
        --low;
      if (low > 0) e_[low - 1] = 0;
      if (low == high) {
        --high;
        sweeps = 0;
        continue;
      }
      JIFFY_ENSURE(++sweeps < 1000);
      if (is_symmetric) {
        sweep_tridiagonal(low, high);
      } else if (!split_at_zero(low, high, floor)) {
        sweep_bidiagonal(low, high);
      }
    }
  }

  void sweep_tridiagonal(std::int64_t low, std::int64_t high) {
    double x = d_[low] - wilkinson_shift(d_[high - 1], e_[high - 1], d_[high]);
    double bulge = e_[low];
    for (std::int64_t k = low; k < high; ++k) {
      const Givens rotation(x, bulge);
      const auto [length, c, s] = rotation;
      if (k > low) e_[k - 1] = length;
      const double mixed = s * (d_[k + 1] - d_[k]) + 2 * c * e_[k];
      d_[k] += s * mixed;
      d_[k + 1] -= s * mixed;
      x = e_[k] = c * mixed - e_[k];
      bulge = s * e_[k + 1];
      e_[k + 1] *= c;
      left_.rotate(k, k + 1, rotation);
    }
  }

  void sweep_bidiagonal(std::int64_t low, std::int64_t high) {
    const auto diagonal_of_square = [&](std::int64_t k) {
      return d_[k] * d_[k] + (k > low ? e_[k - 1] * e_[k - 1] : 0);
    };
    const double shift = wilkinson_shift(diagonal_of_square(high - 1), d_[high - 1] * e_[high - 1],
                                         diagonal_of_square(high));
    double x = d_[low] * d_[low] - shift;
    double bulge = d_[low] * e_[low];
    for (std::int64_t k = low; k < high; ++k) {
      const Givens of_columns(x, bulge);
      if (k > low) e_[k - 1] = of_columns.length;
      of_columns.apply(d_[k], e_[k]);
      const Givens of_rows(d_[k], of_columns.sine * d_[k + 1]);
      d_[k] = of_rows.length;
      d_[k + 1] *= of_columns.cosine;
      of_rows.apply(e_[k], d_[k + 1]);
      x = e_[k];
      bulge = of_rows.sine * e_[k + 1];
      e_[k + 1] *= of_rows.cosine;
      right_.rotate(k, k + 1, of_columns);
      left_.rotate(k, k + 1, of_rows);
    }
  }

  /// A sweep cannot pass a zero on the diagonal. If there is one, this clears the rest of its row.
  bool split_at_zero(std::int64_t low, std::int64_t high, double floor) {
    const auto is_zero = [&](double x) { return std::abs(x) <= floor; };
    const std::int64_t row = std::find_if(d_ + low, d_ + high, is_zero) - d_;
    if (row == high) return false;
    d_[row] = 0;
    double stray = std::exchange(e_[row], 0);
    for (std::int64_t k = row + 1; k <= high; ++k) {
      const Givens rotation(d_[k], stray);
      d_[k] = rotation.length;
      stray = 0;
      rotation.apply(e_[k], stray);
      left_.rotate(k, row, rotation);
    }
    return true;
  }

  void finish(std::int64_t matrix, bool is_symmetric, bool is_finite) {
    double* factors = band_[2];
    double* sorted = band_[3];
    const auto value = [&](std::int64_t i) { return is_symmetric ? d_[i] : std::abs(d_[i]); };
    std::iota(order_.begin(), order_.end(), 0);
    if (is_finite) {
      std::ranges::sort(order_, {}, [&](std::int64_t i) {
        return std::pair(is_symmetric ? value(i) : -value(i), i);
      });
    }
    std::fill_n(factors, side_, is_finite ? 1 : NAN);
    std::ranges::transform(order_, sorted, [&](std::int64_t i) { return value(i) * factors[i]; });
    band_.store({values_, matrix}, 3);
    left_.store(matrix, order_, factors);
    for (std::int64_t i = 0; i < side_; ++i) factors[i] = std::copysign(factors[i], d_[i]);
    right_.store(matrix, order_, factors);
  }

  const graph::HostArray* given_;
  /// As matrices of one row.
  graph::HostArray values_;
  std::int64_t side_;
  /// The two diagonals, and room for two more rows.
  Workspace band_;
  double* d_ = band_[0];
  double* e_ = band_[1];
  Basis left_;
  Basis right_;
  std::vector<std::int64_t> order_;
};

}  // namespace

void diagonalize_tridiagonal(Arrays arguments, Arrays results) {
  Band(arguments, results).run(true);
}

void diagonalize_bidiagonal(Arrays arguments, Arrays results) {
  Band(arguments, results).run(false);
}

}  // namespace jiffy::linalg::host
