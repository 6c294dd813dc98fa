#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "backend/gpu/commands.hpp"
#include "runtime/executable.hpp"

namespace jiffy::gpu {

/// A program that is loaded on a device.
struct Loaded {
  Device& device;
  schedule::Program program;
  Script script = {};
  /// Of each parameter.
  std::vector<Reach> reaches = {};
  std::shared_ptr<const Module> kernels = {};
  /// Null unless the script needs it.
  const Module* control = nullptr;

  std::int64_t workspace_bytes() const { return program.arena_bytes + script.private_bytes; }
};

/// What a program keeps on the device from one run to the next, for one thread at a time: its
/// table, and the recordings that name that.
class Instance {
 public:
  explicit Instance(const Loaded& loaded);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  /// Queues a run, and waits for it only if it can fail or shows values. With a stopwatch, it waits
  /// for each step.
  void run(std::span<const runtime::Argument> arguments, runtime::Stopwatch* stopwatch);

 private:
  class Run;

  struct Recording {
    Handle handle = nullptr;
    /// Where the arena was, if the library's products depend on that.
    std::int64_t arena = 0;
    std::int64_t copied_bytes = 0;
  };

  void discard(const Recording& recording) const;

  const Loaded& loaded_;
  Block table_;
  /// For each `Replay`, one for each of the last few arenas.
  std::vector<std::vector<Recording>> recordings_;
};

}  // namespace jiffy::gpu
