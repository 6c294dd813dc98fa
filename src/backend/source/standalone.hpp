#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "schedule/program.hpp"

namespace jiffy::source {

/// One of a program's arguments, which is row-major.
struct Array {
  enum class Role : std::uint8_t { input, state, constant, result };

  Role role = Role::input;
  /// Any text. Its name in C is made from it.
  std::string label = {};
  DType dtype = float32;
  Shape shape = {};
  /// Of a constant, and of state at first.
  std::vector<std::byte> bytes = {};
};

/// A program, and how C is to call it. The texts are as in `ExportOptions`.
struct Standalone {
  schedule::Program program;
  /// The parameters, and then the results that are not state.
  std::vector<Array> arrays;
  std::string name;
  std::string description;
  std::string declarations;
  std::string definitions;
};

struct Files {
  std::string header;
  std::string source;
};

/// The narrowest vectors that are in common use: SSE2's and NEON's. Any CPU can run what is
/// scheduled for them.
inline constexpr schedule::Target kPortableTarget{.vector_bytes = 16,
                                                  .wide_vector_bytes = 16,
                                                  .procedures = schedule::Procedures::of_scalars,
                                                  .math = kernel::Math::library};

/// A whole program as C99 that needs nothing of Jiffy.
Files print_standalone(const Standalone& standalone);

}  // namespace jiffy::source
