#include "optim/setting.hpp"

#include <fmt/format.h>

#include <cmath>
#include <string>

#include "jiffy/ops/debug.hpp"
#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/tensor/handle.hpp"

namespace jiffy::detail {
namespace {

std::string rule_of(const char* what, const SettingRange& range) {
  return fmt::format("{} must be at least {}{}", what, range.least,
                     range.limit ? fmt::format(" and below {}", *range.limit) : "");
}

void check_known_setting(const char* what, double value, const SettingRange& range) {
  if (value >= range.least && (!range.limit || value < *range.limit)) return;
  throw Error(fmt::format("{}, not {}", rule_of(what, range), value));
}

template <class T>
optim::BasicNumber<T> as_usable(const char* what, const optim::BasicNumber<T>& number) {
  if (!number.is_tensor()) return number;
  const Tensor x = number;
  constexpr bool kIsCount = dtype_of<T> == int64;
  const bool has_kind = kIsCount ? is_integer(x.dtype()) : !is_complex(x.dtype());
  if (x.ndim() != 0 || !has_kind) {
    throw Error(fmt::format("{} must be {} scalar, not {}{}{}", what,
                            kIsCount ? "an integer" : "a real", to_string(x.dtype()),
                            to_string(x.shape()), has_kind ? "; to try many, use vmap" : ""),
                has_kind ? Error::Kind::value : Error::Kind::type);
  }
  if (x.dtype() == dtype_of<T> && is_plain_number(x)) return x;
  return as_plain_number(astype(x, dtype_of<T>));
}

template <class T>
optim::BasicNumber<T> as_checked(const char* what, const optim::BasicNumber<T>& number,
                                 const SettingRange& range) {
  if (!number.is_tensor()) {
    check_known_setting(what, static_cast<double>(static_cast<T>(number)), range);
    return number;
  }
  const Tensor x = as_usable(what, number);
  if (!is_traced(x)) {
    check_known_setting(what, x.item<double>(), range);
    return x;
  }
  const Tensor is_enough = x >= range.least;
  return check(x, range.limit ? is_enough & (x < *range.limit) : is_enough, rule_of(what, range));
}

}  // namespace

optim::Number checked_setting(const char* what, const optim::Number& number,
                              const SettingRange& range) {
  return as_checked(what, number, range);
}

optim::Count checked_setting(const char* what, const optim::Count& count,
                             const SettingRange& range) {
  return as_checked(what, count, range);
}

optim::Number finite_setting(const char* what, const optim::Number& number) {
  return as_checked(what, number, {.limit = HUGE_VAL});
}

optim::Number fraction_setting(const char* what, const optim::Number& number) {
  return as_checked(what, number, {.limit = 1});
}

optim::Number usable_setting(const char* what, const optim::Number& number) {
  return as_usable(what, number);
}

optim::Count usable_setting(const char* what, const optim::Count& count) {
  return as_usable(what, count);
}

void check_rate(const char* optimiser, const Tensor& rate) {
  if (rate.ndim() == 0) return;
  throw Error(
      fmt::format("{}: the rate must be a scalar, not {}", optimiser, to_string(rate.shape())));
}

Tensor taken_from(double minuend, const optim::Number& number) {
  if (!number.is_tensor()) return minuend - static_cast<double>(number);
  return subtract(minuend, number);
}

}  // namespace jiffy::detail
