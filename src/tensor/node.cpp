#include "tensor/node.hpp"

#include <pthread.h>

#include "base/fail.hpp"
#include "runtime/blocks.hpp"
#include "tensor/backlog.hpp"

namespace jiffy::detail {
namespace {

constinit std::mutex edges_mutex;
constinit std::mutex backlogs_mutex;

/// A child must not inherit a mutex from a thread that it does not have.
void guard_against_forks() {
  constexpr auto kLock = [] {
    edges_mutex.lock();
    backlogs_mutex.lock();
  };
  constexpr auto kUnlock = [] {
    backlogs_mutex.unlock();
    edges_mutex.unlock();
  };
  [[maybe_unused]] static const int registered = pthread_atfork(kLock, kUnlock, kUnlock);
}

/// The caller fills in its value.
Node* new_ready(const Shape& shape, DType dtype, bool weak) {
  auto* node = new Node(shape, dtype);
  node->weak = weak;
  node->ready.store(true, std::memory_order_relaxed);
  return node;
}

}  // namespace

void Value::take_storage(Dims shape, DType dtype) {
  std::int64_t count = 1;
  std::int64_t* stride = strides.extend(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; count *= shape[axis])
    stride[axis] = shape[axis] == 1 ? 0 : count;
  owner = runtime::Buffer(count * bytes_of(dtype));
  data = owner.data();
}

Value Value::viewed(const graph::View& view, DType dtype) const {
  return {owner, is_literal() ? nullptr : data + view.offset(strides) * bytes_of(dtype),
          view.strides(strides), literal, rest};
}

void* Node::operator new(std::size_t /*bytes*/) {
  return runtime::Blocks::of_this_thread().allocate(sizeof(Node));
}

void Node::operator delete(void* node) {
  runtime::Blocks::of_this_thread().free(node, sizeof(Node));
}

void Node::make_ready(Value&& computed) {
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
  if (os::has_one_thread()) return {};
  guard_against_forks();
  return std::unique_lock(edges_mutex);
}

std::unique_lock<std::mutex> lock_backlogs() {
  if (os::has_one_thread()) return {};
  guard_against_forks();
  return std::unique_lock(backlogs_mutex);
}

void fail_without_value() {
  fail("a tensor has no value: it was default-constructed or moved from; assign to it first");
}

void destroy(Node* node) noexcept {
  // A worklist, because a chain may be deeper than the stack.
  SmallVector<Node*, 32> dead;
  for (;; dead.pop_back()) {
    if (node->listed != nullptr) drop_from_backlog(*node);
    for (Node* input : node->inputs) {
      count_down(input->consumers);
      if (drop_reference(*input)) dead.push_back(input);
    }
    delete node;
    if (dead.empty()) return;
    node = dead.back();
  }
}

Tensor make_ready(Value value, const Shape& shape, DType dtype, bool weak) {
  Node* node = new_ready(shape, dtype, weak);
  node->value = std::move(value);
  return TensorAccess::adopt(node);
}

Tensor make_blank(const Shape& shape, DType dtype, bool weak) {
  Node* node = new_ready(shape, dtype, weak);
  Tensor tensor = TensorAccess::adopt(node);
  node->value.take_storage(shape, dtype);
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
  Node* node = new_ready(shape, dtype, weak);
  Tensor tensor = TensorAccess::adopt(node);
  node->value.strides.resize(shape.size(), 0);
  node->value.literal = value;
  return tensor;
}

}  // namespace jiffy::detail
