#include "ops/indexing/lookup.hpp"

#include <algorithm>
#include <vector>

#include "base/fail.hpp"
#include "jiffy/base/allocation.hpp"
#include "jiffy/ops/creation.hpp"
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

Tensor checked_indices(const Tensor& indices, std::int64_t extent, const graph::Lookup& lookup) {
  if (indices.size() == 0) return indices;
  const Tensor from_front = lookup.wraps ? where(indices < 0, indices + extent, indices) : indices;
  const Tensor highest = max(indices);
  const std::int64_t last = extent - std::max<std::int64_t>(lookup.width, 1);
  // Looking up one index checks them all, if it is a bad one whenever there is any. A run can also
  // pass the end from a negative index, and is then shown as counted from the front.
  const Tensor furthest = lookup.width > 1 ? max(from_front) : highest;
  const Tensor suspect = where(furthest > last, furthest, min(indices));
  const Tensor found = gather(zeros({extent}, bool_), suspect, {0, lookup.width, lookup.wraps});
  return from_front + (lookup.width > 0 ? found(0) : found);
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
