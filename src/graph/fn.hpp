#pragma once

#include <cstddef>
#include <cstdint>

namespace jiffy::graph {

/// The elementwise primitives. Operands share one dtype, but for `select`'s condition. The result
/// has it too, but for comparisons and conversions. `scalar.hpp` defines what each computes.
enum class Fn : std::uint8_t {
  copy,
  stop_gradient,
  convert,
  bitcast,
  /// These three are gone before a back end sees a graph: see `complex.hpp`.
  real,
  imag,
  complex,
  negate,
  abs,
  relu,
  sqrt,
  floor,
  /// To the nearest integer; a tie goes to the even one.
  round,
  exp,
  expm1,
  log,
  log1p,
  log2,
  log10,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  tanh,
  asinh,
  acosh,
  atanh,
  erf,
  erfc,
  erfinv,
  bit_not,
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  remainder,
  pow,
  atan2,
  hypot,
  copysign,
  maximum,
  minimum,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  equal,
  not_equal,
  less,
  less_equal,
  threefry,
  select,
  /// `a * b + c`, rounded once.
  fma,
};

/// The kinds of dtype that a function accepts, one bit each.
enum Kinds : std::uint8_t { kBools = 1, kIntegers = 2, kFloats = 4, kNumbers = 6, kAnyKind = 7 };

struct FnTraits {
  Fn fn;
  const char* name;
  std::size_t arity;
  Kinds accepts;
  /// Roughly how many vector instructions it takes.
  int cost;
};

const FnTraits& traits(Fn fn);

constexpr bool is_comparison(Fn fn) { return fn >= Fn::equal && fn <= Fn::less_equal; }

}  // namespace jiffy::graph
