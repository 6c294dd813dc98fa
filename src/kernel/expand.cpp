#include "kernel/expand.hpp"

#include <limits>
#include <optional>
#include <utility>

#include "graph/threefry.hpp"
#include "kernel/division.hpp"
#include "kernel/halves.hpp"
#include "kernel/math.hpp"

namespace jiffy::kernel {
namespace {

/// What `x` is a shift of, if that is by 32 bits.
std::optional<Expression> before_shift(Fn shift, Expression x) {
  const std::optional<Expression> count = x.operand_of(shift, 1);
  return count && count->constant() == Bits{32} ? x.operand_of(shift) : std::nullopt;
}

/// The low and high words that a uint64 was joined from, if it was.
std::optional<std::pair<Expression, Expression>> words_of(Expression x) {
  for (const std::size_t side : {0U, 1U}) {
    const std::optional<Expression> lower = x.operand_of(Fn::bit_or, side);
    const std::optional<Expression> upper = x.operand_of(Fn::bit_or, 1 - side);
    if (!lower || !upper) break;
    const std::optional<Expression> raised = before_shift(Fn::shift_left, *upper);
    const std::optional<Expression> low = lower->operand_of(Fn::convert);
    const std::optional<Expression> high = raised ? raised->operand_of(Fn::convert) : std::nullopt;
    if (low && high && low->dtype() == uint32 && high->dtype() == uint32) return {{*low, *high}};
  }
  return std::nullopt;
}

/// Of a uint64. Words that were just joined are taken as they were, since a chain of keys waits for
/// each step.
Expression low_word(Expression x) {
  const std::optional<Expression> whole = before_shift(Fn::shift_right, x);
  const auto words = words_of(whole.value_or(x));
  if (!words) return x.convert(uint32);
  return whole ? words->second : words->first;
}

Expression random_bits(Expression key, Expression counter) {
  const Expression key_high = low_word(key >> 32);
  const Expression counter_high = low_word(counter >> 32);
  const auto [low, high] =
      graph::threefry(low_word(key), key_high, low_word(counter), counter_high);
  return (high.convert(uint64) << 32) | low.convert(uint64);
}

bool is_math_function(Fn fn) {
  return (fn >= Fn::exp && fn <= Fn::erfinv) || (fn >= Fn::pow && fn <= Fn::hypot);
}

Expression flushed(Expression x) {
  const double least =
      x.dtype() == float32 ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
  return select(abs(x) < least, x * 0, x);
}

std::optional<Expression> expansion(Kernel& kernel, const Instruction& instruction, Math math) {
  if (instruction.kind != Kind::map) return std::nullopt;
  const Expression x(kernel, instruction.inputs[0]);
  const Expression y(kernel, instruction.inputs[1]);
  if (instruction.fn == Fn::threefry) return random_bits(x, y);
  if (instruction.fn == Fn::convert && x.dtype() == uint64 && instruction.dtype == uint32)
    return low_word(x);
  if (instruction.fn == Fn::convert && (is_half(x.dtype()) || is_half(instruction.dtype))) {
    return convert_half(x, instruction.dtype);
  }
  // A GPU's threads, and a portable compiler, divide well enough by themselves.
  if (instruction.fn == Fn::floor_divide || instruction.fn == Fn::remainder) {
    if (math == Math::expanded) return expand_division(instruction.fn, x, y);
  }
  if (!is_floating(x.dtype())) return std::nullopt;
  if (math == Math::library && instruction.fn == Fn::fma) {
    // Adding zero rounds nothing, and a C library's `fma` may be a slow call.
    const Expression addend(kernel, instruction.inputs[2]);
    if (addend.constant() == Bits{0}) return x * y + addend;
  }
  if (math == Math::library && instruction.fn != Fn::erfinv) return std::nullopt;
  if (math == Math::expanded_with_flush && !kernel.keeps_subnormals &&
      is_math_function(instruction.fn)) {
    return flushed(
        *expand_math(instruction.fn, flushed(x), instruction.arity() == 2 ? flushed(y) : y));
  }
  return expand_math(instruction.fn, x, y);
}

}  // namespace

bool divides_integers(const Instruction& instruction) {
  return instruction.kind == Kind::map && is_integer(instruction.dtype) &&
         (instruction.fn == Fn::floor_divide || instruction.fn == Fn::remainder);
}

Kernel expand(const Kernel& kernel, Math math, std::optional<AxisSet> scalar_axes) {
  const std::vector<AxisSet> varies = scalar_axes ? kernel.variation() : std::vector<AxisSet>();
  Kernel out = kernel;
  out.body.clear();
  std::vector<ValueId> renamed;
  renamed.reserve(kernel.body.size());
  for (Instruction instruction : kernel.body) {
    for (std::size_t at = 0; at < instruction.arity(); ++at) {
      instruction.inputs[at] = renamed[instruction.inputs[at]];
    }
    const bool stays = scalar_axes && divides_integers(instruction) &&
                       (varies[renamed.size()] & ~*scalar_axes) == 0;
    const std::optional<Expression> expanded =
        stays ? std::nullopt : expansion(out, instruction, math);
    renamed.push_back(expanded ? expanded->id() : out.add(instruction));
  }
  return out;
}

}  // namespace jiffy::kernel
