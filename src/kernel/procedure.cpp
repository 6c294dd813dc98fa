#include "kernel/procedure.hpp"

#include "base/fail.hpp"

namespace jiffy::kernel {

std::vector<Procedure::Instruction> in_order(std::span<const Procedure::Instruction> instructions,
                                             std::span<const ValueId> order) {
  std::vector<ValueId> renamed(instructions.size(), Procedure::kNone);
  std::vector<Procedure::Instruction> body;
  body.reserve(order.size());
  for (const ValueId id : order) {
    renamed[id] = static_cast<ValueId>(body.size());
    for (ValueId& input : body.emplace_back(instructions[id]).inputs) {
      if (input == Procedure::kNone) continue;
      input = renamed[input];
      JIFFY_ENSURE(input != Procedure::kNone);
    }
  }
  return body;
}

}  // namespace jiffy::kernel
