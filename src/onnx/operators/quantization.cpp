// Integers that stand for real numbers, and codes that are packed in words.

#include <algorithm>
#include <bit>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "onnx/operators/operator.hpp"
#include "onnx/operators/windows.hpp"

namespace jiffy::onnx {
namespace {

/// A scale or a zero point is one number, or has one for each position along an axis, or is in a
/// shape that broadcasts already.
Tensor spread_along(const Tensor& numbers, std::int64_t axis, const Tensor& x) {
  if (numbers.size() == 1) return reshape(numbers, {});
  return broadcast_to(numbers.ndim() == 1 ? laid_along(numbers, axis, x.ndim()) : numbers,
                      x.shape());
}

/// It may also have one for each block along the node's axis.
Tensor spread_over_input(const Call& call, std::size_t input) {
  const Tensor x = call[0];
  if (call[input].size() == 1 || !call.flag("block_size"))
    return spread_along(call[input], call.integer("axis", 1), x);
  const std::int64_t axis = call.axis(x.ndim(), 1);
  const Tensor each = repeat(call.with_rank(input, x.ndim()), call.count("block_size"), axis);
  return broadcast_to(index_along(each, axis, slice(0, x.shape(axis))), x.shape());
}

/// The integer nearest to `x`, moved by a zero point and kept within that one's dtype.
Tensor saturated(const Tensor& x, const Tensor& zero_point) {
  const IntegerInfo range = iinfo(zero_point.dtype());
  const Tensor whole = round(widened(x));
  return astype(clip(whole + astype(zero_point, whole.dtype()), range.min, range.max), range.dtype);
}

Tensor quantized(const Call& call) {
  const DType precision =
      call.dtype("precision").value_or(is_floating(call[1].dtype()) ? call[1].dtype() : float32);
  return saturated(astype(call[0], precision) / astype(spread_over_input(call, 1), precision),
                   call.has(2) ? spread_over_input(call, 2)
                               : zeros({}, call.dtype("output_dtype").value_or(uint8)));
}

Tensor dequantized(const Call& call) {
  Tensor x = astype(call[0], int32);
  if (call.has(2)) x -= astype(spread_over_input(call, 2), int32);
  return astype(astype(x, float32) * spread_over_input(call, 1),
                call.dtype("output_dtype").value_or(call[1].dtype()));
}

Values dynamically_quantized(const Call& call) {
  const Tensor x = call[0];
  const Tensor low = minimum(min(x), 0);
  const Tensor range = maximum(max(x), 0) - low;
  const Tensor scale = where(range == 0, 1, range / 255);
  const Tensor zero_point = saturated(-low / scale, zeros({}, uint8));
  return {saturated(x / scale, zero_point), scale, zero_point};
}

/// An input less its zero point, as int32.
Tensor centred_integers(const Call& call, std::size_t input, std::size_t zero_point,
                        std::int64_t axis) {
  const Tensor x = astype(call[input], int32);
  return call.has(zero_point) ? x - astype(spread_along(call[zero_point], axis, x), int32) : x;
}

Tensor integer_product(const Call& call) {
  return matmul(centred_integers(call, 0, 2, -2), centred_integers(call, 1, 3, -1));
}

Tensor integer_convolution(const Call& call) {
  return convolved(call, centred_integers(call, 0, 2, 1), centred_integers(call, 1, 3, 0), {});
}

/// The operands' scales lie along these axes of their sums.
Tensor requantized(const Call& call, const Tensor& sums, std::int64_t first, std::int64_t second) {
  const auto scale = [&](std::size_t input, std::int64_t axis) {
    return spread_along(widened(call[input]), axis, sums);
  };
  return saturated(astype(sums, float32) * (scale(1, first) * scale(4, second) / scale(6, first)),
                   spread_along(call[7], first, sums));
}

Tensor quantized_product(const Call& call) {
  return requantized(
      call, matmul(centred_integers(call, 0, 2, -2), centred_integers(call, 3, 5, -1)), -2, -1);
}

Tensor quantized_convolution(const Call& call) {
  return requantized(call,
                     convolved(call, centred_integers(call, 0, 2, 1),
                               centred_integers(call, 3, 5, 0), call.optional(8)),
                     1, 1);
}

/// The value of each place in a number of so many digits, the least first.
Integers place_values(std::int64_t radix, std::int64_t count) {
  Integers places{1};
  while (std::ssize(places) < count) places.push_back(product_of({places.back(), radix}));
  return places;
}

/// Each number along the last axis becomes its digits.
Tensor to_digits(const Tensor& x, std::int64_t radix, std::int64_t count) {
  return flatten(floor_divide(expand_dims(x, -1), asarray(place_values(radix, count))) % radix, -2);
}

/// The reverse, with zeros to complete the last number.
Tensor from_digits(const Tensor& x, std::int64_t radix, std::int64_t count) {
  const std::int64_t numbers = (x.shape(-1) + count - 1) / count;
  const Tensor whole = with_borders(x, {{0, numbers * count - x.shape(-1)}});
  return sum(reshape_axes(whole, x.ndim() - 1, x.ndim(), {numbers, count}) *
                 asarray(place_values(radix, count)),
             -1);
}

/// Codes are the digits of groups, and the groups' bits are those of words.
struct Packing {
  std::int64_t axis;
  std::int64_t radix;
  std::int64_t group_size;
  std::int64_t group_bits;

  explicit Packing(const Call& call)
      : axis(call.axis(call[0].ndim(), -1)),
        radix(call.has("bits") ? 1 << std::min<std::int64_t>(call.count("bits"), 9)
                               : call.count("radix")),
        group_size(call.has("bits") ? 1 : call.count("group_size")) {
    if (radix < 2 || radix > 256) reject("a code must have from 2 to 256 values");
    const std::int64_t values = place_values(radix, group_size + 1).back();
    group_bits = static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(values - 1)));
  }
};

Tensor packed_codes(const Call& call) {
  const Packing packing(call);
  const DType word = call.dtype("output_type").value_or(uint8);
  const Tensor groups = from_digits(astype(moveaxis(call[0], packing.axis, -1), int64),
                                    packing.radix, packing.group_size);
  const Tensor words = from_digits(to_digits(groups, 2, packing.group_bits), 2, iinfo(word).bits);
  return moveaxis(astype(words, word), -1, packing.axis);
}

Tensor unpacked_codes(const Call& call) {
  const Packing packing(call);
  const std::int64_t count = checked_setting("count", call.known_integer(1), 0);
  const Tensor bits =
      to_digits(astype(moveaxis(call[0], packing.axis, -1), int64), 2, iinfo(call[0].dtype()).bits);
  const std::int64_t needed =
      (count + packing.group_size - 1) / packing.group_size * packing.group_bits;
  if (needed > bits.shape(-1))
    reject("{} codes need {} bits, not {}", count, needed, bits.shape(-1));
  const Tensor groups = from_digits(bits(ellipsis, slice(0, needed)), 2, packing.group_bits);
  const Tensor codes = to_digits(groups, packing.radix, packing.group_size);
  return moveaxis(astype(codes(ellipsis, slice(0, count)), uint8), -1, packing.axis);
}

constexpr auto kQuantization = std::to_array<Operator>({
    {"ConvInteger", "CCcc", &integer_convolution, kConvolutionAttributes},
    {"DequantizeLinear", "CCc", &dequantized, "axis block_size output_dtype"},
    {"DynamicQuantizeLinear", "X", &dynamically_quantized},
    {"MatMulInteger", "CCcc", &integer_product},
    {"Pack", "C", &packed_codes, "axis bits group_size output_type radix"},
    {"QLinearConv", "CCCCCCCCc", &quantized_convolution, kConvolutionAttributes},
    {"QLinearMatMul", "CCCCCCCC", &quantized_product},
    {"QuantizeLinear", "XCc", &quantized, "axis block_size output_dtype precision saturate"},
    {"Unpack", "CC", &unpacked_codes, "axis bits group_size radix"},
});

}  // namespace

Operators quantization_operators() { return kQuantization; }

}  // namespace jiffy::onnx
