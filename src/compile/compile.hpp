#pragma once

#include <memory>
#include <span>
#include <string>

#include "runtime/executable.hpp"

namespace jiffy::compile {

struct Choice {
  const runtime::Backend* backend;
  /// Set when the preferred back end was passed over unasked.
  std::string notice;
};

/// The candidate of that name or, for an empty name, the first usable one. Throws if a named one is
/// unknown or unusable.
Choice choose(std::span<const runtime::Backend* const> candidates, const std::string& name);

/// The back end that the options, the environment or the build select. Prints any notice once.
const runtime::Backend& select_backend(const Options& options);

std::unique_ptr<runtime::Executable> compile(const graph::Computation& computation,
                                             const Options& options);

}  // namespace jiffy::compile
