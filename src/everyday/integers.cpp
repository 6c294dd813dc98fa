// The functions of `math.hpp` that work on integers and their bits.

#include <array>
#include <utility>

#include "base/fail.hpp"
#include "everyday/arguments.hpp"
#include "jiffy/everyday/math.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/transform/control_flow.hpp"
#include "ops/elementwise/operands.hpp"
#include "ops/indexing/along_axis.hpp"
#include "ops/shapes/joining.hpp"
#include "tensor/bundle.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

/// Euclid's algorithm, until every element has finished.
Tensor common_divisor(const char* operation, const Tensor& a, const Tensor& b) {
  const auto [first, second] = detail::operands_for(operation, graph::Fn::shift_left, a, b);
  const auto proceeds = [](std::span<const Tensor> pair) { return any(pair[1]); };
  const auto step = [](std::span<const Tensor> pair) {
    return std::vector{where(pair[1] == 0, pair[0], pair[1]), pair[0] % pair[1]};
  };
  const std::vector start{detail::typed(first), detail::typed(second)};
  return abs(detail::while_leaves(proceeds, step, start).front());
}

/// A shape in which a new axis, of a byte's eight bits, follows `along`'s.
Shape with_bit_axis(const everyday::Along& along, std::int64_t bytes) {
  const Shape outer = along.shape_with(bytes);
  Shape shape(Dims(outer).first(along.axis + 1));
  shape.push_back(8);
  shape.append(Dims(outer).subspan(along.axis + 1));
  return shape;
}

/// What each of a byte's bits is worth.
Tensor bit_values(BitOrder order) {
  return order == BitOrder::big ? asarray<std::uint8_t>({128, 64, 32, 16, 8, 4, 2, 1})
                                : asarray<std::uint8_t>({1, 2, 4, 8, 16, 32, 64, 128});
}

Tensor bitwise_count_formula(const Tensor& x) {
  if (x.dtype() == bool_) return astype(x, uint8);
  detail::check_kind("bitwise_count", graph::kIntegers, x.dtype());
  const bool is_long = size_of(x.dtype()) == 8;
  const Tensor size = is_signed_integer(x.dtype()) ? abs(astype(x, is_long ? int64 : int32)) : x;
  // Neighbouring fields of 1, 2 and 4 bits add up in place, and a product then adds the bytes.
  const auto each_byte = [&](std::int64_t byte) {
    return byte * (is_long ? 0x0101010101010101 : 0x01010101);
  };
  Tensor sums = astype(size, is_long ? uint64 : uint32);
  sums -= (sums >> 1) & each_byte(0x55);
  sums = (sums & each_byte(0x33)) + ((sums >> 2) & each_byte(0x33));
  sums = (sums + (sums >> 4)) & each_byte(0x0f);
  return astype((sums * each_byte(1)) >> (is_long ? 56 : 24), uint8);
}

Tensor packbits_formula(const Tensor& x, std::optional<std::int64_t> axis, BitOrder order) {
  if (x.dtype() != bool_) detail::check_kind("packbits", graph::kIntegers, x.dtype());
  const everyday::Along along("packbits", astype(astype(x, bool_), uint8), axis);
  const std::int64_t bytes = ceil_div(along.extent(), 8);
  const std::int64_t spare = 8 * bytes - along.extent();
  const Tensor whole =
      spare == 0
          ? along.x
          : detail::join("packbits", {along.x, zeros(along.shape_with(spare), uint8)}, along.axis);
  const Tensor bits = jiffy::reshape(whole, with_bit_axis(along, bytes));
  // Products of floats are the quickest, and these are exact.
  return astype(tensordot(astype(bits, float32), bit_values(order), along.axis + 1, 0), uint8);
}

Tensor unpackbits_formula(const Tensor& x, std::optional<std::int64_t> axis,
                          std::optional<std::int64_t> count, BitOrder order) {
  if (x.dtype() != uint8) fail(Error::Kind::type, "unpackbits: it takes uint8, not {}", x.dtype());
  const everyday::Along along("unpackbits", x, axis);
  const std::int64_t length = 8 * along.extent();
  const Tensor masks =
      detail::laid_along(bit_values(order), along.axis + 1, along.x.shape().size() + 1);
  const Tensor are_set = (expand_dims(along.x, along.axis + 1) & masks) != 0;
  const Tensor bits = jiffy::reshape(astype(are_set, uint8), along.shape_with(length));
  const std::int64_t kept = !count ? length : *count < 0 ? length + *count : *count;
  if (kept < 0) fail("unpackbits: a count of {} drops more than all {} bits", *count, length);
  if (kept <= length) return detail::range_along(bits, along.axis, 0, kept);
  return detail::join("unpackbits", {bits, zeros(along.shape_with(kept - length), uint8)},
                      along.axis);
}

}  // namespace

Tensor gcd(const Tensor& a, const Tensor& b) {
  return detail::bundled<common_divisor>("gcd", a, b);
}

Tensor lcm(const Tensor& a, const Tensor& b) {
  return abs(floor_divide(a, detail::bundled<common_divisor>("lcm", a, b)) * b);
}

Tensor bitwise_count(const Tensor& x) { return detail::bundled<bitwise_count_formula>(x); }

Tensor packbits(const Tensor& x, std::optional<std::int64_t> axis, BitOrder order) {
  return detail::bundled<packbits_formula>(x, axis, order);
}

Tensor unpackbits(const Tensor& x, std::optional<std::int64_t> axis,
                  std::optional<std::int64_t> count, BitOrder order) {
  return detail::bundled<unpackbits_formula>(x, axis, count, order);
}

}  // namespace jiffy
