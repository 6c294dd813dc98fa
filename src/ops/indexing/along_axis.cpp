#include "ops/indexing/along_axis.hpp"

#include "tensor/record.hpp"

namespace jiffy::detail {

Tensor range_along(const Tensor& x, std::size_t axis, std::int64_t start, std::int64_t count,
                   std::int64_t step) {
  Shape shape = x.shape();
  shape[axis] = count;
  graph::View part = graph::View::origin(shape.size());
  part.start[axis] = start;
  for (std::size_t at = 0; at < shape.size(); ++at) {
    part.add_axis(shape[at], at, at == axis ? step : 1);
  }
  return view(x, part, shape);
}

Tensor position_along(const Tensor& x, std::size_t axis, std::int64_t position) {
  graph::View part = graph::View::origin(x.shape().size());
  part.start[axis] = position;
  for (std::size_t at = 0; at < x.shape().size(); ++at) {
    if (at != axis) part.add_axis(x.shape()[at], at);
  }
  return view(x, part, without_axes(x.shape(), axis_bit(axis)));
}

Tensor laid_along(const Tensor& vector, std::size_t axis, std::size_t rank) {
  Shape shape(Shape::filled(rank, 1));
  shape[axis] = vector.size();
  return detail::reshape(vector, shape);
}

Tensor narrow_iota(std::int64_t count) { return iota(count, count <= INT32_MAX ? int32 : int64); }

}  // namespace jiffy::detail
