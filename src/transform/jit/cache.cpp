#include "transform/jit/cache.hpp"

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

bool JitCache::find(const JitKey& key, const std::function<bool(const void*)>& accepts,
                    Lease& lease) {
  const std::size_t filled = filled_.load(std::memory_order_relaxed);
  std::size_t at = last_found_.load(std::memory_order_relaxed);
  for (std::size_t tried = 0; tried < filled; ++tried, at = at + 1 < filled ? at + 1 : 0) {
    Slot& slot = slots_[at];
    lease.slot_ = &slot;
    if (count_up(slot.users, 1, std::memory_order_acquire) >= 0 && slot.program != nullptr &&
        slot.program->key.size() == key.size() &&
        std::equal(key.begin(), key.end(), slot.program->key.begin()) &&
        !slot.program->has_expired() && (!accepts || accepts(slot.program->skeleton.get()))) {
      if (tried > 0) last_found_.store(at, std::memory_order_relaxed);
      return true;
    }
    lease.reset();
  }
  return false;
}

std::size_t JitCache::drop_expired() {
  std::size_t freed = kMaxPrograms;
  for (std::size_t at = filled_.load(std::memory_order_relaxed); at-- > 0;) {
    Slot& slot = slots_[at];
    const bool has_expired = count_up(slot.users, 1, std::memory_order_acquire) >= 0 &&
                             (slot.program == nullptr || slot.program->has_expired());
    std::int32_t only_user = 1;
    if (has_expired &&
        slot.users.compare_exchange_strong(only_user, kReplacing + 1, std::memory_order_acquire)) {
      slot.program.reset();
      slot.users.fetch_sub(kReplacing, std::memory_order_release);
      freed = at;
    }
    count_down(slot.users, 1, std::memory_order_release);
  }
  return freed;
}

void JitCache::add(std::unique_ptr<const JitProgram> program, bool keeps, Lease& lease) {
  count_up(added_);
  const std::size_t freed = drop_expired();
  const std::size_t first = freed < kMaxPrograms ? freed : count_up(next_slot_);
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

const Options& options_of(const JitCache& cache) { return cache.options(); }

std::size_t compile_count(const JitCache& cache) { return cache.compile_count(); }

}  // namespace jiffy::detail
