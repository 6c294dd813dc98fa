#pragma once

#include <cstddef>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "backend/source/routines.hpp"
#include "backend/source/writer.hpp"
#include "schedule/program.hpp"

namespace jiffy::source {

/// What a program's steps need around them.
struct StepNeeds {
  /// Static functions, kernels among them, to define first.
  std::string functions;
  /// For each argument, whether the steps name it.
  std::vector<bool> arguments;
  /// `workspace` points to a union, with an array `as_DTYPE` for each of these.
  std::set<DType> workspace_dtypes;
};

/// The bytes of that union.
inline std::int64_t workspace_bytes(const schedule::Program& program) {
  return round_up(program.arena_bytes, 8);
}

/// Prints a program's steps as statements, which return `bad_index` if an index is out of range.
/// `arguments` holds a typed pointer for each argument slot. Steps that show values to the host are
/// left out.
StepNeeds print_steps(const schedule::Program& program, std::span<const std::string> arguments,
                      const std::string& bad_index, Routines& routines, Writer& out);

}  // namespace jiffy::source
