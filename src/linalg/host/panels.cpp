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

/// `pivot_row` is room for one row.
template <class D>
void factor_lu(Workspace& a, std::int64_t rows, std::int64_t columns, double* pivot_row,
               std::int32_t* pivots) {
  const std::int64_t vectors = ceil_div(columns, D::kLanes);
  for (std::int64_t k = 0; k < columns; ++k) {
    std::int64_t best = k;
    double largest = std::abs(a[k][k]);
    for (std::int64_t i = k + 1; i < rows; ++i) {
      const double magnitude = std::abs(a[i][k]);
      best = magnitude > largest ? i : best;
      largest = std::max(largest, magnitude);
    }
    pivots[k] = static_cast<std::int32_t>(best);
    for (std::int64_t v = 0; v < vectors; ++v) {
      D::at(pivot_row)[v] = D::at(a[best])[v];
      D::at(a[best])[v] = D::at(a[k])[v];
      D::at(a[k])[v] = D::at(pivot_row)[v];
    }
    const double pivot = largest == 0 ? 1 : pivot_row[k];
    // The multipliers that share a vector with the columns still to come must stay as they are.
    const std::int64_t first = k / D::kLanes;
    std::fill(pivot_row + first * D::kLanes, pivot_row + k + 1, 0.0);
    for (std::int64_t i = k + 1; i < rows; ++i) {
      double* row = a[i];
      const double multiplier = row[k] / pivot;
      for (std::int64_t v = first; v < vectors; ++v)
        D::at(row)[v] -= multiplier * D::at(pivot_row)[v];
      row[k] = multiplier;
    }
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

void factor_lu_panel(Arrays arguments, Arrays results) {
  const Window each(arguments[0], 0);
  Workspace a(each.rows + 1, each.columns);
  for (std::int64_t at = 0; at < matrix_count(results[0]); ++at) {
    a.load({arguments[0], at});
    std::int32_t* pivots = reinterpret_cast<std::int32_t*>(results[1].first) + at * each.columns;
    with_doubles([&]<class D>(D /*vectors*/) {
      factor_lu<D>(a, each.rows, each.columns, a[each.rows], pivots);
    });
    a.store({results[0], at});
  }
}

}  // namespace jiffy::linalg::host
