#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "schedule/call.hpp"
#include "schedule/memory/arena.hpp"

namespace jiffy::schedule {

/// Collects a program's steps. Until `finish`, each temporary has a slot of its own.
class Builder {
 public:
  Builder(std::size_t argument_count, const Target& target, const Policy& policy = {});

  const Target& target() const { return target_; }
  const Policy& policy() const { return policy_; }

  /// Says where the steps from here on come from.
  void explain(Origin origin);
  void count_fusion(std::size_t inlined, std::size_t fused);

  /// Memory that lasts from the first step that uses it to the last.
  Address temporary(std::int64_t bytes);
  Location temporary(Dims shape, DType dtype);
  Address constant(Bits value);

  /// Appends a call that is already tiled.
  void launch(Call call, bool is_inlined = false);
  /// The slice of `array` at a run-time position along an axis.
  Location locate(const Location& array, graph::Check check, DType dtype, const Address& index,
                  std::size_t axis = 0);
  void shuffle(Shuffle step);
  void observe(Observe step) { append(std::move(step)); }
  void sort(Sort step);

  /// Repeats the steps that `body(counter)` appends. It fills in the loop's counter and length.
  /// Nothing in the loop may write to the `invariants`' slots.
  template <class Body>
  void loop(Loop step, Body body, std::span<const Address> invariants = {}) {
    if (step.count == 0) return;
    open(step, invariants);
    body(step.counter);
    close(step);
  }

  /// As `loop`, on a GPU, where a thread is to take each turn. Meanwhile the target is that thread.
  template <class Body>
  void by_threads(std::int64_t count, Body body) {
    loop({.count = count, .parallel = true, .is_by_threads = true}, [&](const Address& counter) {
      const Target device = std::exchange(target_, kGpuThread);
      body(counter);
      target_ = device;
    });
  }

  /// How many times the open loops come to this memory and find it unchanged.
  double repeats(const Address& address) const;

  /// Appends what `body()` does ahead of those loops, so it must read nothing else.
  template <class Body>
  void hoist(const Address& address, Body body) {
    const auto first = scopes_.end() - std::ssize(unchanging(address));
    std::vector<Scope> inner(std::make_move_iterator(first),
                             std::make_move_iterator(scopes_.end()));
    scopes_.erase(first, scopes_.end());
    body();
    std::ranges::move(inner, std::back_inserter(scopes_));
  }

  bool is_in_guarded_loop() const { return scopes_.back().is_guarded; }
  /// Whether the steps appended now will be in a procedure.
  bool is_in_procedure() const {
    return target_.procedures != Procedures::none && scopes_.back().repeats_serially;
  }
  bool is_in_parallel_loop() const { return scopes_.back().is_private; }
  /// How many threads the steps appended now may be shared among.
  int threads() const;
  /// Whether it is a fixed place in a temporary.
  bool is_temporary(const Address& address) const { return slots_[address.slot].bytes >= 0; }

  /// Says that no step writes to an argument; and whether an address lies in such a one.
  void keep_read_only(const Address& argument) { slots_[argument.slot].is_read_only = true; }
  bool is_read_only(const Address& address) const {
    return slots_[slots_[address.slot].owner].is_read_only;
  }

  /// Plans the arena.
  Program finish() &&;

 private:
  struct Slot {
    /// A temporary's size, or -1.
    std::int64_t bytes;
    /// The slot whose memory it points into: itself, unless it is set by `Locate`.
    std::size_t owner;
    bool is_private = false;
    bool is_read_only = false;
  };

  /// The whole program, or the body of a loop that is open.
  struct Scope {
    std::vector<Step> steps = {};
    std::vector<Origin> origins = {};
    std::int64_t turns = 1;
    std::vector<Address> invariants = {};
    /// Whether it is in a parallel loop.
    bool is_private = false;
    bool is_guarded = false;
    /// Whether it is in a GPU's thread; or in a loop of several turns, with no parallel loop in
    /// between.
    bool repeats_serially = false;
    std::optional<Address> counter = {};
  };

  void append(Step step) { scopes_.back().steps.push_back(std::move(step)); }
  void open(Loop& step, std::span<const Address> invariants);
  void close(Loop step);
  /// The innermost loops, as far out as they repeat and leave this memory as it is.
  std::span<const Scope> unchanging(const Address& address) const;
  template <class Function>
  void for_each_address(Step& step, Function function);
  ArenaPlan plan_memory(bool is_private);

  Target target_;
  Policy policy_;
  std::vector<Scope> scopes_ = std::vector<Scope>(1);
  Program program_;
  std::vector<Slot> slots_;
  std::unordered_multimap<std::uint64_t, std::size_t> kernels_by_hash_;
};

}  // namespace jiffy::schedule
