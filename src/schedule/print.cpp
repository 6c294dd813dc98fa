#include "schedule/print.hpp"

#include "base/fail.hpp"
#include "kernel/print.hpp"

namespace jiffy::schedule {
namespace {

std::string to_text(const Address& address) {
  if (address.slot == Program::kNullSlot) return text("{}", address.offset);
  if (address.slot == Program::kArenaSlot) return text("arena+{}", address.offset);
  if (address.slot == Program::kPrivateSlot) return text("private+{}", address.offset);
  if (address.slot == Program::kConstantsSlot) return text("constants+{}", address.offset);
  return text("@{}+{}", address.slot - Program::kFirstArgumentSlot, address.offset);
}

std::string to_text(const Program& program, const Step& step) {
  if (const auto* loop = std::get_if<Loop>(&step)) {
    if (loop->guard) {
      return text("{} the next {} steps {} {}", loop->count == 1 ? "run" : "repeat", loop->length,
                  loop->count == 1 ? "if" : "while", to_text(*loop->guard));
    }
    return text("repeat the next {} steps {} times{}, counting {} in {}", loop->length, loop->count,
                loop->parallel ? " in parallel" : "", loop->reverse ? "down" : "up",
                to_text(loop->counter));
  }
  if (const auto* locate = std::get_if<Locate>(&step)) {
    return text("@{} = {} + {} * [{}], below {}", locate->slot - Program::kFirstArgumentSlot,
                to_text(locate->base), locate->stride, to_text(locate->index),
                locate->check.extent);
  }
  if (const auto* shuffle = std::get_if<Shuffle>(&step)) {
    return text("{} {} elements, at [{}] in {}, listed in {}",
                shuffle->combine ? "scatter" : "gather", shuffle->elements(),
                to_text(shuffle->indices.first), to_text(shuffle->array.first),
                to_text(shuffle->list.first));
  }
  if (const auto* sort = std::get_if<Sort>(&step)) {
    return text("order {} rows of {} from {}{}, and write {} {} of each to {}", sort->rows,
                sort->length, to_text(sort->keys), sort->ordering.descending ? ", descending" : "",
                sort->kept, sort->ordering.gives_values ? "values" : "positions",
                to_text(sort->order));
  }
  if (const auto* observe = std::get_if<Observe>(&step)) {
    std::string out = observe->routine == nullptr ? "observe" : observe->observation.text;
    for (const Address& address : observe->addresses) out += " " + to_text(address);
    return out;
  }
  const auto& launch = std::get<Launch>(step);
  std::string out = text("{}kernel {}", launch.is_inlined ? "inline " : "", launch.kernel);
  for (std::size_t at = 0; at < program.kernels[launch.kernel].accesses.size(); ++at) {
    out += " " + to_text(program.arguments[launch.first_argument + at]);
  }
  return out;
}

}  // namespace

std::string to_text(const Program& program) {
  std::string out = text("arena of {} bytes\n", program.arena_bytes);
  for (std::size_t at = 0; at < program.steps.size(); ++at) {
    // Procedures name steps by their numbers.
    if (!program.procedures.empty()) out += text("{}: ", at);
    out += to_text(program, program.steps[at]) + '\n';
  }
  for (std::size_t at = 0; at < program.kernels.size(); ++at) {
    out += text("\nkernel {}: {}", at, kernel::to_text(program.kernels[at]));
  }
  for (const kernel::Procedure& procedure : program.procedures) {
    out += text("\nprocedure for step {}:\n{}", procedure.step, kernel::to_text(procedure));
  }
  return out;
}

}  // namespace jiffy::schedule
