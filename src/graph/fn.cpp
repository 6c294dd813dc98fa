#include "graph/fn.hpp"

#include <algorithm>
#include <array>

namespace jiffy::graph {
namespace {

constexpr auto kBitwise = static_cast<Kinds>(kBools | kIntegers);

constexpr auto kTable = std::to_array<FnTraits>({
    {Fn::copy, "copy", 1, kAnyKind, 0},
    {Fn::stop_gradient, "stop_gradient", 1, kAnyKind, 0},
    {Fn::convert, "astype", 1, kAnyKind, 1},
    {Fn::bitcast, "bitcast", 1, kNumbers, 0},
    {Fn::real, "real", 1, kFloats, 0},
    {Fn::imag, "imag", 1, kFloats, 0},
    {Fn::complex, "make_complex", 2, kFloats, 0},
    {Fn::negate, "negative", 1, kNumbers, 1},
    {Fn::abs, "abs", 1, kNumbers, 1},
    {Fn::relu, "relu", 1, kNumbers, 1},
    {Fn::sqrt, "sqrt", 1, kFloats, 10},
    {Fn::floor, "floor", 1, kFloats, 1},
    {Fn::round, "round", 1, kFloats, 1},
    {Fn::exp, "exp", 1, kFloats, 20},
    {Fn::expm1, "expm1", 1, kFloats, 25},
    {Fn::log, "log", 1, kFloats, 25},
    {Fn::log1p, "log1p", 1, kFloats, 30},
    {Fn::log2, "log2", 1, kFloats, 28},
    {Fn::log10, "log10", 1, kFloats, 28},
    {Fn::sin, "sin", 1, kFloats, 25},
    {Fn::cos, "cos", 1, kFloats, 25},
    {Fn::tan, "tan", 1, kFloats, 35},
    {Fn::asin, "asin", 1, kFloats, 30},
    {Fn::acos, "acos", 1, kFloats, 30},
    {Fn::atan, "atan", 1, kFloats, 30},
    {Fn::sinh, "sinh", 1, kFloats, 35},
    {Fn::cosh, "cosh", 1, kFloats, 30},
    {Fn::tanh, "tanh", 1, kFloats, 25},
    {Fn::asinh, "asinh", 1, kFloats, 55},
    {Fn::acosh, "acosh", 1, kFloats, 45},
    {Fn::atanh, "atanh", 1, kFloats, 45},
    {Fn::erf, "erf", 1, kFloats, 40},
    {Fn::erfc, "erfc", 1, kFloats, 60},
    {Fn::erfinv, "erfinv", 1, kFloats, 60},
    {Fn::bit_not, "bitwise_invert", 1, kBitwise, 1},
    {Fn::add, "add", 2, kNumbers, 1},
    {Fn::subtract, "subtract", 2, kNumbers, 1},
    {Fn::multiply, "multiply", 2, kNumbers, 1},
    {Fn::divide, "divide", 2, kFloats, 7},
    {Fn::floor_divide, "floor_divide", 2, kNumbers, 45},
    {Fn::remainder, "remainder", 2, kNumbers, 45},
    {Fn::pow, "pow", 2, kNumbers, 100},
    {Fn::atan2, "atan2", 2, kFloats, 40},
    {Fn::hypot, "hypot", 2, kFloats, 30},
    {Fn::copysign, "copysign", 2, kFloats, 3},
    {Fn::maximum, "maximum", 2, kAnyKind, 3},
    {Fn::minimum, "minimum", 2, kAnyKind, 3},
    {Fn::bit_and, "bitwise_and", 2, kBitwise, 1},
    {Fn::bit_or, "bitwise_or", 2, kBitwise, 1},
    {Fn::bit_xor, "bitwise_xor", 2, kBitwise, 1},
    {Fn::shift_left, "bitwise_left_shift", 2, kIntegers, 1},
    {Fn::shift_right, "bitwise_right_shift", 2, kIntegers, 1},
    {Fn::equal, "equal", 2, kAnyKind, 1},
    {Fn::not_equal, "not_equal", 2, kAnyKind, 1},
    {Fn::less, "less", 2, kNumbers, 1},
    {Fn::less_equal, "less_equal", 2, kNumbers, 1},
    {Fn::threefry, "threefry", 2, kIntegers, 120},
    {Fn::select, "where", 3, kAnyKind, 1},
    {Fn::fma, "fma", 3, kFloats, 1},
});

static_assert(kTable.back().fn == Fn::fma &&
              kTable.size() == static_cast<std::size_t>(Fn::fma) + 1);
static_assert(std::ranges::is_sorted(kTable, {}, &FnTraits::fn), "rows follow the enum's order");

}  // namespace

const FnTraits& traits(Fn fn) { return kTable[static_cast<std::size_t>(fn)]; }

}  // namespace jiffy::graph
