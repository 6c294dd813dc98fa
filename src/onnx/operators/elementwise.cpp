#include "jiffy/ops/elementwise.hpp"

#include <cmath>

#include "jiffy/everyday/math.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "onnx/operators/operator.hpp"

namespace jiffy::onnx {
namespace {

/// Integers round towards zero.
Tensor quotient(const Tensor& a, const Tensor& b) {
  if (is_inexact(a.dtype()) || is_inexact(b.dtype())) return a / b;
  return floor_divide(a - fmod(a, b), b);
}

Tensor modulus(const Call& call) {
  return call.flag("fmod") ? fmod(call[0], call[1]) : call[0] % call[1];
}

/// The result has the base's dtype, whatever the exponent's is.
Tensor power(const Call& call) {
  const Tensor base = call[0];
  const Tensor exponent = call[1];
  if (is_floating(base.dtype()) && call.value(1).is_static && exponent.size() == 1) {
    // A small power that is a plain number is multiplied out.
    return broadcast_to(pow(base, call.known_real(1)),
                        broadcast_shapes({base.shape(), exponent.shape()}));
  }
  if (is_floating(base.dtype())) return pow(base, astype(exponent, base.dtype()));
  if (is_floating(exponent.dtype()))
    return astype(pow(astype(base, float64), exponent), base.dtype());
  // A negative power of an integer is a fraction, which rounds to 0 unless the base is 1 or -1.
  const Tensor is_fraction = exponent < 0;
  const Tensor whole = pow(base, astype(where(is_fraction, exponent & 1, exponent), base.dtype()));
  return where(is_fraction & (abs(base) != 1), 0, whole);
}

Tensor average(const Call& call) {
  Tensor total = call[0];
  for (const Tensor& x : call.tensors(1)) total += x;
  return total / call.input_count();
}

Tensor clipped(const Call& call) {
  const auto bound = [&](std::string_view name, std::size_t input) -> std::optional<Tensor> {
    if (call.has(input)) return call.scalar(input);
    return call.has(name) ? std::optional<Tensor>(call.real(name)) : std::nullopt;
  };
  return clip(call[0], bound("min", 1), bound("max", 2));
}

Tensor is_infinite(const Call& call) {
  const Tensor x = call[0];
  return ((x == HUGE_VAL) & call.flag("detect_positive", true)) |
         ((x == -HUGE_VAL) & call.flag("detect_negative", true));
}

Tensor shifted(const Call& call) {
  call.text("direction");
  return call.choice("direction", {"LEFT", "RIGHT"}) == "LEFT" ? call[0] << call[1]
                                                               : call[0] >> call[1];
}

/// The bits of a float have no operation that gives them, so they are read.
Tensor reinterpreted(const Call& call) {
  const Tensor x = call[0];
  const DType dtype = dtype_for(call.integer("to"));
  if (size_of(dtype) != size_of(x.dtype()))
    reject("{} and {} differ in size", to_string(x.dtype()), to_string(dtype));
  if (dtype == x.dtype() || (!is_inexact(dtype) && !is_inexact(x.dtype()))) return astype(x, dtype);
  return from_bytes(x.to_bytes(), x.shape(), dtype);
}

constexpr auto kElementwise = std::to_array<Operator>({
    {"Abs", "X", &abs},
    {"Acos", "X", &acos},
    {"Acosh", "X", &acosh},
    {"Add", "XX", &add},
    {"And", "XX", &logical_and},
    {"Asin", "X", &asin},
    {"Asinh", "X", &asinh},
    {"Atan", "X", &atan},
    {"Atanh", "X", &atanh},
    {"BitCast", "D", &reinterpreted, "to"},
    {"BitShift", "XX", &shifted, "direction"},
    {"BitwiseAnd", "XX", &bitwise_and},
    {"BitwiseNot", "X", &bitwise_invert},
    {"BitwiseOr", "XX", &bitwise_or},
    {"BitwiseXor", "XX", &bitwise_xor},
    {"Cast", "M", +[](const Call& call) { return astype(call[0], dtype_for(call.integer("to"))); },
     "to saturate round_mode"},
    {"CastLike", "MT", +[](const Tensor& x, const Tensor& like) { return astype(x, like.dtype()); },
     "saturate round_mode"},
    {"Ceil", "X", &ceil},
    {"Clip", "Xxx", &clipped, "min max"},
    {"Cos", "X", &cos},
    {"Cosh", "X", &cosh},
    {"Div", "XX", &quotient},
    {"Equal", "DD", &equal},
    {"Erf", "X", +[](const Tensor& x) { return astype(erf(x), x.dtype()); }},
    {"Exp", "X", &exp},
    {"Expm1", "X", &expm1},
    {"Floor", "X", &floor},
    {"Greater", "DD", &greater},
    {"GreaterOrEqual", "DD", &greater_equal},
    {"Identity", "M", +[](const Call& call) { return call.values(); }},
    {"IsInf", "D", &is_infinite, "detect_positive detect_negative"},
    {"IsNaN", "D", &isnan},
    {"Less", "DD", &less},
    {"LessOrEqual", "DD", &less_equal},
    {"Log", "X", &log},
    {"Log1p", "X", &log1p},
    {"Max", "X*", &maximum},
    {"Mean", "X*", &average, "", Trait::widens},
    {"Min", "X*", &minimum},
    {"Mod", "XX", &modulus, "fmod"},
    {"Mul", "XX", &multiply},
    {"Neg", "X", &negative},
    {"Not", "X", &logical_not},
    {"Or", "XX", &logical_or},
    {"Pow", "XX", &power, "", Trait::widens},
    {"Reciprocal", "X", &reciprocal},
    {"Round", "X", &round},
    {"Sign", "X", &sign},
    {"Sin", "X", &sin},
    {"Sinh", "X", &sinh},
    {"Sqrt", "X", &sqrt},
    {"Sub", "XX", &subtract},
    {"Sum", "X*", &add, "", Trait::widens},
    {"Tan", "X", &tan},
    {"Where", "CXX", +[](const Call& call) { return where(call[0], call[1], call[2]); }},
    {"Xor", "XX", &logical_xor},
});

}  // namespace

Operators elementwise_operators() { return kElementwise; }

}  // namespace jiffy::onnx
