#include "ops/indexing/lookup.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "base/fail.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/reduction.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"

namespace jiffy::detail {
namespace {

struct SetBits {
  std::array<std::int64_t, 8> places;
  std::int64_t count;
};

/// Of each byte.
constexpr auto kSetBits = [] {
  std::array<SetBits, 256> table{};
  for (std::size_t byte = 0; byte < table.size(); ++byte) {
    for (int bit = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1) != 0)
        table[byte].places[static_cast<std::size_t>(table[byte].count++)] = bit;
    }
  }
  return table;
}();

}  // namespace

Tensor as_indices(const char* operation, const Tensor& indices) {
  if (!is_integer(indices.dtype())) {
    fail(Error::Kind::type, "{}: indices must be integers, not {}; convert with astype", operation,
         indices.dtype());
  }
  // The upper half of uint64 must stay out of range, and not count from the end.
  return convert(indices.dtype() == uint64 ? minimum(indices, INT64_MAX) : indices, int64);
}

Tensor suspect_among(const Tensor& indices, const graph::Check& check) {
  // A run can also pass the end from a negative index, and is then shown as counted from the front.
  const bool may_pass_end = check.wraps && check.width > 1;
  const Tensor furthest =
      max(may_pass_end ? where(indices < 0, indices + check.extent, indices) : indices);
  return where(furthest >= check.limit(), furthest, min(indices));
}

Tensor clamped_indices(const Tensor& indices, const graph::Check& check) {
  const Tensor from_front =
      check.wraps ? where(indices < 0, indices + check.extent, indices) : indices;
  return maximum(minimum(from_front, check.limit() - 1), 0);
}

Tensor checked_indices(const Tensor& indices, std::int64_t extent, const graph::Lookup& lookup) {
  if (indices.size() == 0) return indices;
  const graph::Check check{extent, lookup.width, lookup.wraps};
  return after_check(clamped_indices(indices, check), suspect_among(indices, check), check);
}

bool is_same_each_turn(const Tensor& indices) {
  constexpr std::int64_t kMany = 32;
  return Trace::is_in_loop() && indices.size() >= kMany &&
         node_of(indices).trace < Trace::innermost_id();
}

Tensor flat_positions(const char* operation, const Tensor& x) {
  require_known(operation, x);
  std::vector<std::byte> flags;
  if (x.dtype() == bool_) {
    flags = x.to_bytes();
  } else {
    // Even a conversion would be traced inside a branch.
    const OutsideTraces outside;
    flags = convert(x, bool_).to_bytes();
  }
  const auto words = static_cast<std::int64_t>(flags.size() / 8 + 1);
  flags.resize(8 * static_cast<std::size_t>(words));
  // Each byte that is not 0 gets its top bit set, and the multiplication gathers those.
  const auto eight_from = [&](std::int64_t word) {
    constexpr Bits kLow = 0x7f7f7f7f7f7f7f7f;
    const Bits bytes = load_bits(flags.data() + 8 * word, uint64);
    return ((((bytes & kLow) + kLow) | bytes) & ~kLow) * 0x0002040810204081 >> 56;
  };
  std::int64_t count = 0;
  for (std::int64_t word = 0; word < words; ++word) count += kSetBits[eight_from(word)].count;
  if (count == 0) return make_literal(0, {0}, int64);
  // Eight are written each time, and those that are not wanted are then overwritten.
  Value positions = Value::allocate(Shape{count + 8}, int64);
  auto* next = reinterpret_cast<std::int64_t*>(positions.data);
  for (std::int64_t word = 0; word < words; ++word) {
    const SetBits& set = kSetBits[eight_from(word)];
    for (std::size_t at = 0; at < 8; ++at) next[at] = 8 * word + set.places[at];
    next += set.count;
  }
  positions.strides = row_major(Shape{count});
  return make_ready(std::move(positions), {count}, int64);
}

Tensor storable(const char* operation, const Tensor& value, const Tensor& target) {
  if (promote(operation, type_of(value), type_of(target)).dtype != target.dtype()) {
    fail(Error::Kind::type, "{}: assigning {} to {} could lose digits; convert it with astype",
         operation, value.dtype(), target.dtype());
  }
  return cast(operation, value, target.dtype());
}

Tensor spread_over(const char* operation, const Tensor& value, const Shape& part) {
  Dims shape = value.shape();
  while (shape.size() > part.size() && shape.front() == 1) shape = shape.subspan(1);
  const auto fits = [](std::int64_t own, std::int64_t wanted) { return own == wanted || own == 1; };
  if (shape.size() > part.size() ||
      !std::ranges::equal(shape, Dims(part).last(shape.size()), fits)) {
    fail("{}: cannot assign shape {} to a part of shape {}", operation, value.shape(), part);
  }
  return broadcast(detail::reshape(value, Shape(shape)), part);
}

}  // namespace jiffy::detail
