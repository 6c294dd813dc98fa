#include "backend/source/scalars.hpp"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "backend/source/writer.hpp"
#include "base/fail.hpp"

namespace jiffy::source {
namespace {

using graph::Fn;
using Operands = std::span<const Operand>;

std::string call(const std::string& function, Operands operands) {
  std::string list;
  for (const Operand& operand : operands) append(list, ", ", operand.text);
  return text("{}({})", function, list);
}

/// C's own operator for a function of two operands, or null.
const char* operator_of(Fn fn) {
  if (fn == Fn::add) return "+";
  if (fn == Fn::subtract) return "-";
  if (fn == Fn::multiply) return "*";
  if (fn == Fn::divide) return "/";
  if (fn == Fn::bit_and) return "&";
  if (fn == Fn::bit_or) return "|";
  if (fn == Fn::bit_xor) return "^";
  if (fn == Fn::equal) return "==";
  if (fn == Fn::not_equal) return "!=";
  if (fn == Fn::less) return "<";
  return fn == Fn::less_equal ? "<=" : nullptr;
}

std::string call_routine(Fn fn, Operands operands, Routines& routines) {
  return call(routines.use(graph::traits(fn).name, operands[0].dtype), operands);
}

std::string spell_conversion(const Operand& x, DType to, Routines& routines) {
  if (to == bool_) return text("{} != 0", x.text);
  if (is_floating(x.dtype) && is_integer(to)) {
    return text("{}({})", routines.use("saturate", x.dtype, to), x.text);
  }
  return text("({}){}", type_name(to), x.text);
}

std::string spell_bitcast(const Operand& x, DType to, Routines& routines) {
  const auto is_c_float = [](DType dtype) { return is_floating(dtype) && !is_half(dtype); };
  if (is_c_float(x.dtype) == is_c_float(to)) return text("({}){}", type_name(to), x.text);
  return text("{}({})", routines.use("bitcast", x.dtype, to), x.text);
}

std::string spell_float(Fn fn, Operands operands, Routines& routines) {
  const Operand& a = operands[0];
  if (const char* sign = operator_of(fn)) return text("{} {} {}", a.text, sign, operands[1].text);
  if (fn == Fn::negate) return "-" + a.text;
  if (fn == Fn::relu) return text("{0} < 0 ? 0 : {0}", a.text);
  if (fn == Fn::maximum || fn == Fn::minimum || fn == Fn::floor_divide || fn == Fn::remainder) {
    return call_routine(fn, operands, routines);
  }
  JIFFY_ENSURE(fn != Fn::erfinv);
  const char* name = fn == Fn::abs     ? "fabs"
                     : fn == Fn::round ? "nearbyint"
                                       : graph::traits(fn).name;
  return call(routines.use_library(name, a.dtype), operands);
}

std::string spell_integer(Fn fn, Operands operands, Routines& routines) {
  const Operand& a = operands.front();
  const Operand& b = operands.back();
  const std::string type = type_name(a.dtype);
  const std::string wrapping = wrapping_type_name(a.dtype);
  const auto widened = [&](const Operand& x) {
    return type == wrapping ? x.text : text("({}){}", wrapping, x.text);
  };
  const auto narrowed = [&](const std::string& value) {
    return type == wrapping ? value : text("({})({})", type, value);
  };
  if (fn == Fn::negate) return narrowed("0 - " + widened(a));
  if (fn == Fn::bit_not) return narrowed("~" + widened(a));
  if (fn == Fn::relu) {
    return call_routine(Fn::maximum, std::array{a, literal(0, a.dtype, routines)}, routines);
  }
  const bool is_plain_shift = b.constant && *b.constant < 8 * size_of(a.dtype);
  if (fn == Fn::shift_left && is_plain_shift) {
    return narrowed(text("{} << {}", widened(a), *b.constant));
  }
  if (fn == Fn::shift_right && is_plain_shift) {
    return text("({})({} >> {})", type, a.text, *b.constant);
  }
  if (operator_of(fn) == nullptr || graph::is_comparison(fn)) {
    return call_routine(fn, operands, routines);
  }
  return narrowed(text("{} {} {}", widened(a), operator_of(fn), widened(b)));
}

/// Compilers keep these as masks only while they stay bitwise.
std::string spell_bool(Fn fn, Operands operands) {
  const std::string& a = operands.front().text;
  const std::string& b = operands.back().text;
  if (fn == Fn::bit_not) return "!" + a;
  if (fn == Fn::maximum) fn = Fn::bit_or;
  if (fn == Fn::minimum) fn = Fn::bit_and;
  if (fn == Fn::equal) return text("!({} ^ {})", a, b);
  if (fn == Fn::not_equal) fn = Fn::bit_xor;
  JIFFY_ENSURE(operator_of(fn) != nullptr);
  return text("{} {} {}", a, operator_of(fn), b);
}

}  // namespace

std::string variable_type_name(DType dtype) { return dtype == bool_ ? "int" : type_name(dtype); }

std::string integer_literal(Bits bits, DType dtype) {
  const bool is_wide = size_of(dtype) == 8;
  if (dtype == bool_) return std::to_string(bits);
  if (!is_signed_integer(dtype)) return text(is_wide ? "UINT64_C({:#x})" : "{:#x}u", bits);
  const auto value = static_cast<std::int64_t>(bits);
  // A negative literal is a positive one, negated, and the lowest has none.
  if (value == (is_wide ? INT64_MIN : INT32_MIN)) return is_wide ? "INT64_MIN" : "INT32_MIN";
  const std::string size = text(is_wide ? "INT64_C({})" : "{}", std::abs(value));
  return value < 0 ? text("(-{})", size) : size;
}

Operand literal(Bits bits, DType dtype, Routines& routines) {
  bits = load_bits(&bits, dtype);
  if (!is_floating(dtype) || is_half(dtype)) return {integer_literal(bits, dtype), dtype, bits};
  const bool is_single = dtype == float32;
  const double value = is_single ? from_bits<float>(bits) : from_bits<double>(bits);
  // Only hexadecimal digits are sure to be read exactly. The others need no library to spell.
  if (std::isnormal(value) || bits == 0) {
    return {text(value < 0 ? "({:a}{})" : "{:a}{}", value, is_single ? "f" : ""), dtype, bits};
  }
  if (bits == (is_single ? to_bits(-0.0F) : to_bits(-0.0)))
    return {routines.use("negative_zero", dtype) + "()", dtype, bits};
  const DType word = is_single ? uint32 : uint64;
  return {spell_bitcast({integer_literal(bits, word), word}, dtype, routines), dtype, bits};
}

std::string spell(Fn fn, DType result, const std::array<Operand, 3>& operands, Routines& routines) {
  const auto& [a, b, c] = operands;
  if (fn == Fn::copy || fn == Fn::stop_gradient) return a.text;
  if (fn == Fn::select) return text("{} ? {} : {}", a.text, b.text, c.text);
  if (fn == Fn::bitcast) return spell_bitcast(a, result, routines);
  JIFFY_ENSURE(!is_half(a.dtype) && !is_half(result));
  if (fn == Fn::convert) return spell_conversion(a, result, routines);
  const Operands used = std::span(operands).first(graph::traits(fn).arity);
  if (a.dtype == bool_) return spell_bool(fn, used);
  return is_floating(a.dtype) ? spell_float(fn, used, routines) : spell_integer(fn, used, routines);
}

std::string spell_patch(Fn fn, const std::array<Operand, 3>& operands, Routines& routines) {
  const auto& [fast, argument, is_rare] = operands;
  return text("{} ? {} : {}", is_rare.text, spell(fn, fast.dtype, {argument, fast}, routines),
              fast.text);
}

std::string spell_multiply_add(const Operand& a, const Operand& b, const Operand& total,
                               Routines& routines) {
  if (is_floating(total.dtype)) {
    return call(routines.use("multiply_add", total.dtype), std::array{a, b, total});
  }
  const Operand product{"(" + spell(Fn::multiply, a.dtype, {a, b}, routines) + ")", a.dtype};
  return spell(Fn::add, total.dtype, {product, total}, routines);
}

}  // namespace jiffy::source
