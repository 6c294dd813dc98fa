#include "transform/jit_cache.hpp"

#include <limits>

#include "base/counter.hpp"

namespace jiffy::detail {
namespace {

/// Added to a slot's users while it is being replaced, which makes the count negative.
constexpr std::int32_t kReplacing = std::numeric_limits<std::int32_t>::min() / 2;

}  // namespace

void JitCache::Lease::reset() {
  if (slot_ == nullptr) return;
  if (slot_ == &own_) {
    own_.program.reset();
  } else {
    count_down(slot_->users, 1, std::memory_order_release);
  }
  slot_ = nullptr;
}

bool JitCache::find(const std::vector<std::uint64_t>& key, Lease& lease) {
  const std::size_t filled = filled_.load(std::memory_order_relaxed);
  std::size_t at = last_found_.load(std::memory_order_relaxed);
  for (std::size_t tried = 0; tried < filled; ++tried, at = at + 1 < filled ? at + 1 : 0) {
    Slot& slot = slots_[at];
    lease.slot_ = &slot;
    if (count_up(slot.users, 1, std::memory_order_acquire) >= 0 && slot.program != nullptr &&
        slot.program->key == key) {
      if (tried > 0) last_found_.store(at, std::memory_order_relaxed);
      return true;
    }
    lease.reset();
  }
  return false;
}

void JitCache::add(std::unique_ptr<const JitProgram> program, bool keeps, Lease& lease) {
  const std::size_t first = count_up(added_);
  for (std::size_t tried = 0; keeps && tried < kMaxPrograms; ++tried) {
    const std::size_t at = (first + tried) % kMaxPrograms;
    Slot& slot = slots_[at];
    std::int32_t idle = 0;
    if (!slot.users.compare_exchange_strong(idle, kReplacing, std::memory_order_acquire)) continue;
    slot.program = std::move(program);
    slot.users.fetch_add(1 - kReplacing, std::memory_order_release);
    lease.slot_ = &slot;
    std::size_t filled = filled_.load(std::memory_order_relaxed);
    while (filled <= at && !filled_.compare_exchange_weak(filled, at + 1)) {
    }
    return;
  }
  lease.own_.program = std::move(program);
  lease.slot_ = &lease.own_;
}

std::shared_ptr<JitCache> make_jit_cache(const Options& options) {
  return std::make_shared<JitCache>(options);
}

std::size_t compile_count(const JitCache& cache) { return cache.compile_count(); }

}  // namespace jiffy::detail
