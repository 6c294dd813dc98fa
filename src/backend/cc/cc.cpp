#include "backend/cc/cc.hpp"

#include <map>

#include "backend/cc/compiler.hpp"
#include "backend/cc/library.hpp"
#include "backend/cc/text.hpp"
#include "backend/native/machine.hpp"
#include "backend/source/standalone.hpp"
#include "base/fail.hpp"
#include "base/options.hpp"
#include "runtime/pipeline.hpp"

namespace jiffy::cc {
namespace {

runtime::KernelCode generate(const schedule::Program& program, const Machine& machine,
                             runtime::Journal& journal) {
  if (program.kernels.empty() && program.procedures.empty()) return {};
  const std::string code = print_library(program, machine.target.math, journal.is_detailed());
  journal.add_listing(Listing::code, [&]() -> const std::string& { return code; });
  try {
    const auto library = std::make_shared<Library>(code, machine.flags);
    const auto* entries = static_cast<const runtime::KernelFunction*>(library->find("jf_entries"));
    runtime::KernelCode made{.functions = {entries, entries + program.kernels.size()},
                             .owner = library};
    entries += program.kernels.size();
    if (!program.procedures.empty()) made.procedures.resize(program.steps.size());
    for (const kernel::Procedure& procedure : program.procedures)
      made.procedures[procedure.step] = *entries++;
    return made;
  } catch (const Error& error) {
    fail("back end 'cc': {}", error.what());
  }
}

std::unique_ptr<runtime::Executable> compile_with(const Machine& machine,
                                                  const graph::Computation& computation,
                                                  const Options& options,
                                                  runtime::Journal& journal) {
  return runtime::compile_kernels(
      computation, machine.target, options, journal,
      [&](const auto& program) { return generate(program, machine, journal); });
}

std::unique_ptr<runtime::Executable> compile(const graph::Computation& computation,
                                             const Options& options, runtime::Journal& journal) {
  return compile_with(machine_of(native::choose_isa(native::known_isas(), options.isa)),
                      computation, options, journal);
}

runtime::Availability availability() {
  try {
    const Compiler compiler;
    temporary_root();
    return {true, "it builds C with " + compiler.command()};
  } catch (const Error& error) {
    return {false, error.what()};
  }
}

/// Builds and loads a library, once for each compiler and temporary folder.
runtime::Availability trial() {
  runtime::Availability found = availability();
  if (!found.usable) return found;
  // Never destroyed, since other threads may compile while the process exits.
  static auto& tried = *new std::map<std::string, runtime::Availability>;
  const std::string key = found.reason + '\n' + temporary_root();
  {
    const auto lock = lock_loader();
    if (const auto known = tried.find(key); known != tried.end()) return known->second;
  }
  try {
    const Machine machine = machine_of(native::choose_isa(native::known_isas(), ""));
    Library("#include <stdint.h>\nconst int32_t jf_trial = 1;\n", machine.flags).find("jf_trial");
  } catch (const Error& error) {
    found = {false, error.what()};
  }
  const auto lock = lock_loader();
  return tried[key] = found;
}

}  // namespace

Machine machine_of(const native::Isa* isa) {
  if (isa == nullptr) return {source::kPortableTarget, {}};
  Machine machine{native::target_of(*isa), {}};
  machine.target.procedures = schedule::Procedures::of_scalars;
  // NEON's 16 bytes need no flag.
  if (isa->wide_vector_bytes >= 32) machine.flags = {"-mavx2", "-mfma"};
  if (isa->wide_vector_bytes == 64) {
    machine.flags.insert(machine.flags.end(), {"-mavx512f", "-mavx512dq", "-mavx512bw",
                                               "-mavx512vl", "-mprefer-vector-width=512"});
  }
  return machine;
}

std::unique_ptr<runtime::Executable> compile_for(const Machine& machine,
                                                 const graph::Computation& computation) {
  runtime::Journal journal;
  return compile_with(machine, computation, with_defaults({}), journal);
}

const runtime::Backend kBackend{
    .name = "cc", .availability = availability, .compile = compile, .trial = trial};

}  // namespace jiffy::cc
