#include "jiffy/tensor/handle.hpp"

#include <utility>

#include "tensor/node.hpp"
#include "tensor/trace.hpp"

namespace jiffy::detail {

bool is_same_tensor(const Tensor& a, const Tensor& b) noexcept {
  return TensorAccess::node(a) == TensorAccess::node(b);
}

bool is_plain_number(const Tensor& x) { return node_of(x).weak; }

bool is_ready(const Tensor& x) { return node_of(x).is_ready(); }

bool lies_like_state(const Tensor& x) {
  const Node& node = node_of(x);
  return node.is_ready() && !node.weak && is_row_major(node.shape, node.value.strides);
}

ElementsInMemory elements_of(const Tensor& x) {
  Value& value = node_of(x).value;
  return {value.address(), value.strides};
}

bool is_borrowed(const Tensor& x) {
  const Node& node = node_of(x);
  return node.is_ready() && !node.value.is_literal() && !node.value.owner.has_bytes();
}

bool is_traced(const Tensor& x) { return node_of(x).trace != 0; }

bool is_older(const Tensor& a, const Tensor& b) noexcept { return scope_of(a) < scope_of(b); }

void check_assignable(const Tensor& x) {
  if (scope_of(x) < Trace::innermost_scope()) Trace::fail_captured_change();
}

OutsideTraces::OutsideTraces() noexcept
    : innermost_(Trace::innermost_id() == 0 ? nullptr : std::exchange(this_thread.trace, nullptr)) {
}

OutsideTraces::~OutsideTraces() {
  if (innermost_ != nullptr) this_thread.trace = innermost_;
}

}  // namespace jiffy::detail
