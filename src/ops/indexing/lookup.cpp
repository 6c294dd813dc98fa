#include "ops/indexing/lookup.hpp"

#include <algorithm>
#include <vector>

#include "base/fail.hpp"
#include "jiffy/base/allocation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/reduction.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"

namespace jiffy::detail {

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
  // On the host, because even a conversion would be traced inside a branch.
  const std::vector<bool> flags = x.to_vector<bool>();
  std::vector<std::int64_t> positions =
      vector_of<std::int64_t>(static_cast<std::size_t>(std::ranges::count(flags, true)));
  for (std::size_t at = 0, next = 0; at < flags.size(); ++at) {
    if (flags[at]) positions[next++] = static_cast<std::int64_t>(at);
  }
  return asarray(positions);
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
