#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "backend/gpu/control.hpp"
#include "schedule/program.hpp"

// A program as what the host queues on a GPU.

namespace jiffy::gpu {

/// Where one of the program's slots is in a stream's table.
inline std::int64_t table_slot(std::size_t slot) {
  return kStatusSlots + static_cast<std::int64_t>(slot);
}

/// One launch.
struct Dispatch {
  /// A `Control`; or from `Control::count` on, one of the program's own.
  std::size_t function;
  std::int64_t groups;
  int threads;
  std::vector<schedule::Address> arrays;
  std::vector<std::int64_t> numbers = {};
};

struct Command;
using Commands = std::vector<Command>;

/// One of the program's steps.
struct Work {
  std::size_t step;
  std::vector<Dispatch> dispatches;
  std::optional<MatrixProduct> product = {};
  std::int64_t copied_bytes = 0;
};

/// The host looks at any loop this often, to bound the queue and to notice a failure.
inline constexpr std::int64_t kTurnsBetweenLooks = 1024;

/// Queues the body so many times. It starts with its `Control::turn`.
struct Repeat {
  std::int64_t count;
  /// The device may end it sooner, so the host must look now and then.
  bool may_end_early;
  bool interruptible;
  Commands body;
};

/// A `Repeat` whose turns are dealt among streams.
struct Fork {
  std::int64_t count;
  int streams;
  Commands body;
};

/// Commands that need nothing of the host, and so may be recorded once and replayed.
struct Replay {
  std::size_t number;
  Commands body;
};

/// A loop by threads that may never end. Its first dispatch's last number is each turn's fuel.
/// While any runs out, the host looks for an interrupt, and starts them all again with more.
struct Refuel {
  Work work;
};

/// Waits for the device, and carries out the `Observe` at this step.
struct Show {
  std::size_t step;
};

struct Command {
  std::variant<Work, Repeat, Fork, Replay, Refuel, Show> action;
};

/// A run's table holds, in this order: a word for each parameter, for those that fit one; the slots
/// of each stream; the program's constants; and the slices that loops move.
struct Script {
  Commands commands;
  Source source;
  std::int64_t first_slot = 0;
  /// Those of one stream: its status, the program's, and its loops' counters.
  std::int64_t slots = 0;
  /// The most that any `Fork` has.
  int streams = 0;
  /// What follows the arena: each stream's or thread's private memory, and the threads' reports.
  std::int64_t private_bytes = 0;
  /// What follows the slots.
  std::vector<std::int64_t> fixed_words;
  /// For each of the program's slots, the one whose memory it points into.
  std::vector<std::size_t> owners;
  std::size_t replays = 0;
  bool can_fail = false;
  bool has_products = false;
  bool needs_control = false;
  bool needs_float64 = false;

  std::int64_t first_fixed_word() const { return first_slot + (1 + streams) * slots; }
};

Script write_script(const schedule::Program& program, std::size_t parameters,
                    const Driver::Traits& traits);

/// Wraps in a `Replay` whatever can be one, and returns how many there are.
std::size_t find_replays(Commands& commands);

}  // namespace jiffy::gpu
