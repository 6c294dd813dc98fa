#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "runtime/executable.hpp"
#include "runtime/journal.hpp"
#include "runtime/runner.hpp"

// What the back ends that generate code share.

namespace jiffy::runtime {

/// Optimises and schedules a computation.
schedule::Program plan(const graph::Computation& computation, const schedule::Target& target,
                       const Options& options, Journal& journal);

/// The size of what code is generated from.
std::size_t operation_count(const schedule::Program& program);

/// It adds `Listing::code` to the journal.
using CodeGenerator = std::function<KernelCode(const schedule::Program&)>;

/// Plans a computation, generates its kernels, and binds them to its steps.
std::unique_ptr<Executable> compile_kernels(const graph::Computation& computation,
                                            const schedule::Target& target, const Options& options,
                                            Journal& journal, const CodeGenerator& generate);

}  // namespace jiffy::runtime
