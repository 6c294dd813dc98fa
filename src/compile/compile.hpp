#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "runtime/executable.hpp"
#include "runtime/journal.hpp"

namespace jiffy::compile {

struct Choice {
  const runtime::Backend* backend;
  /// Set when the preferred back end was passed over unasked.
  std::string notice;
};

/// The candidate of that name or, for an empty name, the first usable one. Throws if a named one is
/// unknown or unusable, or lacks the device that a name such as "cuda:1" asks for.
Choice choose(std::span<const runtime::Backend* const> candidates, const std::string& name);

/// The back end that the options, the environment or the build select. Prints any notice once.
const runtime::Backend& select_backend(const Options& options);

/// Whether it is a GPU's back end, usable or not.
bool names_accelerator(const std::string& name);

/// How many of a back end's programs are alive.
std::atomic<std::int64_t>& program_count(const runtime::Backend& backend);

/// The options must have had their defaults filled in. It closes the journal.
std::unique_ptr<runtime::Executable> compile(const graph::Computation& computation,
                                             const Options& options, runtime::Journal& journal);

}  // namespace jiffy::compile
