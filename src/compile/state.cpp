// What a back end is holding.

#include <algorithm>
#include <ostream>

#include "backend/reference/reference.hpp"
#include "base/fail.hpp"
#include "base/options.hpp"
#include "base/os.hpp"
#include "compile/compile.hpp"
#include "jiffy/base/quantities.hpp"
#include "jiffy/compile/backends.hpp"
#include "runtime/accelerator.hpp"
#include "runtime/cpus.hpp"
#include "runtime/memory.hpp"
#include "runtime/pool.hpp"

namespace jiffy {
namespace {

/// Null for a back end on the CPU.
runtime::Accelerator* accelerator_of(const std::string& backend) {
  const Options options = with_defaults({.backend = backend});
  if (backend.empty() && !compile::names_accelerator(options.backend)) return nullptr;
  const runtime::Backend& chosen = compile::select_backend(options);
  return chosen.accelerator == nullptr ? nullptr : &chosen.accelerator(options.backend);
}

}  // namespace

MemoryStats memory_stats(const std::string& backend) {
  if (const runtime::Accelerator* accelerator = accelerator_of(backend)) {
    const auto [in_use, peak, copied] = accelerator->usage();
    return {in_use, peak, copied};
  }
  return {runtime::bytes_in_use(), runtime::peak_bytes(), runtime::copied_bytes()};
}

void reset_peak_memory(const std::string& backend) {
  runtime::Accelerator* accelerator = accelerator_of(backend);
  accelerator == nullptr ? runtime::reset_peak_bytes() : accelerator->reset_peak();
}

void synchronize(const std::string& backend) {
  if (runtime::Accelerator* accelerator = accelerator_of(backend)) accelerator->wait();
}

BackendState describe_backend(const std::string& backend) {
  const Options options = with_defaults({.backend = backend});
  const runtime::Backend& chosen = compile::select_backend(options);
  BackendState state{.name = chosen.name,
                     .device = os::cpu_name(),
                     .cached_programs = compile::program_count(chosen),
                     .memory = memory_stats(backend)};
  if (const runtime::Accelerator* accelerator = accelerator_of(backend)) {
    state.device = accelerator->name();
    state.streams = accelerator->streams();
    return state;
  }
  if (&chosen == &reference::kBackend) return state;
  state.streams = runtime::available_cpus();
  if (options.threads > 0) state.streams = std::min(state.streams, options.threads);
  state.threads_started = runtime::pool_size();
  return state;
}

std::string to_string(const BackendState& state) {
  return text(
      "Back end {} on {}\n"
      "  streams   {} at once; threads started: {}\n"
      "  programs  {} cached\n"
      "  memory    {} in use, {} at peak\n",
      state.name, state.device, state.streams, state.threads_started, state.cached_programs,
      format_bytes(state.memory.bytes_in_use), format_bytes(state.memory.peak_bytes));
}

std::ostream& operator<<(std::ostream& out, const BackendState& state) {
  return out << to_string(state);
}

}  // namespace jiffy
