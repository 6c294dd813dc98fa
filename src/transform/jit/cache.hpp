#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "jiffy/transform/jit.hpp"
#include "runtime/executable.hpp"
#include "tensor/promote.hpp"
#include "transform/jit/constants.hpp"

namespace jiffy::detail {

/// The arguments' static values, dtypes, shapes and strides, and the options in scope.
using JitKey = SmallVector<std::uint64_t, 1>;

/// A function, compiled for one kind of call.
struct JitProgram {
  JitKey key;
  std::unique_ptr<runtime::Executable> executable;
  Constants constants;
  /// The shape and type of each tensor that it returns.
  std::vector<std::pair<Shape, Type>> results;
  std::shared_ptr<const void> skeleton;
  /// Plain numbers in the state that change: each argument, and the result that replaces it.
  std::vector<std::pair<std::size_t, std::size_t>> assigned;
  /// The arguments that were possible state, and do change.
  std::vector<std::size_t> confirmed;
  std::vector<ChangeFlag> expiry;

  bool has_expired() const {
    return std::ranges::any_of(expiry, [](const ChangeFlag& flag) { return flag->load(); });
  }
};

/// A bounded set of programs that many threads search and add to, without a lock. Each slot counts
/// its users, and is replaced only by a thread that finds that it has none.
class JitCache {
  struct Slot {
    std::atomic<std::int32_t> users = 0;
    std::unique_ptr<const JitProgram> program;
  };

 public:
  static constexpr std::size_t kMaxPrograms = 128;

  /// Keeps a program from being replaced.
  class Lease {
   public:
    Lease() = default;
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() { reset(); }

    const JitProgram& operator*() const { return *slot_->program; }
    const JitProgram* operator->() const { return slot_->program.get(); }
    void reset();

   private:
    friend class JitCache;
    Slot* slot_ = nullptr;
    /// Holds a program that the cache does not.
    Slot own_;
  };

  explicit JitCache(Options options) : options_(std::move(options)) {}

  const Options& options() const { return options_; }
  std::size_t compile_count() const { return added_.load(std::memory_order_relaxed); }

  /// Leases a program with this key that has not expired, and whose skeleton is accepted.
  bool find(const JitKey& key, const std::function<bool(const void*)>& accepts, Lease& lease);
  /// Leases a new program. If it `keeps` it, that is in the place of the oldest one not in use.
  void add(std::unique_ptr<const JitProgram> program, bool keeps, Lease& lease);

 private:
  /// Frees the programs that have expired, since they may hold old weights. Returns a slot that is
  /// then empty, or `kMaxPrograms`.
  std::size_t drop_expired();

  Options options_;
  std::array<Slot, kMaxPrograms> slots_;
  std::atomic<std::size_t> added_ = 0;
  std::atomic<std::size_t> next_slot_ = 0;
  std::atomic<std::size_t> filled_ = 0;
  std::atomic<std::size_t> last_found_ = 0;
};

}  // namespace jiffy::detail
