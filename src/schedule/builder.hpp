#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "schedule/arena.hpp"
#include "schedule/call.hpp"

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
  void launch(Call call);
  /// The slice of `array` at a run-time position along an axis of this extent.
  Location locate(const Location& array, std::int64_t extent, DType dtype, const Address& index,
                  const graph::Lookup& lookup = {});
  void shuffle(const Shuffle& step) { program_.steps.emplace_back(step); }
  void observe(Observe step) { program_.steps.emplace_back(std::move(step)); }
  void sort(const Address& keys, const Address& order, std::int64_t rows, std::int64_t length);

  /// Repeats the steps that `body(counter)` appends. It fills in the loop's counter and length.
  template <class Body>
  void loop(Loop step, Body body) {
    if (step.count == 0) return;
    // Temporaries that are arguments cannot be private.
    step.parallel = step.parallel && !is_private_ && target_.temporary_bytes == nullptr;
    if (step.parallel) is_private_ = true;
    const std::size_t at = program_.steps.size();
    step.counter = temporary(sizeof(std::int64_t));
    program_.steps.emplace_back(step);
    body(step.counter);
    std::get<Loop>(program_.steps[at]).length = program_.steps.size() - at - 1;
    if (step.parallel) is_private_ = false;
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
  };

  template <class Function>
  void for_each_address(Step& step, Function function);
  ArenaPlan plan_memory(bool is_private);

  Target target_;
  Policy policy_;
  /// Whether a parallel loop is open.
  bool is_private_ = false;
  Program program_;
  std::vector<Slot> slots_;
  std::unordered_multimap<std::uint64_t, std::size_t> kernels_by_hash_;
};

}  // namespace jiffy::schedule
