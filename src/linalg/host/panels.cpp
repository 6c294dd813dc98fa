#include "linalg/host/panels.hpp"

#include <algorithm>
#include <cmath>

namespace jiffy::linalg::host {
namespace {

/// In the columns from `start` to `end`: `x[i] = (x[i] - sum(factors[k] * x[k] for k < i)) /
/// divisor`.
template <class D>
void reduce_row(Workspace& x, std::int64_t i, std::int64_t end, const double* factors,
                double divisor, std::int64_t start = 0) {
  for_each_strip(start, end, [&](std::int64_t first, auto columns) {
    constexpr std::int64_t kVectors = decltype(columns)::value / D::kLanes;
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): a template argument would lose its attributes.
    typename D::Vector totals[kVectors];
#pragma GCC unroll 16
    for (std::int64_t v = 0; v < kVectors; ++v) totals[v] = D::at(x[i] + first)[v];
    for (std::int64_t k = 0; k < i; ++k) {
#pragma GCC unroll 16
      for (std::int64_t v = 0; v < kVectors; ++v) totals[v] -= factors[k] * D::at(x[k] + first)[v];
    }
#pragma GCC unroll 16
    for (std::int64_t v = 0; v < kVectors; ++v) D::at(x[i] + first)[v] = totals[v] / divisor;
  });
}

/// Solves for each row of `right`, as a column. `strip` is room for `kStrip` of those.
void substitute_rows(const Workspace& lower, const Window& right, const Window& solution,
                     Workspace& strip) {
  for (std::int64_t first = 0; first < right.rows; first += kStrip) {
    const Window columns = right.part(first, kStrip).transposed();
    strip.load(columns);
    with_doubles([&]<class D>(D /*vectors*/) {
      for (std::int64_t i = 0; i < columns.rows; ++i)
        reduce_row<D>(strip, i, columns.columns, lower[i], lower[i][i]);
    });
    strip.store(solution.part(first, kStrip).transposed());
  }
}

/// Overwrites `lower` by its factor. `upper` is room for the transpose, whose rows are vectors.
template <class D>
void factor_cholesky(Workspace& lower, Workspace& upper, std::int64_t side) {
  for (std::int64_t i = 0; i < side; ++i) {
    const std::int64_t first = i / kLine * kLine;
    for (std::int64_t k = 0; k < i; ++k) lower[i][k] = upper[k][i];
    double pivot = lower[i][i];
    for (std::int64_t k = 0; k < i; ++k) pivot -= lower[i][k] * lower[i][k];
    lower[i][i] = std::sqrt(pivot);
    std::fill(lower[i] + i + 1, lower[i] + side, 0.0);
    reduce_row<D>(upper, i, side, lower[i], lower[i][i], first);
  }
}

/// The two rows after the matrix's are room for the pivot's row, and for that times i.
template <class D, class T>
void factor_lu(Workspace& a, std::int64_t rows, std::int64_t columns, std::int32_t* pivots) {
  const auto numbers = [&](std::int64_t i) { return reinterpret_cast<T*>(a[i]); };
  const std::int64_t vectors = ceil_div(columns * kParts<T>, D::kLanes);
  typename D::Vector* pivot_row = D::at(a[rows]);
  for (std::int64_t k = 0; k < columns; ++k) {
    std::int64_t best = k;
    double largest = size_of_parts(numbers(k)[k]);
    for (std::int64_t i = k + 1; i < rows; ++i) {
      const double size = size_of_parts(numbers(i)[k]);
      best = size > largest ? i : best;
      largest = std::max(largest, size);
    }
    pivots[k] = static_cast<std::int32_t>(best);
    for (std::int64_t v = 0; v < vectors; ++v) {
      pivot_row[v] = D::at(a[best])[v];
      D::at(a[best])[v] = D::at(a[k])[v];
      D::at(a[k])[v] = pivot_row[v];
    }
    const T pivot = largest == 0 ? 1 : numbers(k)[k];
    // Complex division is slow, and is kept for a pivot whose reciprocal is out of range.
    const bool divides = kParts<T> == 1 || !(largest > 1e-300 && largest < 1e300);
    const T inverse = 1.0 / pivot;
    // The multipliers that share a vector with the columns still to come must stay as they are.
    const std::int64_t first = k * kParts<T> / D::kLanes;
    std::fill(a[rows] + first * D::kLanes, a[rows] + (k + 1) * kParts<T>, 0.0);
    if constexpr (kParts<T> == 2) {
      std::transform(numbers(rows), numbers(rows) + columns, numbers(rows + 1),
                     [](Complex z) { return Complex(-z.imag(), z.real()); });
    }
    const typename D::Vector* turned_row = D::at(a[rows + 1]);
    for (std::int64_t i = k + 1; i < rows; ++i) {
      typename D::Vector* row = D::at(a[i]);
      T& element = numbers(i)[k];
      const T multiplier = divides ? element / pivot : times(element, inverse);
      for (std::int64_t v = first; v < vectors; ++v) {
        row[v] -= std::real(multiplier) * pivot_row[v];
        if constexpr (kParts<T> == 2) row[v] -= multiplier.imag() * turned_row[v];
      }
      element = multiplier;
    }
  }
}

template <class T>
void factor_lu_panel(Arrays arguments, Arrays results) {
  const std::int64_t columns = results[1].shape.back();
  // A complex row is its parts in turn.
  const auto in_parts = [&](graph::HostArray array) {
    array.shape.resize(results[1].shape.size() + 1);
    array.shape.back() = columns * kParts<T>;
    return array;
  };
  const graph::HostArray given = in_parts(arguments[0]);
  const graph::HostArray factors = in_parts(results[0]);
  const std::int64_t rows = Window(given, 0).rows;
  Workspace a(rows + 2, columns * kParts<T>);
  for (std::int64_t at = 0; at < matrix_count(given); ++at) {
    a.load({given, at});
    std::int32_t* pivots = reinterpret_cast<std::int32_t*>(results[1].first) + at * columns;
    with_doubles([&]<class D>(D /*vectors*/) { factor_lu<D, T>(a, rows, columns, pivots); });
    a.store({factors, at});
  }
}

}  // namespace

void substitute_forward(Arrays arguments, Arrays results) {
  const std::int64_t side = arguments[0].shape.back();
  Workspace lower(side, side);
  Workspace strip(side, kStrip);
  for (std::int64_t at = 0; at < matrix_count(results[0]); ++at) {
    lower.load({arguments[0], at});
    substitute_rows(lower, Window(arguments[1], at).transposed(),
                    Window(results[0], at).transposed(), strip);
  }
}

void factor_cholesky_panel(Arrays arguments, Arrays results) {
  const std::int64_t side = arguments[0].shape.back();
  Workspace lower(side, side);
  Workspace upper(side, std::max(side, kStrip));
  for (std::int64_t at = 0; at < matrix_count(results[0]); ++at) {
    const Window panel(arguments[0], at);
    const Window factor(results[0], at);
    lower.load(panel.part(0, side));
    upper.load(panel.part(0, side).transposed());
    with_doubles([&]<class D>(D /*vectors*/) { factor_cholesky<D>(lower, upper, side); });
    lower.store(factor.part(0, side));
    substitute_rows(lower, panel.part(side, panel.rows), factor.part(side, panel.rows), upper);
  }
}

void factor_real_lu_panel(Arrays arguments, Arrays results) {
  factor_lu_panel<double>(arguments, results);
}

void factor_complex_lu_panel(Arrays arguments, Arrays results) {
  factor_lu_panel<Complex>(arguments, results);
}

}  // namespace jiffy::linalg::host
