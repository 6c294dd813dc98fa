#include "backend/native/native.hpp"

#include "backend/native/code_pages.hpp"
#include "backend/native/isa.hpp"
#include "backend/native/listing.hpp"
#include "backend/native/machine.hpp"
#include "backend/native/vectorize.hpp"
#include "base/options.hpp"
#include "kernel/expand.hpp"
#include "runtime/pipeline.hpp"

namespace jiffy::native {
namespace {

runtime::KernelCode generate(std::span<const kernel::Kernel> kernels,
                             const schedule::Target& target, runtime::Journal& journal) {
  Code code;
  std::vector<std::uint8_t> bytes;
  std::vector<CodeRange> ranges;
  ranges.reserve(kernels.size());
  for (const kernel::Kernel& kernel : kernels) {
    vectorize(kernel::expand(kernel), code);
    const std::size_t entry = encode(code, target, bytes);
    ranges.push_back({entry, bytes.size()});
  }
  journal.add_listing(Listing::code, [&] { return disassemble(bytes, ranges); });

  const auto pages = std::make_shared<CodePages>(bytes);
  runtime::KernelCode result{.functions = {}, .owner = pages};
  result.functions.reserve(ranges.size());
  for (const CodeRange& range : ranges) {
    result.functions.push_back(
        reinterpret_cast<runtime::KernelFunction>(pages->data() + range.entry));
  }
  return result;
}

std::unique_ptr<runtime::Executable> compile_with(const schedule::Target& target,
                                                  const graph::Computation& computation,
                                                  const Options& options,
                                                  runtime::Journal& journal) {
  return runtime::compile_kernels(computation, target, options, journal,
                                  [&](auto kernels) { return generate(kernels, target, journal); });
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
