// Operations on the bits of integers and floats.

#include <cmath>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "translate/arrays.hpp"

namespace jiffy::pjrt {
namespace {

using primitives::bitcast;

int width_of(DType dtype) { return 8 * static_cast<int>(size_of(dtype)); }

Tensor unsigned_bits(const Tensor& x) { return bitcast(x, unsigned_like(x.dtype())); }

/// Jiffy's shift brings in the sign of a signed integer, and zeros for an unsigned one.
template <DType (*Like)(DType)>
Tensor shifted_right(const Tensor& x, const Tensor& count) {
  const DType dtype = Like(x.dtype());
  return bitcast(bitcast(x, dtype) >> bitcast(count, dtype), x.dtype());
}

/// Adds neighbouring fields of 1 bit, then of 2, and so on.
Tensor count_ones(const Tensor& x) {
  Tensor counts = unsigned_bits(x);
  const std::uint64_t all = iinfo(counts.dtype()).max;
  for (int field = 1; field < width_of(x.dtype()); field *= 2) {
    const Tensor mask = full({}, all / ((std::uint64_t{1} << field) + 1), counts.dtype());
    counts = (counts & mask) + ((counts >> field) & mask);
  }
  return bitcast(counts, x.dtype());
}

Tensor count_leading_zeros(const Tensor& x) {
  Tensor smeared = unsigned_bits(x);
  for (int shift = 1; shift < width_of(x.dtype()); shift *= 2) smeared |= smeared >> shift;
  return bitcast(count_ones(~smeared), x.dtype());
}

/// Between widths, the narrower elements lie along a last axis, the lowest first.
Tensors bitcast_convert(const Call& call) {
  const Tensor& x = call[0];
  const DType dtype = call.result().dtype;
  const int from = width_of(x.dtype());
  const int to = width_of(dtype);
  if (x.dtype() == dtype) return {x};
  if (from == to) return {bitcast(x, dtype)};
  const DType wide = unsigned_like(from > to ? x.dtype() : dtype);
  const Tensor shifts = arange(0, std::max(from, to), std::min(from, to), wide);
  if (from > to)
    return {
        bitcast(astype(expand_dims(unsigned_bits(x), -1) >> shifts, unsigned_like(dtype)), dtype)};
  return {bitcast(sum(astype(unsigned_bits(x), wide) << shifts, -1, wide), dtype)};
}

/// Rounds to the nearest, ties to even. What the narrower exponent cannot hold becomes infinite, or
/// zero.
Tensors reduce_precision(const Call& call) {
  const auto [exponent_bits, mantissa_bits] = call.attributes<2>();
  const Tensor& x = call[0];
  const int own_mantissa = -std::ilogb(finfo(x.dtype()).eps);
  const int own_exponent = width_of(x.dtype()) - 1 - own_mantissa;
  Tensor result = x;
  if (const std::int64_t dropped = own_mantissa - mantissa_bits->number; dropped > 0) {
    const Tensor bits = unsigned_bits(x);
    const Tensor raised = bits + ((bits >> dropped) & 1) + ((std::int64_t{1} << (dropped - 1)) - 1);
    result = bitcast(raised >> dropped << dropped, x.dtype());
  }
  if (exponent_bits->number < own_exponent) {
    const int bias = (1 << (exponent_bits->number - 1)) - 1;
    const Tensor size = abs(result);
    const Tensor bounded = where(size >= std::ldexp(1.0, bias + 1), INFINITY, size);
    result = copysign(where(size < std::ldexp(1.0, 1 - bias), 0, bounded), x);
  }
  return {where(isnan(x), mantissa_bits->number > 0 ? x : abs(full_like(x, INFINITY)), result)};
}

/// (two words of keys, two of counters) to two words of random bits.
Tensors threefry(const Call& call) {
  const Shape shape = call.result().shape;
  const auto word = [&](std::size_t at) { return broadcast_to(call[at], shape); };
  const auto [first, second] = primitives::threefry(word(0), word(1), word(2), word(3));
  return {first, second};
}

/// The high and low words of each position in row-major order, where they fit in the low one.
Tensors counters(const Call& call) {
  const Shape shape = call.result().shape;
  Tensor low = zeros(shape, uint32);
  for (std::int64_t axis = 0; axis < low.ndim(); ++axis)
    low = low * low.shape(axis) + positions_along(shape, axis, uint32);
  return {zeros(shape, uint32), low};
}

constexpr auto kBitRules = std::to_array<Rule>({
    {"and_v1", binary<bitwise_and>},
    {"bitcast_convert_v1", bitcast_convert},
    {"count_leading_zeros_v1", unary<count_leading_zeros>},
    {"not_v1", unary<bitwise_invert>},
    {"or_v1", binary<bitwise_or>},
    {"popcnt_v1", unary<count_ones>},
    {"reduce_precision_v1", reduce_precision},
    {"shift_left_v1", binary<bitwise_left_shift>},
    {"shift_right_arithmetic_v1", binary<shifted_right<signed_like>>},
    {"shift_right_logical_v1", binary<shifted_right<unsigned_like>>},
    {"xor_v1", binary<bitwise_xor>},
    {"jiffy.iota_2x32_shape", counters},
    {"jiffy.threefry2x32", threefry},
});

}  // namespace

std::span<const Rule> bit_rules() { return kBitRules; }

DType unsigned_like(DType dtype) {
  const std::size_t size = size_of(dtype);
  return size == 1 ? uint8 : size == 2 ? uint16 : size == 4 ? uint32 : uint64;
}

DType signed_like(DType dtype) {
  const std::size_t size = size_of(dtype);
  return size == 1 ? int8 : size == 2 ? int16 : size == 4 ? int32 : int64;
}

Tensor in_total_order(const Tensor& x) {
  if (!is_floating(x.dtype())) return x;
  const Tensor bits = bitcast(x, signed_like(x.dtype()));
  return where(bits < 0, bits ^ iinfo(bits.dtype()).max, bits);
}

}  // namespace jiffy::pjrt
