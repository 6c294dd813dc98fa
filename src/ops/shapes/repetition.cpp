// `tile` and `repeat`. Given plain counts, each is a broadcast between two reshapes.

#include <algorithm>
#include <utility>
#include <vector>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"

namespace jiffy {
namespace {

enum class Repeated : std::uint8_t { whole_axis, each_element };

/// `counts` has a count for each axis of `x`, and none is negative.
Tensor repeat_evenly(const char* operation, const Tensor& x, const Shape& counts, Repeated what) {
  Shape shape = x.shape();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (__builtin_mul_overflow(shape[axis], counts[axis], &shape[axis])) {
      fail("{}: shape {} repeated {} times has too many elements", operation, x.shape(), counts);
    }
  }
  check_shape(operation, shape);
  if (element_count(shape) == 0) return zeros(shape, x.dtype());

  graph::View copies = graph::View::origin(shape.size());
  Shape spread;
  const auto add_axis = [&](std::int64_t extent, std::size_t axis, std::int64_t step) {
    // Leaving these out keeps the rank within the limit.
    if (extent == 1) return;
    spread.push_back(extent);
    copies.add_axis(extent, axis, step);
  };
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (what == Repeated::whole_axis) add_axis(counts[axis], axis, 0);
    add_axis(x.shape()[axis], axis, 1);
    if (what == Repeated::each_element) add_axis(counts[axis], axis, 0);
  }
  check_shape(operation, spread);
  return detail::reshape(detail::view(x, copies, spread), shape);
}

std::vector<std::int64_t> read_repeats(const Tensor& repeats, std::int64_t extent) {
  if (!is_integer(repeats.dtype())) {
    fail(Error::Kind::type, "repeat: the counts must be integers, not {}; convert with astype",
         repeats.dtype());
  }
  if (repeats.ndim() > 1 || (repeats.size() != 1 && repeats.size() != extent)) {
    fail("repeat: counts of shape {} do not suit an axis of extent {}; give one, or one for each",
         repeats.shape(), extent);
  }
  detail::require_known("repeat", repeats);
  std::vector<std::int64_t> counts = repeats.to_vector<std::int64_t>();
  for (const std::int64_t count : counts) {
    if (count < 0) fail("repeat: a count cannot be {}", count);
  }
  return counts;
}

Tensor repeat_unevenly(const Tensor& x, const std::vector<std::int64_t>& counts, std::size_t axis) {
  Shape shape = x.shape();
  shape[axis] = 0;
  for (const std::int64_t count : counts) {
    if (__builtin_add_overflow(shape[axis], count, &shape[axis])) {
      fail("repeat: the counts add up to more than int64 holds");
    }
  }
  check_shape("repeat", shape);
  if (element_count(shape) == 0) return zeros(shape, x.dtype());
  const Shape total{shape[axis]};
  detail::Value sources = detail::Value::allocate(total, int64);
  auto* next = reinterpret_cast<std::int64_t*>(sources.data);
  for (std::size_t at = 0; at < counts.size(); ++at) {
    next = std::fill_n(next, counts[at], static_cast<std::int64_t>(at));
  }
  const Tensor indices = detail::make_ready(std::move(sources), total, int64);
  return detail::gather(x, indices, {.axis = axis});
}

Shape with_leading_ones(const Shape& shape, std::size_t rank) {
  Shape result(Shape::filled(rank - shape.size(), 1));
  result.append(shape);
  return result;
}

}  // namespace

Tensor tile(const Tensor& x, const Shape& repetitions) {
  check_shape("tile", repetitions);
  const std::size_t rank = std::max(x.shape().size(), repetitions.size());
  const Tensor source = detail::reshape(detail::strong(x), with_leading_ones(x.shape(), rank));
  return repeat_evenly("tile", source, with_leading_ones(repetitions, rank), Repeated::whole_axis);
}

Tensor repeat(const Tensor& x, const Tensor& repeats, std::optional<std::int64_t> axis) {
  const Tensor source = axis ? x : flatten(x);
  const std::size_t along = normalize_axis("repeat", axis.value_or(0), source.shape().size());
  const std::vector<std::int64_t> counts = read_repeats(repeats, source.shape()[along]);
  if (counts.size() != 1) return repeat_unevenly(source, counts, along);
  Shape each(Shape::filled(source.shape().size(), 1));
  each[along] = counts.front();
  return repeat_evenly("repeat", source, each, Repeated::each_element);
}

}  // namespace jiffy
