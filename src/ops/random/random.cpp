#include "jiffy/ops/random.hpp"

#include <cstddef>
#include <numbers>
#include <optional>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "ops/random/draws.hpp"
#include "ops/random/truncated_normal.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

using detail::check_floating;
using detail::open_unit_interval;
using detail::parameter;
using detail::plain_value;
using detail::unit_interval;

/// A bound of `integers`, in int64. `beyond` is 1 for the open end.
Tensor integer_bound(const Tensor& bound, std::int64_t beyond, const Shape& shape, DType dtype) {
  if (!is_integer(bound.dtype()) || bound.dtype() == uint64) {
    fail(Error::Kind::type,
         "integers: the bounds must be integers that fit int64, not {}; convert with astype",
         bound.dtype());
  }
  Tensor wide = parameter("integers", bound, shape, int64);
  if (dtype == int64) return wide;
  if (const auto number = plain_value<std::int64_t>(bound); number && *number > INT64_MIN) {
    detail::check_fits("integers", *number - beyond, dtype);
  }
  if (dtype == uint64) return maximum(wide, 0);
  const std::int64_t count = std::int64_t{1} << (8 * size_of(dtype));
  const std::int64_t lowest = is_signed_integer(dtype) ? -count / 2 : 0;
  return clip(wide, lowest, lowest + count - 1 + beyond);
}

}  // namespace

Rng::Rng(std::uint64_t seed)
    : key(asarray<std::uint64_t>({seed}, {})), counter(asarray<std::uint64_t>({0}, {})) {}

Tensor Rng::bits(const Shape& shape) {
  check_shape("Rng", shape);
  if (key.ndim() != 0) {
    fail("Rng: this one holds streams of shape {}, from split; draw from it inside vmap",
         key.shape());
  }
  const std::int64_t count = element_count(shape);
  const Tensor positions = astype(detail::iota(count, int64), uint64) + counter;
  const Tensor flat =
      detail::map(graph::Fn::threefry, {detail::broadcast(key, {count}), positions}, uint64);
  counter += count;
  return detail::reshape(flat, shape);
}

Tensor Rng::uniform(const Shape& shape, const Tensor& low, const Tensor& high, DType dtype) {
  check_floating("uniform", dtype);
  const Tensor from = parameter("uniform", low, shape, dtype);
  const Tensor to = parameter("uniform", high, shape, dtype);
  const Tensor start = detail::widened(from);
  const Tensor value =
      astype(start + (to - start) * unit_interval(bits(shape), start.dtype()), dtype);
  // Rounding can reach the open end.
  return where(value == to, from, value);
}

Tensor Rng::normal(const Shape& shape, const Tensor& mean, const Tensor& deviation, DType dtype) {
  check_floating("normal", dtype);
  const DType wide = arithmetic_type(dtype);
  const Tensor centre = parameter("normal", mean, shape, wide);
  const Tensor spread = parameter("normal", deviation, shape, wide);
  // The Box-Muller transform.
  const Tensor radius = sqrt(-2 * log(1 - unit_interval(bits(shape), wide)));
  const Tensor angle = 2 * std::numbers::pi * unit_interval(bits(shape), wide);
  return astype(centre + spread * (radius * cos(angle)), dtype);
}

Tensor Rng::truncated_normal(const Shape& shape, const Tensor& lower, const Tensor& upper,
                             DType dtype) {
  check_floating("truncated_normal", dtype);
  const detail::AuxiliaryScope auxiliary(dtype != float64);
  // The bounds are rounded first, so that rounding a value cannot take it past them.
  const Tensor from = astype(parameter("truncated_normal", lower, shape, dtype), float64);
  const Tensor to = astype(parameter("truncated_normal", upper, shape, dtype), float64);
  const auto low = plain_value<double>(lower);
  const auto high = plain_value<double>(upper);
  if (low && high && !(*low < *high)) {
    fail("truncated_normal: the lower bound, {}, must be below the upper, {}", *low, *high);
  }
  const bool is_central = low && high && *low < detail::kNormalTail && *high > -detail::kNormalTail;
  const auto quantile =
      is_central ? detail::central_normal_quantile : detail::truncated_normal_quantile;
  return astype(clip(quantile(open_unit_interval(bits(shape)), from, to), from, to), dtype);
}

Tensor Rng::integers(const Shape& shape, const Tensor& low, const Tensor& high, DType dtype) {
  if (!is_integer(dtype))
    fail(Error::Kind::type, "integers: the dtype must be an integer, not {}", dtype);
  const Tensor from = integer_bound(low, 0, shape, dtype);
  const Tensor to = integer_bound(high, 1, shape, dtype);
  const auto first = plain_value<std::int64_t>(low);
  const auto end = plain_value<std::int64_t>(high);
  if (first && end && *first >= *end)
    fail("integers: there are none from {} up to {}", *first, *end);
  const Tensor range = astype(where(from < to, to - from, 1), uint64);
  // The remainder favours some values by at most the range over 2^64.
  return astype(astype(bits(shape) % range, int64) + from, dtype);
}

Tensor Rng::bernoulli(const Shape& shape, const Tensor& probability) {
  const detail::AuxiliaryScope auxiliary(true);
  // In float32 no probability could be between 0 and 2^-24.
  const Tensor threshold = parameter("bernoulli", probability, shape, float64);
  if (const auto number = plain_value<double>(probability);
      number && !(*number >= 0 && *number <= 1)) {
    fail("bernoulli: the probability must be from 0 to 1, not {}", *number);
  }
  return unit_interval(bits(shape), float64) < threshold;
}

Tensor Rng::categorical(const Tensor& logits, const CategoricalOptions& options) {
  const std::size_t rank = logits.shape().size();
  const std::size_t along = normalize_axis("categorical", options.axis, rank);
  if (logits.shape()[along] == 0) {
    fail("categorical: axis {} of shape {} holds no classes", along, logits.shape());
  }
  const Shape batch = without_axes(logits.shape(), axis_bit(along));
  Shape shape = options.shape.value_or(batch);
  if (broadcast_shapes("categorical", batch, shape) != shape) {
    fail("categorical: logits of shape {} are for a larger result than {}", logits.shape(), shape);
  }
  shape.push_back(logits.shape()[along]);
  check_shape("categorical", shape);
  const detail::AuxiliaryScope auxiliary(logits.dtype() != float64);
  const Tensor scores = astype(detail::move_axes(logits, along, rank - 1), float64);
  // The Gumbel-max trick. The noise is finite, and the shift keeps huge logits from absorbing it.
  return argmax(scores - max(scores, -1, true) - log(-log(open_unit_interval(bits(shape)))), -1);
}

Tensor Rng::permutation(std::int64_t count) {
  check_shape("permutation", {count});
  return detail::argsort(bits({count}));
}

Tensor Rng::permutation(const Tensor& x, std::int64_t axis) {
  const std::size_t along = normalize_axis("permutation", axis, x.shape().size());
  return take(x, permutation(x.shape()[along]), axis);
}

Rng Rng::split(std::int64_t count) {
  check_shape("split", {count});
  Rng streams(0);
  streams.key = bits({count});
  streams.counter = zeros({count}, uint64);
  return streams;
}

}  // namespace jiffy
