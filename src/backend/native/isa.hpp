#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "jiffy/base/options.hpp"
#include "schedule/program.hpp"

namespace jiffy::native {

/// An instruction set that the encoder can keep to.
struct Isa {
  const char* name;
  /// The features that it takes, in words.
  const char* needs;
  /// Whether this CPU has them.
  bool usable;
  std::int64_t wide_vector_bytes;
  int vector_registers;
  std::int64_t vector_bytes = 32;
};

/// The candidate of that name or, for an empty name, the first usable one, if any. Throws if a
/// named one is unknown or unusable.
const Isa* choose_isa(std::span<const Isa> candidates, std::string_view name);

/// The one that the options or the environment select. Null if this CPU has none.
const Isa* select_isa(const Options& options);

/// This CPU, as far as that instruction set shows it.
schedule::Target target_of(const Isa& isa);

}  // namespace jiffy::native
