#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "backend/source/routines.hpp"
#include "schedule/program.hpp"

namespace jiffy::source {

/// The macros that printed functions use. <stddef.h> and <stdint.h> must be included too.
extern const char* const kMacros;

using kernel::Math;

/// How a kernel's function takes one of its accesses.
enum class Use : std::uint8_t {
  /// As a pointer to const.
  read,
  written,
  /// As an `int64_t`: the address itself is the number that is wanted.
  counted,
};
Use use_of(const kernel::Kernel& kernel, std::size_t access);

/// A tiled kernel as a static C99 function, with a parameter for each access. Its innermost loops
/// have fixed lengths and no order among their turns, so compilers vectorise them without being
/// allowed to change a result.
std::string print_function(const std::string& name, const kernel::Kernel& kernel, Math math,
                           Routines& routines);

/// Each kernel that a program calls, and that is not a GPU's own, as `jf_kernelN`.
std::string print_called_functions(const schedule::Program& program, Math math, Routines& routines);

}  // namespace jiffy::source
