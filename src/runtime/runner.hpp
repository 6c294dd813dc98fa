#pragma once

#include <cstddef>
#include <span>

#include "runtime/executable.hpp"
#include "schedule/program.hpp"

namespace jiffy::runtime {

/// A compiled kernel. Its access `i` starts at `slots[arguments[i].slot] + arguments[i].offset`.
using KernelFunction = void (*)(std::byte* const* slots, const schedule::Address* arguments);

/// Runs a program's steps. `kernels` holds the code of each of its kernels, and `arguments` is as
/// for `Executable::run`. Only its parallel loops use more than this thread.
void run_program(const schedule::Program& program, std::span<const KernelFunction> kernels,
                 std::span<const Argument> arguments, int threads = 1);
/// On this thread alone. A step's site is its place in the program.
void run_program(const schedule::Program& program, std::span<const KernelFunction> kernels,
                 std::span<const Argument> arguments, Stopwatch& stopwatch);

}  // namespace jiffy::runtime
