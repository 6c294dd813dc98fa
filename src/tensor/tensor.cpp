#include "jiffy/tensor/tensor.hpp"

#include "base/fail.hpp"
#include "graph/scalar.hpp"
#include "jiffy/tensor/reads.hpp"
#include "jiffy/tensor/tree.hpp"
#include "tensor/complex.hpp"
#include "tensor/node.hpp"
#include "tensor/trace.hpp"

namespace jiffy {

using detail::node_of;
using detail::TensorAccess;

namespace {

/// Converts one element, from or to a complex dtype.
void convert_complex_element(const std::byte* source, DType from, std::byte* destination,
                             DType to) {
  const DType part = real_dtype(to);
  const auto converted = [&](std::size_t which) {
    const DType own = real_dtype(from);
    return graph::convert_bits(load_bits(source + which * size_of(own), own), own, part);
  };
  const Bits imag = is_complex(from) ? converted(1) : 0;
  store_bits(destination, to == bool_ ? converted(0) | imag : converted(0), part);
  if (to != bool_) store_bits(destination + size_of(part), imag, part);
}

/// Whether a trace or an observer may need to know what happens to it.
inline bool needs_care(const Tensor& handle) {
  const std::int64_t scope = TensorAccess::scope(handle).load(std::memory_order_relaxed);
  return detail::Trace::is_any_open() || scope < 0 ||
         scope < detail::unobserved_scope.load(std::memory_order_relaxed);
}

[[gnu::noinline]] void finish_copy(Tensor& made, const Tensor& other) noexcept {
  TensorAccess::scope(made).store(detail::Trace::innermost_scope(), std::memory_order_relaxed);
  // For observers.
  TensorAccess::node(other);
}

[[gnu::noinline]] void finish_move(Tensor& made, Tensor& other) noexcept {
  TensorAccess::scope(made).store(detail::Trace::innermost_scope(), std::memory_order_relaxed);
  if (TensorAccess::is_watched(other)) detail::note_change(other);
}

}  // namespace

Tensor::Tensor() noexcept : scope_(detail::Trace::innermost_scope()) {}

Tensor::Tensor(DType dtype, const void* number) : Tensor() {
  if (is_complex(dtype)) [[unlikely]] {
    const DType part = real_dtype(dtype);
    Tensor both = detail::from_parts(
        {{part, number}, {part, static_cast<const std::byte*>(number) + size_of(part)}});
    std::swap(node_, both.node_);
    return;
  }
  const Bits bits = load_bits(number, dtype);
  DType held = is_floating(dtype) ? float64 : int64;
  // A bool has no lower kind to defer to, and the upper half of uint64 fits nothing else.
  if (dtype == bool_ || (dtype == uint64 && from_bits<std::int64_t>(bits) < 0)) held = dtype;
  Tensor literal =
      detail::make_literal(held == dtype ? bits : graph::convert_bits(bits, dtype, held), {}, held,
                           held == float64 || held == int64);
  std::swap(node_, literal.node_);
}

// Outside traces, these call nothing, and so save no registers.
Tensor::Tensor(const Tensor& other) noexcept : node_(other.node_), scope_(0) {
  if (node_ != nullptr) count_up(node_->references);
  if (needs_care(other)) [[unlikely]]
    finish_copy(*this, other);
}

Tensor::Tensor(Tensor&& other) noexcept : node_(std::exchange(other.node_, nullptr)), scope_(0) {
  if (needs_care(other)) [[unlikely]]
    finish_move(*this, other);
}

inline bool Tensor::prepare_to_change() noexcept {
  const std::int64_t innermost = detail::Trace::innermost_scope();
  if (scope_.load(std::memory_order_relaxed) >= innermost) [[likely]]
    return false;
  detail::note_change(*this);
  return scope_.load(std::memory_order_relaxed) < innermost;
}

Tensor::~Tensor() {
  const auto with_care = [this]() __attribute__((noinline)) {
    // Assigning to a captured container replaces its tensors without assigning to any of them.
    if (prepare_to_change() && node_ != nullptr) detail::Trace::note_captured_change();
    if (node_ != nullptr) detail::release(node_);
  };
  if (detail::Trace::is_any_open() || TensorAccess::is_watched(*this)) [[unlikely]] {
    with_care();
  } else if (node_ != nullptr) {
    detail::release(node_);
  }
}

Tensor& Tensor::operator=(Tensor other) {
  if (prepare_to_change()) detail::Trace::fail_captured_change();
  std::swap(node_, other.node_);
  return *this;
}

DType Tensor::dtype() const { return node_of(*this).dtype; }
const Shape& Tensor::shape() const { return node_of(*this).shape; }
std::int64_t Tensor::shape(std::int64_t axis) const {
  return shape()[normalize_axis("shape", axis, shape().size())];
}
std::int64_t Tensor::ndim() const { return static_cast<std::int64_t>(shape().size()); }
std::int64_t Tensor::size() const { return element_count(shape()); }

std::size_t Tensor::readable_size() const {
  detail::evaluate({this, 1});
  return static_cast<std::size_t>(size());
}

void Tensor::read(DType dtype, void* destination) const {
  detail::Node& node = node_of(*this);
  auto* out = static_cast<std::byte*>(destination);
  const std::byte* first = node.value.address();
  if (dtype == node.dtype) {
    copy_to_row_major(out, first, node.shape, node.value.strides, dtype);
    return;
  }
  if (is_complex(dtype) || is_complex(node.dtype)) {
    detail::check_keeps_parts("reading a tensor", node.dtype, dtype);
    for_each_offset(node.shape, node.value.strides, [&](std::int64_t offset) {
      convert_complex_element(first + offset * bytes_of(node.dtype), node.dtype, out, dtype);
      out += size_of(dtype);
    });
    return;
  }
  const auto convert = graph::scalar_function(graph::Fn::convert, node.dtype, dtype);
  for_each_offset(node.shape, node.value.strides, [&](std::int64_t offset) {
    store_bits(out, convert(load_bits(first + offset * bytes_of(node.dtype), node.dtype), 0, 0),
               dtype);
    out += size_of(dtype);
  });
}

void Tensor::read_item(DType dtype, void* destination) const {
  if (size() != 1) fail("item: shape {} is not a single element; use to_vector", shape());
  detail::evaluate({this, 1});
  read(dtype, destination);
}

std::vector<std::byte> Tensor::to_bytes() const {
  std::vector<std::byte> bytes = detail::vector_of<std::byte>(readable_size() * size_of(dtype()));
  read(dtype(), bytes.data());
  return bytes;
}

}  // namespace jiffy
