#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "schedule/program.hpp"

namespace jiffy::runtime {

/// A compiled kernel. Its access `i` starts at `slots[arguments[i].slot] + arguments[i].offset`.
using KernelFunction = void (*)(std::byte* const* slots, const schedule::Address* arguments);

/// Runs a program's steps on this thread. `kernels` holds the code of each of its kernels, and
/// `arguments` is as for `Executable::run`.
void run_program(const schedule::Program& program, std::span<const KernelFunction> kernels,
                 std::span<std::byte* const> arguments);

}  // namespace jiffy::runtime
