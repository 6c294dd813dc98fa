#include "backend/native/native.hpp"

#include "backend/native/code_pages.hpp"
#include "backend/native/isa.hpp"
#include "backend/native/listing.hpp"
#include "backend/native/lower_procedure.hpp"
#include "backend/native/machine.hpp"
#include "backend/native/vectorize.hpp"
#include "base/options.hpp"
#include "kernel/expand.hpp"
#include "runtime/pipeline.hpp"

namespace jiffy::native {
namespace {

runtime::KernelCode generate(const schedule::Program& program, const schedule::Target& target,
                             runtime::Journal& journal) {
  Code code;
  std::vector<std::uint8_t> bytes;
  std::vector<CodeRange> ranges;
  const std::vector<bool> is_called = schedule::called_kernels(program, journal.is_detailed());
  std::vector<std::size_t> entries(program.kernels.size());
  for (std::size_t at = 0; at < entries.size(); ++at) {
    if (!is_called[at]) continue;
    vectorize(kernel::expand(program.kernels[at]), code);
    entries[at] = encode(code, target, bytes);
    ranges.push_back({entries[at], bytes.size(), "kernel", at});
  }
  const std::size_t kernel_count = ranges.size();
  for (const kernel::Procedure& procedure : program.procedures) {
    lower_procedure(procedure, program, entries, code);
    const std::size_t entry = encode(code, target, bytes);
    ranges.push_back({entry, bytes.size(), "procedure for step", procedure.step});
  }
  journal.add_listing(Listing::code, [&] { return disassemble(bytes, ranges); });

  const auto pages = std::make_shared<CodePages>(bytes);
  runtime::KernelCode result{.functions = {}, .owner = pages};
  result.functions.resize(entries.size());
  if (!program.procedures.empty()) result.procedures.resize(program.steps.size());
  for (std::size_t at = 0; at < ranges.size(); ++at) {
    (at < kernel_count ? result.functions : result.procedures)[ranges[at].number] =
        reinterpret_cast<runtime::KernelFunction>(pages->data() + ranges[at].entry);
  }
  return result;
}

std::unique_ptr<runtime::Executable> compile_with(schedule::Target target,
                                                  const graph::Computation& computation,
                                                  const Options& options,
                                                  runtime::Journal& journal) {
  target.procedures = schedule::Procedures::of_vectors;
  return runtime::compile_kernels(computation, target, options, journal, [&](const auto& program) {
    return generate(program, target, journal);
  });
}

std::unique_ptr<runtime::Executable> compile(const graph::Computation& computation,
                                             const Options& options, runtime::Journal& journal) {
  return compile_with(target_of(*choose_isa(known_isas(), options.isa)), computation, options,
                      journal);
}

runtime::Availability availability() {
  static const bool may_execute = CodePages::are_allowed();
  if (!may_execute) return {false, "this process may not make memory executable"};
  return cpu_availability();
}

}  // namespace

std::unique_ptr<runtime::Executable> compile_for(const schedule::Target& target,
                                                 const graph::Computation& computation) {
  runtime::Journal journal;
  return compile_with(target, computation, with_defaults({}), journal);
}

const runtime::Backend kBackend{.name = "native", .availability = availability, .compile = compile};

}  // namespace jiffy::native
