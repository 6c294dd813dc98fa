#include "backend/native/native.hpp"

#include "backend/native/code_pages.hpp"
#include "backend/native/isa.hpp"
#include "backend/native/machine.hpp"
#include "backend/native/vectorize.hpp"
#include "graph/print.hpp"
#include "kernel/expand.hpp"
#include "optimize/optimize.hpp"
#include "runtime/dump.hpp"
#include "runtime/runner.hpp"
#include "schedule/print.hpp"
#include "schedule/schedule.hpp"

namespace jiffy::native {
namespace {

class Compiled : public runtime::Executable {
 public:
  Compiled(schedule::Program program, std::span<const std::uint8_t> code,
           std::span<const std::size_t> entries)
      : program_(std::move(program)), pages_(code) {
    kernels_.reserve(entries.size());
    for (const std::size_t entry : entries) {
      kernels_.push_back(reinterpret_cast<runtime::KernelFunction>(pages_.data() + entry));
    }
  }

  void run(std::span<std::byte* const> arguments) const override {
    runtime::run_program(program_, kernels_, arguments);
  }

 private:
  schedule::Program program_;
  CodePages pages_;
  std::vector<runtime::KernelFunction> kernels_;
};

std::unique_ptr<runtime::Executable> compile(const graph::Computation& computation,
                                             const Options& options) {
  return compile_for(target_of(*select_isa(options)), computation);
}

runtime::Availability availability() {
  static const bool may_execute = CodePages::are_allowed();
  if (!may_execute) return {false, "this process may not make memory executable"};
  return cpu_availability();
}

}  // namespace

std::unique_ptr<runtime::Executable> compile_for(const schedule::Target& target,
                                                 const graph::Computation& computation) {
  const runtime::Dump dump;
  graph::Computation optimized{optimize::optimize(computation.graph), computation.strides,
                               computation.state};
  if (dump) dump.write("graph.txt", graph::to_text(optimized.graph));
  schedule::Program program = schedule::schedule(std::move(optimized), target);
  if (dump) dump.write("program.txt", schedule::to_text(program));

  Code code;
  std::vector<std::uint8_t> bytes;
  std::vector<std::size_t> entries;
  for (const kernel::Kernel& kernel : program.kernels) {
    vectorize(kernel::expand(kernel), code);
    entries.push_back(encode(code, target, bytes));
  }
  if (dump) dump.write("code.bin", std::string(bytes.begin(), bytes.end()));
  return std::make_unique<Compiled>(std::move(program), bytes, entries);
}

const runtime::Backend kBackend{.name = "native", .availability = availability, .compile = compile};

}  // namespace jiffy::native
