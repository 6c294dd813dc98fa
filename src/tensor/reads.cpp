// A watched handle keeps the address of its `Watch`, negated, in the place of its scope. It then
// seems older than any trace, so the test that assigning and destroying make anyway finds it.

#include "jiffy/tensor/reads.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "tensor/node.hpp"
#include "tensor/trace.hpp"

namespace jiffy::detail {
namespace {

struct Watch {
  std::int64_t scope;
  ChangeFlag changed = std::make_shared<std::atomic<bool>>(false);
};

constinit thread_local ReadObserver* innermost_observer = nullptr;
/// Over all threads, under `lock_edges`.
constinit std::size_t observer_count = 0;

Watch* watch_in(std::int64_t scope) { return scope < 0 ? std::bit_cast<Watch*>(-scope) : nullptr; }

Watch* watch_of(const Tensor& handle) {
  return watch_in(TensorAccess::scope(handle).load(std::memory_order_acquire));
}

}  // namespace

std::int64_t scope_of(const Tensor& handle) noexcept {
  const std::int64_t scope = TensorAccess::scope(handle).load(std::memory_order_acquire);
  return scope < 0 ? watch_in(scope)->scope : scope;
}

ReadObserver::ReadObserver(bool sees_every_handle)
    : outer_(std::exchange(innermost_observer, this)),
      younger_scope_(sees_every_handle ? std::numeric_limits<std::int64_t>::max()
                                       : Trace::innermost_scope()) {
  const auto lock = lock_edges();
  ++observer_count;
  unobserved_scope = std::max(unobserved_scope.load(), younger_scope_);
}

ReadObserver::~ReadObserver() {
  innermost_observer = outer_;
  const auto lock = lock_edges();
  if (--observer_count == 0) unobserved_scope = std::numeric_limits<std::int64_t>::min();
}

Unobserved::Unobserved() noexcept : innermost_(std::exchange(innermost_observer, nullptr)) {}

Unobserved::~Unobserved() { innermost_observer = innermost_; }

void note_read(const Tensor& handle) noexcept {
  const Unobserved paused;
  for (ReadObserver* each = paused.innermost(); each != nullptr; each = each->outer_) {
    if (scope_of(handle) < each->younger_scope_) each->on_read(handle);
  }
}

void CaptureWatcher::on_read(const Tensor& handle) {
  std::atomic<std::int64_t>& slot = TensorAccess::scope(handle);
  // Another thread may be tracing a function that reads it too.
  if (std::int64_t scope = slot.load(std::memory_order_acquire); scope >= 0) {
    auto* watch = new Watch{scope};
    if (!slot.compare_exchange_strong(scope, -std::bit_cast<std::int64_t>(watch))) delete watch;
  }
  flags_.insert(watch_of(handle)->changed);
}

void note_change(Tensor& handle) noexcept {
  const std::unique_ptr<Watch> watch(watch_of(handle));
  if (watch == nullptr) return;
  watch->changed->store(true, std::memory_order_release);
  TensorAccess::scope(handle).store(watch->scope, std::memory_order_relaxed);
}

}  // namespace jiffy::detail
