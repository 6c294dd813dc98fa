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

void check_assignable(const Tensor& x) {
  if (TensorAccess::scope(x) < Trace::innermost_id()) Trace::fail_captured_change();
}

OutsideTraces::OutsideTraces() noexcept : innermost_(std::exchange(Trace::innermost, nullptr)) {}

OutsideTraces::~OutsideTraces() { Trace::innermost = innermost_; }

}  // namespace jiffy::detail
