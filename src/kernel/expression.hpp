#pragma once

#include <concepts>
#include <optional>

#include "graph/scalar.hpp"
#include "kernel/kernel.hpp"

namespace jiffy::kernel {

/// A value in a kernel's body, with operators that append to that body, so that an expansion reads
/// like the formula. A plain number takes the other operand's dtype.
class Expression {
 public:
  Expression(Kernel& kernel, ValueId id) : kernel_(&kernel), id_(id) {}

  ValueId id() const { return id_; }
  DType dtype() const { return kernel_->body[id_].dtype; }
  bool keeps_subnormals() const { return kernel_->keeps_subnormals; }
  /// Its bits, if it is a constant.
  std::optional<Bits> constant() const {
    const Instruction& instruction = kernel_->body[id_];
    if (instruction.kind != Kind::constant) return std::nullopt;
    return load_bits(&instruction.literal, dtype());
  }

  /// Its operand at this position, if it is a result of `fn`.
  std::optional<Expression> operand_of(Fn fn, std::size_t position = 0) const {
    const Instruction& instruction = kernel_->body[id_];
    if (instruction.kind != Kind::map || instruction.fn != fn) return std::nullopt;
    return Expression(*kernel_, instruction.inputs[position]);
  }

  /// A constant of this value's dtype.
  template <Element T>
  Expression like(T number) const {
    const Bits bits = graph::convert_bits(to_bits(number), dtype_of<T>, dtype());
    return {*kernel_, kernel_->add({.dtype = dtype(), .literal = bits})};
  }
  static Expression like(Expression other) { return other; }

  Expression apply(Fn fn, DType result, ValueId second = 0, ValueId third = 0) const {
    return {*kernel_, kernel_->add({Kind::map, fn, result, 0, {id_, second, third}})};
  }
  Expression apply(Fn fn) const { return apply(fn, dtype()); }
  Expression convert(DType to) const { return apply(Fn::convert, to); }
  Expression bitcast(DType to) const { return apply(Fn::bitcast, to); }

  /// This value; but where `rare` holds, the slow scalar definition of `fn` on `operand`. If
  /// `fn` takes two, this value is the second there.
  Expression patched(Fn fn, Expression operand, Expression rare) const {
    return {*kernel_, kernel_->add({Kind::patch, fn, dtype(), 0, {id_, operand.id_, rare.id_}})};
  }

  /// `fast`, but the scalar `fn(operand)` where `mask` holds. The two values have one dtype.
  friend Expression patch(Fn fn, Expression fast, Expression operand, Expression mask) {
    return {
        *fast.kernel_,
        fast.kernel_->add({Kind::patch, fn, fast.dtype(), 0, {fast.id_, operand.id_, mask.id_}})};
  }

 private:
  Kernel* kernel_;
  ValueId id_;
};

template <class T>
concept Operand = std::same_as<T, Expression> || Element<T>;

/// Two operands, of which at least one is an expression.
template <class A, class B>
concept Operands = Operand<A> && Operand<B> && !(Element<A> && Element<B>);

template <class A, class B>
  requires Operands<A, B>
Expression typed_one_of(A a, B b) {
  if constexpr (Element<A>) {
    return b;
  } else {
    return a;
  }
}

template <class A, class B>
  requires Operands<A, B>
Expression binary(Fn fn, A a, B b) {
  const Expression typed = typed_one_of(a, b);
  const Expression left = typed.like(a);
  return left.apply(fn, graph::is_comparison(fn) ? bool_ : typed.dtype(), typed.like(b).id());
}

#define JIFFY_BINARY(name, fn) \
  template <class A, class B>  \
    requires Operands<A, B>    \
  Expression name(A a, B b) {  \
    return binary(fn, a, b);   \
  }
JIFFY_BINARY(operator+, Fn::add)
JIFFY_BINARY(operator-, Fn::subtract)
JIFFY_BINARY(operator*, Fn::multiply)
JIFFY_BINARY(operator/, Fn::divide)
JIFFY_BINARY(operator&, Fn::bit_and)
JIFFY_BINARY(operator|, Fn::bit_or)
JIFFY_BINARY(operator^, Fn::bit_xor)
JIFFY_BINARY(operator<<, Fn::shift_left)
JIFFY_BINARY(operator>>, Fn::shift_right)
JIFFY_BINARY(operator<, Fn::less)
JIFFY_BINARY(operator<=, Fn::less_equal)
JIFFY_BINARY(equal, Fn::equal)
JIFFY_BINARY(not_equal, Fn::not_equal)
JIFFY_BINARY(maximum, Fn::maximum)
JIFFY_BINARY(minimum, Fn::minimum)
#undef JIFFY_BINARY

inline Expression operator-(Expression x) { return x.apply(Fn::negate); }
inline Expression abs(Expression x) { return x.apply(Fn::abs); }
inline Expression sqrt(Expression x) { return x.apply(Fn::sqrt); }
inline Expression floor(Expression x) { return x.apply(Fn::floor); }

/// `a * b + c`, rounded once.
template <Operand B, Operand C>
Expression fma(Expression a, B b, C c) {
  const Expression factor = a.like(b);
  return a.apply(Fn::fma, a.dtype(), factor.id(), a.like(c).id());
}

template <class A, class B>
  requires Operands<A, B>
Expression select(Expression condition, A a, B b) {
  const Expression typed = typed_one_of(a, b);
  const Expression chosen = typed.like(a);
  return condition.apply(Fn::select, typed.dtype(), chosen.id(), typed.like(b).id());
}

}  // namespace jiffy::kernel
