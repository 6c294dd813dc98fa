#include "tensor/node.hpp"

#include <pthread.h>

#include "base/fail.hpp"

namespace jiffy::detail {
namespace {

constinit std::mutex edges_mutex;

bool drop_reference(Node& node) {
  return node.references.load(std::memory_order_acquire) == 1 ||
         count_down(node.references, 1, std::memory_order_acq_rel) == 1;
}

}  // namespace

Value Value::allocate(Dims shape, DType dtype) {
  Value value{.owner = runtime::Buffer(element_count(shape) * bytes_of(dtype)),
              .strides = row_major(shape)};
  value.data = value.owner.data();
  return value;
}

Value Value::viewed(const graph::View& view, DType dtype) const {
  return {owner, is_literal() ? nullptr : data + view.offset(strides) * bytes_of(dtype),
          view.strides(strides), literal};
}

void Node::make_ready(Value computed) {
  value = std::move(computed);
  ready.store(true, std::memory_order_release);
  if (!is_taped()) drop_inputs();
}

void Node::drop_inputs() {
  for (Node* input : inputs) {
    count_down(input->consumers);
    release(input);
  }
  inputs.clear();
  primitive.body.reset();
}

std::unique_lock<std::mutex> lock_edges() {
  // A child must not inherit the mutex from a thread that it does not have.
  [[maybe_unused]] static const int registered = pthread_atfork(
      [] { edges_mutex.lock(); }, [] { edges_mutex.unlock(); }, [] { edges_mutex.unlock(); });
  return std::unique_lock(edges_mutex);
}

void fail_without_value() {
  fail("a tensor has no value: it was default-constructed or moved from; assign to it first");
}

Tensor handle_to(Node& node) {
  count_up(node.references);
  return TensorAccess::adopt(&node);
}

void release(Node* node) noexcept {
  if (!drop_reference(*node)) return;
  // A worklist, because a chain may be deeper than the stack.
  SmallVector<Node*, 32> dead{node};
  while (!dead.empty()) {
    const Node* next = dead.back();
    dead.pop_back();
    for (Node* input : next->inputs) {
      count_down(input->consumers);
      if (drop_reference(*input)) dead.push_back(input);
    }
    delete next;
  }
}

Tensor make_ready(Value value, const Shape& shape, DType dtype, bool weak) {
  auto* node = new Node(shape, dtype);
  node->value = std::move(value);
  node->weak = weak;
  node->ready.store(true, std::memory_order_relaxed);
  return TensorAccess::adopt(node);
}

Tensor make_blank(const Shape& shape, DType dtype, bool weak) {
  runtime::Buffer owner(element_count(shape) * bytes_of(dtype));
  auto* node = new Node(shape, dtype);
  Tensor tensor = TensorAccess::adopt(node);
  node->value.data = owner.data();
  node->value.owner = std::move(owner);
  node->value.strides = row_major(shape);
  node->weak = weak;
  node->ready.store(true, std::memory_order_relaxed);
  return tensor;
}

Tensor row_major_copy(const Tensor& tensor) {
  Node& node = node_of(tensor);
  Value& value = node.value;
  const std::int64_t bytes = element_count(node.shape) * bytes_of(node.dtype);
  Value copy{.strides = row_major(node.shape)};
  if (bytes > 0 && value.owner.has_bytes() && is_row_major(node.shape, value.strides)) {
    copy.owner = value.owner.copy(value.data - value.owner.data(), bytes);
  } else {
    copy.owner = runtime::Buffer(bytes);
    copy_to_row_major(copy.owner.data(), value.address(), node.shape, value.strides, node.dtype);
    runtime::count_copied(bytes);
  }
  copy.data = copy.owner.data();
  return make_ready(std::move(copy), node.shape, node.dtype);
}

Tensor make_literal(Bits value, const Shape& shape, DType dtype, bool weak) {
  return make_ready({.strides = Strides::filled(shape.size(), 0), .literal = value}, shape, dtype,
                    weak);
}

}  // namespace jiffy::detail
