#include "jiffy/everyday/calculus.hpp"

#include <algorithm>
#include <vector>

#include "base/fail.hpp"
#include "everyday/arguments.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/cumulative.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/ops/sorting.hpp"
#include "ops/elementwise/operands.hpp"
#include "ops/indexing/along_axis.hpp"
#include "ops/shapes/joining.hpp"
#include "tensor/bundle.hpp"
#include "tensor/complex.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

/// Between the knots, and constant beyond them.
Tensor interpolated(const Tensor& x, const Tensor& knots, const Tensor& values) {
  // The last knot starts a level piece.
  const Tensor next = concat({values(slice(1, {})), values(slice(-1, {}))});
  const Tensor widths = concat({diff(knots), ones({1}, knots.dtype())});
  // No point lies in a piece of no width.
  const Tensor slopes = (next - values) / where(widths == 0, 1, widths);
  const Tensor piece = searchsorted(knots(slice(1, {})), x, {.side = Side::right});
  const Tensor offset = clip(x, knots(0), knots(-1)) - take(knots, piece);
  const Tensor start = take(values, piece);
  const Tensor line = start + take(slopes, piece) * offset;
  // An infinite value at one end of a piece holds all along it, but for its other end.
  const Tensor infinite = where(offset == 0, start, take(values + next, piece));
  return where(isnan(line) & equal(x, x), infinite, line);
}

/// The distances between neighbouring samples: a scalar, or else one for each, along the axis.
Tensor gaps_between(const char* operation, const Tensor& positions, const everyday::Along& along) {
  if (positions.ndim() == 0) return positions;
  const std::size_t rank = along.x.shape().size();
  const Tensor laid =
      positions.ndim() == 1 ? detail::laid_along(positions, along.axis, rank) : positions;
  const std::int64_t from_end = along.signed_axis() - along.x.ndim();
  if (laid.ndim() < -from_end || laid.shape(from_end) != along.extent()) {
    fail("{}: positions of shape {} do not suit axis {} of shape {}", operation, positions.shape(),
         along.axis, along.x.shape());
  }
  // Integers are subtracted before they are rounded, and with a sign.
  return diff(is_inexact(laid.dtype()) ? laid : astype(laid, int64), {from_end});
}

Tensor unwrap_formula(const Tensor& x, std::optional<double> discont, std::int64_t axis,
                      double period) {
  detail::refuse_complex("unwrap", x.dtype());
  if (!(period > 0)) fail("unwrap: the period must be above 0, not {}", period);
  const everyday::Fractional work("unwrap", {x});
  const everyday::Along along("unwrap", work.in(x), axis);
  if (along.extent() < 2) return work.out(along.x);
  const Tensor jumps = diff(along.x, {axis});
  const Tensor size = abs(jumps);
  // A jump of an odd number of half periods keeps its direction.
  const Tensor turns = copysign(ceil(size / period - 0.5), jumps);
  const Tensor undone = where(size < discont.value_or(period / 2), 0, turns);
  return work.out(along.x - cumulative_sum(undone, axis, {.include_initial = true}) * period);
}

}  // namespace

Tensor interp(const Tensor& x, const Tensor& xp, const Tensor& fp, const InterpOptions& options) {
  const char* name = "interp";
  everyday::require_vector(name, "xp", xp);
  if (fp.shape() != xp.shape() || xp.size() == 0)
    fail("interp: xp and fp must be of one length, of 1 or more, not {} and {}", xp.shape(),
         fp.shape());
  detail::refuse_complex(name, std::max(x.dtype(), xp.dtype()));
  // Integer positions, such as times, can have more digits than the values have.
  const everyday::Fractional work(name, {x, xp, fp},
                                  size_of(xp.dtype()) >= 4 && is_integer(xp.dtype()));
  const Tensor at = work.in(x);
  const Tensor knots = work.in(xp);
  const Tensor values = work.in(fp);
  if (options.period) {
    if (options.period->ndim() != 0) fail("interp: the period must be a scalar");
    const Tensor given = abs(work.in(*options.period));
    const Tensor period = everyday::only_if(given != 0, given, "interp: the period cannot be 0");
    const Tensor order = argsort(knots % period);
    const auto ring = [&](const Tensor& listed, const Tensor& shift) {
      const Tensor sorted = take(listed, order);
      return concat({sorted(slice(-1, {})) - shift, sorted, sorted(slice(0, 1)) + shift});
    };
    return work.out(interpolated(at % period, ring(knots % period, period), ring(values, 0)));
  }
  Tensor result = detail::bundled<interpolated>(at, knots, values);
  if (options.left) result = where(at < knots(0), work.in(*options.left), result);
  if (options.right) result = where(at > knots(-1), work.in(*options.right), result);
  return work.out(result);
}

Tensor gradient(const Tensor& y, const Tensor& positions, std::int64_t axis,
                std::int64_t edge_order) {
  const char* name = "gradient";
  if (edge_order != 1 && edge_order != 2)
    fail("gradient: edge_order must be 1 or 2, not {}", edge_order);
  if (positions.ndim() > 1) everyday::require_vector(name, "the positions", positions);
  const everyday::Fractional work(name, {y});
  const everyday::Along along(name, work.in(y), axis);
  const std::int64_t count = along.extent();
  if (count <= edge_order) {
    fail("gradient: axis {} of shape {} needs at least {} samples", along.axis, y.shape(),
         edge_order + 1);
  }
  const Tensor gaps = work.in(gaps_between(name, positions, along));
  const auto gap = [&](std::int64_t start, std::int64_t length) {
    return gaps.ndim() == 0 ? gaps : detail::range_along(gaps, along.axis, start, length);
  };
  const auto slope = [&](std::int64_t start, std::int64_t length) {
    return (along.part(start + 1, start + 1 + length) - along.part(start, start + length)) /
           gap(start, length);
  };
  // The slope of a parabola through three samples, at the end of the outer gap.
  const auto end = [&](std::int64_t outer, std::int64_t inner) {
    Tensor first = slope(outer, 1);
    if (edge_order == 1) return first;
    return first + (first - slope(inner, 1)) * (gap(outer, 1) / (gap(outer, 1) + gap(inner, 1)));
  };
  const std::int64_t inside = count - 2;
  const Tensor middle =
      gaps.ndim() == 0 ? (along.part(2, count) - along.part(0, inside)) / (2 * gaps)
                       : (slope(0, inside) * gap(1, inside) + slope(1, inside) * gap(0, inside)) /
                             (gap(0, inside) + gap(1, inside));
  return work.out(detail::join(name, {end(0, 1), middle, end(inside, inside - 1)}, along.axis));
}

Tensor trapezoid(const Tensor& y, const Tensor& positions, std::int64_t axis) {
  const char* name = "trapezoid";
  const everyday::Fractional work(name, {y, positions});
  const everyday::Along along(name, work.in(y), axis);
  const Tensor gaps = work.in(gaps_between(name, positions, along));
  const std::int64_t pieces = std::max<std::int64_t>(along.extent() - 1, 0);
  const Tensor heights =
      along.part(0, pieces) + along.part(along.extent() - pieces, along.extent());
  const Tensor areas = detail::apply_binary(name, graph::Fn::multiply, heights, gaps);
  return work.out(sum(areas, along.signed_axis() - y.ndim()) * 0.5);
}

Tensor unwrap(const Tensor& x, std::optional<double> discont, std::int64_t axis, double period) {
  return detail::bundled<unwrap_formula>(x, discont, axis, period);
}

}  // namespace jiffy
