#include "kernel/expand.hpp"

#include <optional>

#include "graph/threefry.hpp"
#include "kernel/halves.hpp"
#include "kernel/math.hpp"

namespace jiffy::kernel {
namespace {

Expression random_bits(Expression key, Expression counter) {
  const Expression key_high = (key >> 32).convert(uint32);
  const Expression counter_high = (counter >> 32).convert(uint32);
  const auto [low, high] =
      graph::threefry(key.convert(uint32), key_high, counter.convert(uint32), counter_high);
  return (high.convert(uint64) << 32) | low.convert(uint64);
}

std::optional<Expression> expansion(Kernel& kernel, const Instruction& instruction,
                                    bool (*keeps)(Fn)) {
  if (instruction.kind != Kind::map) return std::nullopt;
  const Expression x(kernel, instruction.inputs[0]);
  const Expression y(kernel, instruction.inputs[1]);
  if (instruction.fn == Fn::threefry) return random_bits(x, y);
  if (instruction.fn == Fn::convert && (is_half(x.dtype()) || is_half(instruction.dtype))) {
    return convert_half(x, instruction.dtype);
  }
  if (!is_floating(x.dtype()) || (keeps != nullptr && keeps(instruction.fn))) return std::nullopt;
  return expand_math(instruction.fn, x, y);
}

}  // namespace

Kernel expand(const Kernel& kernel, bool (*keeps)(Fn)) {
  Kernel out = kernel;
  out.body.clear();
  std::vector<ValueId> renamed;
  renamed.reserve(kernel.body.size());
  for (Instruction instruction : kernel.body) {
    for (std::size_t at = 0; at < instruction.arity(); ++at) {
      instruction.inputs[at] = renamed[instruction.inputs[at]];
    }
    const std::optional<Expression> expanded = expansion(out, instruction, keeps);
    renamed.push_back(expanded ? expanded->id() : out.add(instruction));
  }
  return out;
}

}  // namespace jiffy::kernel
