// The algebra that integers and bools allow, and floats do not. No rule drops an operand that can
// fail, or a bad index would go unreported.

#include "optimize/simplifier.hpp"

namespace jiffy::optimize {

std::optional<NodeId> Simplifier::on_whole_numbers(Fn fn, const NodeIds& inputs, Dims shape,
                                                   DType dtype) {
  const NodeId a = inputs[0];
  const NodeId b = inputs.back();
  if (fn == Fn::select) {
    if (out_.op(a) != Op::map || out_.fn(a) != Fn::less) return std::nullopt;
    const NodeIds compared(out_.inputs(a));
    if (compared == NodeIds{inputs[1], b}) return map(Fn::minimum, compared, shape, dtype);
    if (compared == NodeIds{b, inputs[1]}) return map(Fn::maximum, compared, shape, dtype);
    return std::nullopt;
  }
  if (inputs.size() != 2) return std::nullopt;
  if (fn == Fn::not_equal && a == b && !ranges_.can_fail(a))
    return out_.add_constant(0, shape, bool_);
  const bool commutes = fn == Fn::add || fn == Fn::multiply || fn == Fn::bit_and ||
                        fn == Fn::bit_or || fn == Fn::bit_xor;
  if (const std::optional<NodeId> same = is_constant(b)               ? beside_constant(fn, a, b)
                                         : is_constant(a) && commutes ? beside_constant(fn, b, a)
                                                                      : std::nullopt) {
    return same;
  }
  return out_.dtype(a) == uint64 ? std::nullopt : by_ranges(fn, a, b, shape);
}

std::optional<NodeId> Simplifier::beside_constant(Fn fn, NodeId x, NodeId constant) {
  const Bits number = out_.attribute(constant);
  const bool is_true = number == 1 && out_.dtype(x) == bool_;
  const bool adds = fn == Fn::add || fn == Fn::subtract || fn == Fn::bit_or || fn == Fn::bit_xor;
  if ((adds && number == 0) || (fn == Fn::multiply && number == 1) ||
      (fn == Fn::bit_and && is_true))
    return x;
  const bool absorbs = (fn == Fn::bit_and && number == 0) || (fn == Fn::bit_or && is_true);
  if (absorbs && !ranges_.can_fail(x)) return constant;
  const bool is_converted_bool =
      out_.op(x) == Op::map && out_.fn(x) == Fn::convert && out_.dtype(out_.input(x, 0)) == bool_;
  if (fn == Fn::not_equal && number == 0 && is_converted_bool) return out_.input(x, 0);
  return std::nullopt;
}

std::optional<NodeId> Simplifier::by_ranges(Fn fn, NodeId a, NodeId b, Dims shape) {
  const bool compares = fn == Fn::less || fn == Fn::less_equal;
  if (!compares && fn != Fn::minimum && fn != Fn::maximum && fn != Fn::remainder)
    return std::nullopt;
  const Range first = ranges_.of(a);
  const Range second = ranges_.of(b);
  if (fn == Fn::remainder)
    return first.is_below(second.least) && !ranges_.can_fail(b) ? std::optional(a) : std::nullopt;
  const bool holds = fn == Fn::less ? first.most < second.least : first.most <= second.least;
  const bool fails = fn == Fn::less_equal ? first.least > second.most : first.least >= second.most;
  if (!holds && !fails) return std::nullopt;
  if (compares) {
    if (ranges_.can_fail(a) || ranges_.can_fail(b)) return std::nullopt;
    return out_.add_constant(holds ? 1 : 0, shape, bool_);
  }
  const bool is_first = holds == (fn == Fn::minimum);
  return ranges_.can_fail(is_first ? b : a) ? std::nullopt : std::optional(is_first ? a : b);
}

}  // namespace jiffy::optimize
