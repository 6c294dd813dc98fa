#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "runtime/executable.hpp"
#include "schedule/program.hpp"

namespace jiffy::runtime {

/// A compiled kernel. Its access `i` starts at `slots[arguments[i].slot] + arguments[i].offset`.
using KernelFunction = void (*)(std::byte* const* slots, const schedule::Address* arguments);

/// A program's code for a CPU, and what keeps it in memory.
struct KernelCode {
  /// By kernel. One that is only ever inlined needs none, unless the program is to be timed.
  std::vector<KernelFunction> functions;
  std::shared_ptr<const void> owner;
  /// By step, for those that have one; or empty.
  std::vector<KernelFunction> procedures = {};
};

/// Runs a program's steps. `arguments` is as for `Executable::run`. Only its parallel loops use
/// more than this thread.
void run_program(const schedule::Program& program, const KernelCode& code,
                 std::span<const Argument> arguments, int threads = 1);
/// On this thread alone, and step by step, with no procedure. A step's site is its place in the
/// program.
void run_program(const schedule::Program& program, const KernelCode& code,
                 std::span<const Argument> arguments, Stopwatch& stopwatch);

}  // namespace jiffy::runtime
