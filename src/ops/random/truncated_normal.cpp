#include "ops/random/truncated_normal.hpp"

#include <numbers>

#include "jiffy/ops/elementwise.hpp"

namespace jiffy::detail {
namespace {

/// The density over the probability of exceeding `x`, for `x` in the tail: Laplace's continued
/// fraction.
Tensor normal_hazard(const Tensor& x) {
  Tensor fraction = x;
  for (int term = 20; term > 0; --term) fraction = x + term / fraction;
  return fraction;
}

/// For an interval in the upper tail. It works with logarithms of probabilities, which never
/// underflow, and with the distance from `start`, which keeps its digits.
Tensor tail_quantile(const Tensor& u, const Tensor& start, const Tensor& end) {
  const Tensor first_hazard = normal_hazard(start);
  // Minus the logarithm of the probability of going this much further, having reached `start`.
  const auto decay = [&](const Tensor& distance, const Tensor& hazard) {
    return distance * (start + distance / 2) + log(hazard / first_hazard);
  };
  // An infinite width would give NaN, and nothing lies further out than this.
  const Tensor width = minimum(end - start, 10);
  const Tensor target = -log1p(u * expm1(-decay(width, normal_hazard(start + width))));
  // Newton's method, from the root for a constant hazard ratio.
  const Tensor slope = 2 * target / start;
  Tensor distance = slope / (1 + sqrt(1 + slope / start));
  for (int step = 0; step < 2; ++step) {
    const Tensor hazard = normal_hazard(start + distance);
    distance -= (decay(distance, hazard) - target) / hazard;
  }
  return start + distance;
}

}  // namespace

Tensor central_normal_quantile(const Tensor& u, const Tensor& lower, const Tensor& upper) {
  constexpr double kBelowOne = 1 - 0x1p-53;
  const Tensor from = erf(lower / std::numbers::sqrt2);
  const Tensor to = erf(upper / std::numbers::sqrt2);
  return std::numbers::sqrt2 * erfinv(clip(from + (to - from) * u, -kBelowOne, kBelowOne));
}

Tensor truncated_normal_quantile(const Tensor& u, const Tensor& lower, const Tensor& upper) {
  const Tensor is_mirrored = upper <= -kNormalTail;
  const Tensor in_tail = (lower >= kNormalTail) | is_mirrored;
  // Where the tail is not wanted it gets a harmless interval, so that its gradient is no NaN.
  const Tensor start = where(in_tail, where(is_mirrored, -upper, lower), kNormalTail);
  const Tensor end = where(in_tail, where(is_mirrored, -lower, upper), 2 * kNormalTail);
  const Tensor tail = tail_quantile(where(is_mirrored, 1 - u, u), start, end);
  return where(in_tail, where(is_mirrored, -tail, tail), central_normal_quantile(u, lower, upper));
}

}  // namespace jiffy::detail
