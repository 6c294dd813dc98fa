#include "backend/cc/cc.hpp"

#include <cstddef>
#include <map>
#include <span>

#include "backend/cc/compiler.hpp"
#include "backend/cc/library.hpp"
#include "backend/native/machine.hpp"
#include "backend/source/standalone.hpp"
#include "backend/source/writer.hpp"
#include "base/options.hpp"
#include "runtime/pipeline.hpp"

namespace jiffy::cc {
namespace {

static_assert(sizeof(schedule::Address) == 16 && offsetof(schedule::Address, offset) == 8);
constexpr const char* kCallingConvention = R"(
typedef struct { size_t slot; int64_t offset; } jf_address;
typedef void (*jf_entry)(const intptr_t *slots, const jf_address *arguments);
#define JF_AT(access) (slots[arguments[access].slot] + arguments[access].offset)
)";

/// The kernels, and a table `jf_entries` with a `runtime::KernelFunction` for each.
std::string print_library(std::span<const kernel::Kernel> kernels, source::Math math) {
  source::Routines routines;
  std::string functions;
  std::string entries;
  for (std::size_t at = 0; at < kernels.size(); ++at) {
    std::string list;
    for (std::size_t access = 0; access < kernels[at].accesses.size(); ++access) {
      const bool is_pointer = source::use_of(kernels[at], access) != source::Use::counted;
      source::append(list, ", ", text("{}JF_AT({})", is_pointer ? "(void *)" : "", access));
    }
    functions += source::print_function(text("jf_kernel{}", at), kernels[at], math, routines);
    functions += text(
        "static void jf_enter{0}(const intptr_t *slots, const jf_address *arguments) {{\n"
        "  jf_kernel{0}({1});\n}}\n\n",
        at, list);
    source::append(entries, ", ", text("jf_enter{}", at));
  }
  return text("#include <stddef.h>\n#include <stdint.h>\n\n{}{}\n{}\n{}{}", source::kMacros,
              kCallingConvention, routines.prototypes(), routines.definitions(), functions) +
         text("const jf_entry jf_entries[] = {{{}}};\n", entries);
}

runtime::KernelCode generate(std::span<const kernel::Kernel> kernels, const Machine& machine,
                             runtime::Journal& journal) {
  if (kernels.empty()) return {};
  const std::string code = print_library(kernels, machine.math);
  journal.add_listing(Listing::code, [&]() -> const std::string& { return code; });
  try {
    const auto library = std::make_shared<Library>(code, machine.flags);
    const auto* entries = static_cast<const runtime::KernelFunction*>(library->find("jf_entries"));
    return {.functions = {entries, entries + kernels.size()}, .owner = library};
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
      [&](const auto& program) { return generate(program.kernels, machine, journal); });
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
  if (isa == nullptr) return {source::kPortableTarget, {}, source::Math::library};
  Machine machine{native::target_of(*isa), {}, source::Math::expanded};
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
