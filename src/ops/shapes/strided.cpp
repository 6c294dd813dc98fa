#include "jiffy/ops/strided.hpp"

#include <bit>

#include "base/fail.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/tensor/tree.hpp"
#include "tensor/node.hpp"

namespace jiffy {
namespace {

void check_strided(const char* operation, const StridedArray& array) {
  check_shape(operation, array.shape);
  if (array.strides.size() != array.shape.size()) {
    fail("{}: shape {} needs a stride for each axis, not {} of them", operation, array.shape,
         array.strides.size());
  }
  if (array.data == nullptr && element_count(array.shape) > 0) {
    fail("{}: the data of a {}{} is null", operation, array.dtype, array.shape);
  }
}

}  // namespace

Tensor from_strided(const StridedArray& array) {
  check_strided("from_strided", array);
  if (element_count(array.shape) == 0) return zeros(array.shape, array.dtype);
  return detail::write_bytes(array.shape, array.dtype, [&](std::span<std::byte> own) {
    copy_to_row_major(own.data(), static_cast<const std::byte*>(array.data), array.shape,
                      array.strides, array.dtype);
  });
}

Tensor borrow_strided(const StridedArray& array) {
  check_strided("borrow_strided", array);
  if (element_count(array.shape) == 0) return zeros(array.shape, array.dtype);
  const std::size_t alignment = size_of(real_dtype(array.dtype));
  if (std::bit_cast<std::uintptr_t>(array.data) % alignment != 0) {
    fail("a {}{} whose address is no multiple of {} cannot be shared; copy it", array.dtype,
         array.shape, alignment);
  }
  // A foreign buffer is never unique, and so is never written.
  auto* first = const_cast<std::byte*>(static_cast<const std::byte*>(array.data));
  const Strides strides{std::span(array.strides)};
  const std::int64_t bytes = reach_of(array.shape, strides, array.dtype).bytes;
  return detail::make_ready(
      {.owner = runtime::Buffer(array.owner, bytes), .data = first, .strides = strides},
      array.shape, array.dtype);
}

StridedArray lend_strided(const Tensor& x) {
  eval(x);
  // Its share of the buffer keeps any program from reusing that.
  const auto value = std::make_shared<detail::Value>(detail::node_of(x).value);
  return {.data = value->address(),
          .dtype = x.dtype(),
          .shape = x.shape(),
          .strides = {value->strides.begin(), value->strides.end()},
          .owner = value};
}

}  // namespace jiffy
