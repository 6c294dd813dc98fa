#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "backend/builder.hpp"

// The steps of a random program that work element by element.

namespace jiffy::test {

struct Unary {
  const char* name;
  Tensor (*function)(const Tensor&);
};

struct Binary {
  const char* name;
  Tensor (*function)(const Tensor&, const Tensor&);
};

inline Variable apply(Builder& b, const Unary& unary, const Variable& x, const Facts& facts) {
  return b.emit(text("{}($0)", unary.name), {x}, facts,
                [unary](const Tensors& v) { return unary.function(v[0]); });
}

inline Variable apply(Builder& b, const Binary& binary, const Variable& x, const Variable& y,
                      const Facts& facts) {
  return b.emit(text("{}($0, $1)", binary.name), {x, y}, facts,
                [binary](const Tensors& v) { return binary.function(v[0], v[1]); });
}

/// What a function with a kink needs: its value is continuous, but its derivative is not.
inline Need at_a_kink(const Builder& b) { return b.is_differentiated() ? Need::exact : Need::any; }

inline Variable pick_number(Builder& b, Need need) {
  const Variable x = b.pick(need);
  return x.dtype == bool_ ? b.converted(x, b.random.of({b.real, int32})) : x;
}

/// A second operand for `x`, now and then of another dtype.
inline Variable partner(Builder& b, const Variable& x, Need need) {
  DType dtype = b.random.one_in(8) ? b.random.of(kBuiltInDTypes) : x.dtype;
  if (dtype == uint64 || x.dtype == uint64 || is_half(x.dtype)) dtype = x.dtype;
  return b.within(x.shape, dtype, need);
}

/// At least 1/2. Sums leave the sign of a zero open, so nothing may divide by one.
inline Variable positive(Builder& b, const Variable& x) {
  return b.emit("abs($0) + 0.5", {x}, sum_of(x.facts, {0.5, 0.5}),
                [](const Tensors& v) { return abs(v[0]) + 0.5; });
}

inline Variable arithmetic_on(Builder& b, const Variable& first) {
  Variable x = first;
  Variable y = partner(b, x, Need::any);
  if (b.random.one_in(2)) std::swap(x, y);
  switch (b.random.below(3)) {
    case 0: return apply(b, {"add", add}, x, y, sum_of(x.facts, y.facts));
    case 1: return apply(b, {"subtract", subtract}, x, y, sum_of(x.facts, y.facts));
    default: return apply(b, {"multiply", multiply}, x, y, product_of(x.facts, y.facts));
  }
}

inline void arithmetic_step(Builder& b) { arithmetic_on(b, pick_number(b, Need::any)); }

inline void number_step(Builder& b) {
  const Variable x = pick_number(b, Need::any);
  const double value = is_floating(x.dtype) ? b.random.of({0.0, 1.0, -1.0, 0.5, 2.0, -0.75})
                                            : b.random.of({0.0, 1.0, 2.0, 3.0});
  const Tensor number = is_floating(x.dtype) ? Tensor(value) : Tensor(static_cast<int>(value));
  const Facts facts{std::abs(value), value == std::floor(value) ? 1 : 0.25};
  const auto binary =
      b.random.of<Binary>({{"add", add}, {"subtract", subtract}, {"multiply", multiply}});
  const bool on_the_left = b.random.one_in(2);
  b.emit(text(on_the_left ? "{}({}, $0)" : "{}($0, {})", binary.name, value), {x},
         binary.function == multiply ? product_of(x.facts, facts) : sum_of(x.facts, facts),
         [=](const Tensors& v) {
           return on_the_left ? binary.function(number, v[0]) : binary.function(v[0], number);
         });
}

inline void kink_step(Builder& b) {
  const Variable x = pick_number(b, at_a_kink(b));
  if (b.random.one_in(6)) {
    apply(b, {"square", square}, x, product_of(x.facts, x.facts));
  } else if (b.random.one_in(2)) {
    apply(b, b.random.of<Unary>({{"negative", negative}, {"abs", abs}, {"relu", relu}}), x,
          x.facts);
  } else {
    const Variable y = partner(b, x, at_a_kink(b));
    apply(b, b.random.of<Binary>({{"maximum", maximum}, {"minimum", minimum}}), x, y,
          either(x.facts, y.facts));
  }
}

inline void rounding_step(Builder& b) {
  const Variable x = pick_number(b, Need::exact);
  apply(b,
        b.random.of<Unary>({{"floor", floor},
                            {"ceil", ceil},
                            {"sign", sign},
                            {"floor", floor},
                            {"isnan", isnan},
                            {"isinf", isinf},
                            {"isfinite", isfinite}}),
        x, {x.facts.bound + 1, 1});
}

inline void division_step(Builder& b) {
  const Variable x = b.pick_real(Need::exact);
  const Variable y = positive(b, b.within(x.shape, x.dtype, Need::exact));
  switch (b.random.below(5)) {
    case 0: apply(b, {"floor_divide", floor_divide}, x, y, {2 * x.facts.bound + 1, 1}); break;
    case 1: apply(b, {"remainder", remainder}, x, y, either(x.facts, y.facts)); break;
    case 2: apply(b, {"sqrt", sqrt}, y, {y.facts.bound + 1}); break;
    default: apply(b, {"divide", divide}, x, y, {2 * x.facts.bound}); break;
  }
}

/// A function whose result and slope are no larger than `limit` where `x` lies.
inline Variable smooth(Builder& b, const Unary& unary, const Variable& x, double limit) {
  return apply(b, unary, x, {limit, 0, limit * x.facts.error + kRounded});
}

inline Variable squashed(Builder& b, const Variable& x) {
  return smooth(b,
                b.random.of<Unary>({{"tanh", tanh},
                                    {"tanh", tanh},
                                    {"sin", sin},
                                    {"cos", cos},
                                    {"erf", erf},
                                    {"sigmoid", nn::sigmoid}}),
                x, 1.2);
}

inline void math_step(Builder& b) {
  const Variable x = b.pick_real(at_a_kink(b));
  switch (b.random.below(6)) {
    case 0: {
      const Variable small = b.bounded(x, 2);
      smooth(b, b.random.of<Unary>({{"exp", exp}, {"expm1", expm1}}), small, 7.5);
      break;
    }
    case 1: {
      const Variable y = positive(b, x);
      smooth(b, b.random.of<Unary>({{"log", log}, {"log1p", log1p}}), y, 6);
      break;
    }
    case 2: {
      const Variable base = positive(b, b.bounded(x, 2));
      const Variable exponent = b.bounded(b.within(x.shape, x.dtype, Need::exact), 2);
      apply(b, {"pow", pow}, base, exponent, {6.5, 0, 17 * x.facts.error + kRounded});
      break;
    }
    default: squashed(b, x); break;
  }
}

inline void integer_step(Builder& b) {
  static constexpr auto kFunctions = std::to_array<Binary>({
      {"floor_divide", floor_divide},
      {"remainder", remainder},
      // An integer's negative powers are errors.
      {"pow_of_relu", [](const Tensor& x, const Tensor& y) { return pow(x, relu(y)); }},
      {"bitwise_and", bitwise_and},
      {"bitwise_or", bitwise_or},
      {"bitwise_xor", bitwise_xor},
      {"bitwise_left_shift", bitwise_left_shift},
      {"bitwise_right_shift", bitwise_right_shift},
  });
  Variable x = b.pick(Need::exact);
  if (!is_integer(x.dtype)) {
    x = b.converted(x, b.random.of({int8, int16, int32, int64, uint8, uint16, uint32, uint64}));
  }
  if (b.random.one_in(9)) x = apply(b, {"bitwise_invert", bitwise_invert}, x, {});
  const Variable y = b.within(x.shape, x.dtype, Need::exact);
  apply(b, b.random.of(kFunctions), x, y, {});
}

inline void condition_step(Builder& b) {
  static constexpr auto kFunctions = std::to_array<Binary>({
      {"equal", equal},
      {"not_equal", not_equal},
      {"less", less},
      {"less_equal", less_equal},
      {"greater", greater},
      {"greater_equal", greater_equal},
      {"logical_and", logical_and},
      {"logical_or", logical_or},
      {"logical_xor", logical_xor},
  });
  const Variable x = pick_number(b, Need::exact);
  const Variable y = partner(b, x, Need::exact);
  Variable condition = apply(b, b.random.of(kFunctions), x, y, {});
  if (b.random.one_in(6)) condition = apply(b, {"logical_not", logical_not}, condition, {});
  if (b.random.one_in(4)) return;
  const Variable chosen = b.within(x.shape, b.dtype(), Need::any);
  const Variable other = b.within(x.shape, chosen.dtype, Need::any);
  b.emit("where($0, $1, $2)", {condition, chosen, other}, either(chosen.facts, other.facts),
         [](const Tensors& v) { return where(v[0], v[1], v[2]); });
}

inline void conversion_step(Builder& b) {
  const DType dtype = b.random.one_in(3) ? b.real : b.any_dtype();
  b.converted(b.pick(is_floating(dtype) ? Need::any : Need::exact), dtype);
}

inline void creation_step(Builder& b) {
  const Shape shape = b.shape();
  const DType dtype = b.dtype();
  const std::int64_t count = b.extent();
  const std::uint64_t seed = b.random.below(100);
  switch (b.random.below(5)) {
    case 0:
      b.emit(text("ones({}, {})", shape, dtype), {}, {1, 1},
             [=](const Tensors&) { return ones(shape, dtype); });
      break;
    case 1:
      b.emit(text("astype(arange({}), {})", count, dtype), {}, {static_cast<double>(count), 1},
             [=](const Tensors&) { return astype(arange(count), dtype); });
      break;
    case 2:
      b.emit(text("Rng({}).uniform({})", seed, shape), {}, {1},
             [=](const Tensors&) { return Rng(seed).uniform(shape); });
      break;
    default: b.input(shape, dtype); break;
  }
}

}  // namespace jiffy::test
