#include "backend/cc/text.hpp"

#include <cstddef>
#include <set>
#include <vector>

#include "backend/source/procedure.hpp"
#include "runtime/host.hpp"

namespace jiffy::cc {
namespace {

static_assert(sizeof(schedule::Address) == 16 && offsetof(schedule::Address, offset) == 8);
static_assert(offsetof(runtime::Host, bad_index) == 24 && offsetof(runtime::Host, serve) == 48);
constexpr const char* kCallingConvention = R"(
typedef struct { size_t slot; int64_t offset; } jf_address;
typedef void (*jf_entry)(intptr_t *slots, const jf_address *arguments);
#define JF_AT(access) (slots[arguments[access].slot] + arguments[access].offset)

typedef struct jf_host {
  int64_t countdown, step, bad_step, bad_index, copied_bytes;
  const jf_address *arguments;
  void (*serve)(struct jf_host *);
} jf_host;
#define JF_SERVE(which) host->step = which; host->serve(host); if (host->countdown == 0) return
)";

/// Prints a procedure that the runner calls, with `table` for its slots.
class HostedPrinter final : public source::ProcedurePrinter {
 public:
  using ProcedurePrinter::ProcedurePrinter;

 private:
  std::string memory_of(std::size_t root, bool /*is_written*/) override {
    return text("slot{}", root);
  }

  void print_failure(std::size_t step, const std::string& index) override {
    out().line("host->bad_step = {}, host->bad_index = {};", step, index);
    out().line("return;");
  }

  void print_poll() override { out().line("if (--host->countdown == 0) {{ JF_SERVE(-1); }}"); }

  void print_delegation(std::size_t step) override {
    for (const auto& [slot, place] : published())
      out().line("table[{}] = slot{} + {};", slot, place.root, place.distance());
    out().line("JF_SERVE({});", step);
  }

  source::Pointer pointer_in(std::size_t slot) override {
    roots.insert(slot);
    return {slot};
  }

 public:
  std::set<std::size_t> roots;
};

std::string print_procedure(const schedule::Program& program, const kernel::Procedure& procedure,
                            source::Routines& routines) {
  source::Writer body;
  HostedPrinter printer(program, routines, body);
  printer.print(procedure);
  std::string roots;
  for (const std::size_t slot : printer.roots)
    roots += text("const intptr_t slot{0} = table[{0}];\n", slot);
  return text(
      "static void jf_procedure{}(intptr_t *slots, const jf_address *arguments) {{\n"
      "intptr_t *table = (intptr_t *)JF_AT(0);\njf_host *host = (jf_host *)JF_AT(1);\n{}{}}}\n\n",
      procedure.step, roots, body.take());
}

}  // namespace

std::string print_library(const schedule::Program& program, source::Math math, bool is_timed) {
  source::Routines routines;
  std::string functions;
  std::string entries;
  const std::vector<bool> is_called = schedule::called_kernels(program, is_timed);
  for (std::size_t at = 0; at < program.kernels.size(); ++at) {
    source::append(entries, ", ", is_called[at] ? text("jf_enter{}", at) : "0");
    if (!is_called[at]) continue;
    const kernel::Kernel& kernel = program.kernels[at];
    std::string list;
    for (std::size_t access = 0; access < kernel.accesses.size(); ++access) {
      const bool is_pointer = source::use_of(kernel, access) != source::Use::counted;
      source::append(list, ", ", text("{}JF_AT({})", is_pointer ? "(void *)" : "", access));
    }
    functions += source::print_function(text("jf_kernel{}", at), kernel, math, routines);
    functions += text(
        "static void jf_enter{0}(intptr_t *slots, const jf_address *arguments) {{\n"
        "  jf_kernel{0}({1});\n}}\n\n",
        at, list);
  }
  for (const kernel::Procedure& procedure : program.procedures) {
    functions += print_procedure(program, procedure, routines);
    source::append(entries, ", ", text("jf_procedure{}", procedure.step));
  }
  return text(
             "#include <stddef.h>\n#include <stdint.h>\n\nvoid *memcpy(void *, const void *, "
             "size_t);\n{}{}\n{}\n{}{}",
             source::kMacros, kCallingConvention, routines.prototypes(), routines.definitions(),
             functions) +
         text("const jf_entry jf_entries[] = {{{}}};\n", entries);
}

}  // namespace jiffy::cc
