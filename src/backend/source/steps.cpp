#include "backend/source/steps.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <variant>

#include "backend/source/function.hpp"
#include "backend/source/procedure.hpp"

namespace jiffy::source {
namespace {

using schedule::Address;
using schedule::Program;
using schedule::Step;

class StepPrinter final : ProcedurePrinter {
 public:
  StepPrinter(const Program& program, std::span<const std::string> arguments,
              const std::string& bad_index, Routines& routines, Writer& out)
      : ProcedurePrinter(program, routines, out), arguments_(arguments), bad_index_(bad_index) {
    needs_.arguments.resize(arguments.size());
  }

  StepNeeds run() && {
    needs_.functions = print_called_functions(program(), Math::library, routines());
    auto procedure = program().procedures.begin();
    for (std::size_t at = 0; at < program().steps.size(); ++at) {
      const Step& step = program().steps[at];
      if (const auto* launch = std::get_if<schedule::Launch>(&step)) {
        print_call(*launch);
      } else if (const auto* locate = std::get_if<schedule::Locate>(&step)) {
        print_slice(at, *locate);
      } else if (procedure != program().procedures.end() && procedure->step == at) {
        print(*procedure++);
        at = schedule::last_step_of(program(), at);
      } else {
        print_delegation(at);
      }
    }
    return std::move(needs_);
  }

 private:
  Pointer pointer_in(std::size_t slot) override {
    const auto slice = slices_.find(slot);
    return slice == slices_.end() ? Pointer{slot} : slice->second;
  }

  std::string memory_of(std::size_t root, bool /*is_written*/) override {
    return array_in(root, uint8);
  }

  void print_failure(std::size_t /*step*/, const std::string& /*index*/) override {
    out().line("return {};", bad_index_);
  }

  void print_delegation(std::size_t step) override {
    const auto* sort = std::get_if<schedule::Sort>(&program().steps[step]);
    if (sort == nullptr) {
      for (const auto& [slot, slice] : published()) out().line("(void)({});", slice.distance());
      return;
    }
    const std::string result = pointer(sort->order, sort->result_dtype(), true);
    const bool gives_values = sort->ordering.gives_values;
    out().line("{}({}, {}, {}, {}, {}, {}, {}, {:d});", routines().use("argsort", sort->dtype),
               pointer(sort->keys, sort->dtype, false), gives_values ? "0" : result,
               gives_values ? result : "0", pointer(sort->scratch, int64, true), sort->rows,
               sort->length, sort->kept, sort->ordering.descending);
  }

  /// With no cast, where the place is fixed.
  std::string pointer(const Address& address, DType dtype, bool is_written) {
    const Pointer place = resolve(address);
    if (place.root == Program::kNullSlot || place.root == Program::kConstantsSlot ||
        !place.moved.empty())
      return typed(place, dtype, is_written);
    JIFFY_ENSURE(place.offset % bytes_of(dtype) == 0);
    const std::string array = array_in(place.root, dtype);
    return place.offset == 0 ? array : text("{} + {}", array, place.offset / bytes_of(dtype));
  }

  std::string array_in(std::size_t slot, DType dtype) {
    if (slot == Program::kArenaSlot) {
      needs_.workspace_dtypes.insert(dtype);
      return text("workspace->as_{}", dtype);
    }
    needs_.arguments[slot - Program::kFirstArgumentSlot] = true;
    return arguments_[slot - Program::kFirstArgumentSlot];
  }

  void print_call(const schedule::Launch& launch) {
    const kernel::Kernel& kernel = program().kernels[launch.kernel];
    std::string list;
    for (std::size_t at = 0; at < kernel.accesses.size(); ++at) {
      append(list, ", ",
             pointer(program().arguments[launch.first_argument + at], kernel.accesses[at].dtype,
                     use_of(kernel, at) == Use::written));
    }
    out().line("jf_kernel{}({});", launch.kernel, list);
  }

  void print_slice(std::size_t step, const schedule::Locate& locate) {
    out().line("const int64_t jf_at{} = {}({}((const char *)({})), {}, INT64_C({}));", step,
               routines().use("index", int64), routines().use("load", int64),
               pointer(locate.index, int64, false), locate.check.wraps ? locate.check.extent : 0,
               locate.check.limit());
    out().line("if (jf_at{} < 0) return {};", step, bad_index_);
    Pointer& slice = slices_[locate.slot] = resolve(locate.base);
    if (locate.stride != 0) append(slice.moved, " + ", text("jf_at{} * {}", step, locate.stride));
  }

  std::span<const std::string> arguments_;
  const std::string& bad_index_;
  StepNeeds needs_;
  /// By slot, for those that a step outside the procedures has set.
  std::map<std::size_t, Pointer> slices_;
};

}  // namespace

StepNeeds print_steps(const Program& program, std::span<const std::string> arguments,
                      const std::string& bad_index, Routines& routines, Writer& out) {
  return StepPrinter(program, arguments, bad_index, routines, out).run();
}

}  // namespace jiffy::source
