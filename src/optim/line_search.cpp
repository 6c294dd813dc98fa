#include "optim/line_search.hpp"

#include <cmath>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/transform/control_flow.hpp"

// The search keeps the `best` probe so far. It strides outwards until the minimum is bracketed
// between that and a `far` one, and then narrows the bracket. Its safeguards are PyTorch's.

namespace jiffy::optim {
namespace {

constexpr double kSufficientDecrease = 1e-4;
constexpr double kSufficientFlattening = 0.9;
constexpr int kMostProbes = 26;

/// The loss and its slope at a distance.
struct Probe {
  Tensor distance;
  Tensor loss;
  Tensor slope;
  JIFFY_FIELDS(distance, loss, slope);
};

Probe either(const Tensor& condition, const Probe& a, const Probe& b) {
  return tree::map([&](const Tensor& x, const Tensor& y) { return where(condition, x, y); }, a, b);
}

/// Where the cubic through two probes is least, within bounds. With no minimum, it is their middle.
Tensor cubic_minimum(const Probe& a, const Probe& b, const Tensor& lower, const Tensor& upper) {
  const Tensor span = b.distance - a.distance;
  const Tensor bend = a.slope + b.slope - 3 * (b.loss - a.loss) / span;
  const Tensor root = sign(span) * sqrt(square(bend) - a.slope * b.slope);
  const Tensor least = b.distance - span * (b.slope + root - bend) / (b.slope - a.slope + 2 * root);
  return where(isnan(least), (lower + upper) / 2, clip(least, lower, upper));
}

struct Bracket {
  Probe best;
  Tensor best_gradient;
  Probe far;
  /// Whether `far` means anything yet.
  Tensor is_closed;
  /// Whether the last probe was allowed close to an end, which the next may not be.
  Tensor was_near_end;
  Tensor next_distance;
  Tensor probes;
  Tensor is_done;
  JIFFY_FIELDS(best, best_gradient, far, is_closed, was_near_end, next_distance, probes, is_done);

  /// Chooses the next distance. `earlier` was the best before the last probe.
  void aim(const Probe& earlier) {
    const Tensor stride = best.distance - earlier.distance;
    const Tensor beyond =
        cubic_minimum(earlier, best, best.distance + 0.01 * stride, 10 * best.distance);
    const Tensor lower = minimum(best.distance, far.distance);
    const Tensor upper = maximum(best.distance, far.distance);
    const Tensor within = cubic_minimum(best, far, lower, upper);
    const Tensor margin = 0.1 * (upper - lower);
    const Tensor gap = minimum(upper - within, within - lower);
    const Tensor is_near_end = is_closed & (gap < margin);
    const Tensor is_moved = is_near_end & (was_near_end | (gap <= 0));
    const Tensor inside = where(is_moved, clip(within, lower + margin, upper - margin), within);
    next_distance = where(is_closed, inside, beyond);
    was_near_end = is_near_end & !is_moved;
  }
};

}  // namespace

LineMinimum search_line(const LineSearch& search) {
  const auto probe_of = [&](const Tensor& distance, const Evaluation& found) {
    return Probe{distance, found.loss, astype(vecdot(found.gradient, search.direction), float64)};
  };
  const Probe origin = probe_of(zeros({}, float64), search.origin);
  const Tensor reach = vector_norm(search.direction, std::nullopt, false, HUGE_VAL);

  const auto narrow = [&](Bracket bracket) {
    const Evaluation found = search.evaluate(bracket.next_distance);
    const Probe probe = probe_of(bracket.next_distance, found);
    const Probe earlier = bracket.best;
    const Tensor needed = origin.loss + kSufficientDecrease * probe.distance * origin.slope;
    // A loss that is NaN is no better, so the search backs away from it.
    const Tensor is_better =
        (probe.loss <= needed) & (probe.loss < earlier.loss) & isfinite(probe.slope);
    const Tensor onwards = where(bracket.is_closed, bracket.far.distance - earlier.distance, 1);
    const Tensor is_past = probe.slope * onwards >= 0;
    bracket.far = either(is_better, either(is_past, earlier, bracket.far), probe);
    bracket.best = either(is_better, probe, earlier);
    bracket.best_gradient = where(is_better, found.gradient, bracket.best_gradient);
    bracket.is_closed |= is_past | !is_better;
    bracket.aim(earlier);

    const Tensor is_flat = abs(probe.slope) <= -kSufficientFlattening * origin.slope;
    const Tensor width = abs(bracket.far.distance - bracket.best.distance) * reach;
    bracket.probes += 1;
    bracket.is_done = (is_better & is_flat) | (bracket.is_closed & (width < search.tolerance)) |
                      (bracket.probes >= kMostProbes);
    return bracket;
  };
  const Tensor no = zeros({}, bool_);
  const Bracket last = while_loop([](const Bracket& bracket) { return !bracket.is_done; }, narrow,
                                  Bracket{.best = origin,
                                          .best_gradient = search.origin.gradient,
                                          .far = origin,
                                          .is_closed = no,
                                          .was_near_end = no,
                                          .next_distance = search.first_distance,
                                          .probes = zeros({}, int64),
                                          .is_done = !(origin.slope < 0)});
  return {last.best.distance, {last.best.loss, last.best_gradient}};
}

}  // namespace jiffy::optim
