#include "linalg/arguments.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "jiffy/ops/debug.hpp"
#include "tensor/promote.hpp"
#include "tensor/record.hpp"

namespace jiffy::linalg {
namespace {

/// Calls `solver` with the first `count` axes of `b` among its columns, and takes them out again.
Tensor with_axes_as_columns(const Tensor& b, std::size_t count,
                            const std::function<Tensor(const Tensor&)>& solver) {
  if (count == 0) return solver(b);
  const std::size_t kept = b.shape().size() - count - 1;
  const Tensor moved = detail::move_axes(b, 0, kept, count);
  const Tensor x = solver(flatten(moved, static_cast<std::int64_t>(kept)));
  Shape shape = moved.shape();
  shape[kept - 1] = height(x);
  return detail::move_axes(jiffy::reshape(x, shape), kept, 0, count);
}

}  // namespace

void check_matrices(const char* operation, const Tensor& a) {
  if (a.ndim() < 2) fail("{}: shape {} has fewer than two axes", operation, a.shape());
}

void check_square(const char* operation, const Tensor& a) {
  check_matrices(operation, a);
  if (height(a) != width(a)) fail("{}: a matrix of shape {} is not square", operation, a.shape());
}

Input Input::matrices(const char* operation, const Tensor& given) {
  check_matrices(operation, given);
  const DType dtype = given.dtype() == bool_ || is_integer(given.dtype()) ? float32 : given.dtype();
  return {detail::widened(astype(given, dtype)), dtype};
}

Input Input::square(const char* operation, const Tensor& given) {
  check_square(operation, given);
  return matrices(operation, given);
}

Tensor Input::restore(const Tensor& result) const {
  return dtype == a.dtype() ? result : astype(result, dtype);
}

Tensor solve_system(const char* operation, const Tensor& a, const Tensor& b,
                    const std::function<Tensor(const Tensor&, const Tensor&)>& solver) {
  check_matrices(operation, a);
  if (b.ndim() == 1 && b.size() == height(a))
    return squeeze(solve_system(operation, a, as_column(b), solver), -1);
  if (b.ndim() < 2 || height(b) != height(a)) {
    fail(
        "{}: a matrix of shape {} needs a right side with {} rows, not shape {}; a stack of "
        "vectors needs a last axis of 1",
        operation, a.shape(), height(a), b.shape());
  }
  const DType dtype = detail::promote(operation, detail::type_of(a), detail::type_of(b)).dtype;
  const Input input = Input::matrices(operation, astype(a, dtype));
  Shape shape = jiffy::broadcast_shapes(operation, batched(a), batched(b));
  const std::size_t rank = shape.size();
  shape.append(Shape{height(b), width(b)});
  const Tensor right = broadcast_to(astype(b, input.a.dtype()), shape);
  if (a.size() == 0 || right.size() == 0)
    return zeros(batched(right, {width(a), width(b)}), input.dtype);

  // The first axes of the batch, along which the matrix stays the same.
  std::size_t shared = rank + 2 - a.shape().size();
  Dims own = a.shape();
  for (; shared < rank && own[0] == 1; ++shared) own = own.subspan(1);
  return input.restore(with_axes_as_columns(right, shared, [&](const Tensor& columns) {
    const Shape each = batched(columns, {height(a), width(a)});
    return solver(broadcast_to(jiffy::reshape(input.a, Shape(own)), each), columns);
  }));
}

Tensor for_each_matrix(const Tensor& vectors, const Tensor& a) {
  // The batch has lost only axes of extent 1.
  const Dims own = vectors.shape();
  const Shape kept(own.last(std::min(own.size(), a.shape().size() - 1)));
  return broadcast_to(jiffy::reshape(vectors, kept), batched(a, {width(vectors)}));
}

Tensors batch_as_columns(const Composite& solver, Arguments arguments,
                         const std::vector<bool>& is_batched, Dims settings) {
  const std::int64_t lanes = arguments[1].shape(0);
  if (!is_batched[1] || std::ranges::count(is_batched, true) > 1 || lanes == 0) return {};
  Tensors results;
  const Tensor x = with_axes_as_columns(arguments[1], 1, [&](const Tensor& columns) {
    Tensors folded(arguments.begin(), arguments.end());
    folded[1] = columns;
    results = apply_composite(solver, folded, settings);
    return results[0];
  });
  for (Tensor& result : results) {
    Shape shape{lanes};
    shape.append(result.shape());
    result = broadcast_to(result, shape);
  }
  results[0] = x;
  return results;
}

Tensor guarded(const Tensor& x, const Tensor& is_good, OnFailure on_failure, const char* operation,
               const char* cause) {
  if (on_failure == OnFailure::unchecked) return x;
  // A product, unlike a choice, makes the derivatives NaN too.
  if (on_failure == OnFailure::nan)
    return x * where(as_column(is_good), ones({}, real_dtype(x.dtype())), NAN);
  return check(x, is_good,
               text("{}: the matrix is {}; to get NaN instead, set on_failure", operation, cause));
}

}  // namespace jiffy::linalg
