#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "schedule/call.hpp"

namespace jiffy::schedule {

/// Collects a program's steps. Until `finish`, each temporary has a slot of its own.
class Builder {
 public:
  Builder(std::size_t argument_count, const Target& target);

  const Target& target() const { return target_; }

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
  void sort(const Address& keys, const Address& order, std::int64_t rows, std::int64_t length);

  /// Repeats the steps that `body(counter)` appends.
  template <class Body>
  void loop(std::int64_t count, bool reverse, std::optional<Address> guard, Body body) {
    if (count == 0) return;
    const std::size_t at = program_.steps.size();
    const Address counter = temporary(sizeof(std::int64_t));
    program_.steps.emplace_back(Loop{count, reverse, counter, 0, guard});
    body(counter);
    std::get<Loop>(program_.steps[at]).length = program_.steps.size() - at - 1;
  }

  /// Plans the arena.
  Program finish() &&;

 private:
  struct Slot {
    /// A temporary's size, or -1.
    std::int64_t bytes;
    /// The slot whose memory it points into: itself, unless it is set by `Locate`.
    std::size_t owner;
  };

  template <class Function>
  void for_each_address(Step& step, Function function);

  Target target_;
  Program program_;
  std::vector<Slot> slots_;
  std::unordered_multimap<std::uint64_t, std::size_t> kernels_by_hash_;
};

}  // namespace jiffy::schedule
