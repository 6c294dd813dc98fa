#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "base/os.hpp"
#include "io/csv/cells.hpp"
#include "io/csv/text.hpp"

namespace jiffy::io::csv {
namespace {

/// These stand before or after a number. One that starts another comes after it.
constexpr auto kSigns = std::to_array<std::string_view>(
    {"$",   "%",   "€",   "£",   "¥",   "₹",   "₩",   "₽",   "₺",   "₪",   "¢",
     "‰",   "US$", "R$",  "A$",  "C$",  "USD", "EUR", "GBP", "CHF", "JPY", "CNY",
     "INR", "CAD", "AUD", "SEK", "NOK", "DKK", "PLN", "kr.", "kr",  "zł"});
/// These stand only after it, and those of one letter after a space: 3A and 5g are names.
constexpr auto kUnits = std::to_array<std::string_view>(
    {"mm", "cm", "m",   "km", "in", "ft",  "mi", "m²", "mg",  "g",    "kg",
     "t",  "lb", "lbs", "oz", "ml", "l",   "L",  "ms", "s",   "min",  "h",
     "°",  "°C", "°F",  "W",  "kW", "kWh", "V",  "Hz", "mph", "km/h", "m/s"});

/// The digits and marks of a number, and what stands around them.
struct Amount {
  std::string_view digits = {};
  std::string_view unit = {};
  bool is_negative = false;
};

bool is_mark(char letter) { return letter == '.' || letter == ','; }

/// Whether a mark between these could separate thousands as well as decimals.
bool could_be_thousands(std::string_view whole, std::size_t decimals) {
  return decimals == 3 && !whole.empty() && whole.size() <= 3 && whole.front() != '0';
}

/// The usual cell: a minus, digits and one mark. With up to 15 digits, they and the power of ten
/// are both exact, so that one division rounds correctly.
Reading read_short_number(std::string_view cell) {
  static constexpr std::array kPowers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                      1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const bool is_negative = cell.starts_with('-');
  cell.remove_prefix(is_negative ? 1 : 0);
  if (cell.empty() || cell.size() >= kPowers.size()) return {};
  std::int64_t digits = 0;
  std::size_t at = 0;
  const auto read_digits = [&] {
    for (; at < cell.size() && is_digit(cell[at]); ++at) digits = digits * 10 + (cell[at] - '0');
  };
  const auto with_sign = [&] { return static_cast<double>(digits) * (is_negative ? -1.0 : 1.0); };
  read_digits();
  if (at == cell.size()) return Reading{.first = with_sign(), .second = with_sign()};
  const std::size_t mark = at++;
  if (mark == 0 || !is_mark(cell[mark])) return {};
  read_digits();
  const std::size_t decimals = at - mark - 1;
  if (at != cell.size() || decimals == 0) return {};
  const double value = with_sign() / kPowers[decimals];
  const double other = could_be_thousands(cell.substr(0, mark), decimals) ? with_sign() : kNoValue;
  return cell[mark] == '.' ? Reading{.first = value, .second = other}
                           : Reading{.first = other, .second = value};
}

/// The other cells that programs write: those with more digits, or an exponent.
Reading read_long_number(std::string_view cell) {
  if (cell.empty() || !is_digit(cell.back())) return {};
  const char* const first = cell.data();
  double value = 0;
  const auto [end, error] = os::read_double(first, first + cell.size(), value);
  if (error != std::errc() || end != first + cell.size()) return {};
  return {.first = value, .second = std::ranges::find(cell, '.') == cell.end() ? value : kNoValue};
}

/// Takes a unit off either end, and returns it. Returns nothing if there is none.
std::string_view take_unit(std::string_view& rest) {
  std::size_t start = rest.size();
  while (start > 0 && rest[start - 1] != ' ' && !is_digit(rest[start - 1])) --start;
  const std::string_view after = rest.substr(start);
  const auto ends_it = [&](std::string_view unit) {
    return after.size() == unit.size() && after[0] == unit[0] && after == unit;
  };
  for (const std::string_view sign : kSigns) {
    if (ends_it(sign)) {
      rest.remove_suffix(sign.size());
      return sign;
    }
    if (rest[0] == sign[0] && rest.starts_with(sign)) {
      rest.remove_prefix(sign.size());
      return sign;
    }
  }
  const auto* const unit = std::ranges::find_if(kUnits, ends_it);
  if (unit == kUnits.end() || start == 0 || (unit->size() == 1 && rest[start - 1] != ' '))
    return {};
  rest.remove_suffix(unit->size());
  return *unit;
}

/// Takes off signs, accountants' brackets and a unit, in any order but each only once.
std::optional<Amount> take_apart(std::string_view rest) {
  Amount amount;
  int signs = 0;
  for (std::size_t before = 0; before != rest.size() && !rest.empty();) {
    before = rest.size();
    if (rest.size() > 2 && rest.front() == '(' && rest.back() == ')') {
      rest = rest.substr(1, rest.size() - 2);
      amount.is_negative = true;
      ++signs;
    } else if (rest.size() > 1 && (rest.front() == '-' || rest.front() == '+')) {
      amount.is_negative = rest.front() == '-';
      rest.remove_prefix(1);
      ++signs;
    } else if (rest.size() > 1 && rest.back() == '-' && is_digit(rest[rest.size() - 2])) {
      rest.remove_suffix(1);
      amount.is_negative = true;
      ++signs;
    } else if (is_digit(rest.front()) && is_digit(rest.back())) {
      break;
    } else if (amount.unit.empty()) {
      amount.unit = take_unit(rest);
    }
    rest = trim(rest);
  }
  if (signs > 1) return std::nullopt;
  // The accounting format writes zero as "$ -".
  amount.digits = rest == "-" && !amount.unit.empty() ? "0" : rest;
  return amount;
}

/// Whether these digits are in groups of three, or in India's groups of two and then three.
bool is_grouped(std::string_view whole, char separator) {
  const std::size_t first = whole.find(separator);
  if (first == 0 || first > 3 || whole.front() == '0') return false;
  const auto has_groups_of = [&](std::size_t size) {
    if (whole.size() < first + 4 || (whole.size() - first - 4) % (size + 1) != 0) return false;
    for (std::size_t at = first; at < whole.size(); ++at) {
      const bool is_between = at + 4 <= whole.size() && (at - first) % (size + 1) == 0;
      if (is_between ? whole[at] != separator : !is_digit(whole[at])) return false;
    }
    return true;
  };
  return has_groups_of(3) || (separator == ',' && first <= 2 && has_groups_of(2));
}

/// For text in C's form, with no sign.
double to_double(std::string_view text) {
  const char* const first = text.data();
  const char* const last = first + text.size();
  double value = 0;
  const auto [end, error] = os::read_double(first, last, value);
  if (end != last || error == std::errc::invalid_argument) return kNoValue;
  if (error == std::errc()) return value;
  // Too large or too small, which the error does not tell apart.
  const bool is_small = text.find_first_of("eE") == std::string_view::npos
                            ? text.find_first_not_of('0') == text.find('.')
                            : text.find('-') != std::string_view::npos;
  return is_small ? 0 : std::numeric_limits<double>::infinity();
}

/// The value of a number with no sign or unit, if `decimal` is the decimal mark.
double magnitude(std::string_view digits, char decimal) {
  const std::size_t end =
      std::ranges::find_if(
          digits, [&](char letter) { return letter == decimal || to_lower(letter) == 'e'; }) -
      digits.begin();
  const std::string_view whole = digits.substr(0, end);
  const auto* const separator = std::ranges::find_if_not(whole, is_digit);
  const bool has_groups = separator != whole.end();
  if (has_groups) {
    const bool can_separate = is_mark(*separator) || *separator == ' ' || *separator == '\'';
    const bool has_exponent = digits.find_first_of("eE", end) != std::string_view::npos;
    if (!can_separate || has_exponent || !is_grouped(whole, *separator)) return kNoValue;
  } else if (decimal == '.' || end == digits.size()) {
    return to_double(digits);
  }
  std::string plain(digits);
  if (end < plain.size() && plain[end] == decimal) plain[end] = '.';
  const auto whole_end = plain.begin() + static_cast<std::ptrdiff_t>(end);
  if (has_groups) plain.erase(std::remove(plain.begin(), whole_end, *separator), whole_end);
  return to_double(plain);
}

Reading read_amount(std::string_view cell) {
  const std::optional<Amount> amount = take_apart(cell);
  if (!amount || amount->digits.empty()) return {};
  const std::string_view digits = amount->digits;
  Reading reading;
  if (const Reading plain = read_short_number(digits); plain && digits[0] != '-') {
    reading = plain;
  } else if (spells(digits, "inf") || spells(digits, "infinity") || digits == "∞") {
    reading.first = reading.second = std::numeric_limits<double>::infinity();
  } else if (is_digit(digits[0]) || is_mark(digits[0])) {
    reading = {.first = magnitude(digits, '.'), .second = magnitude(digits, ',')};
  }
  const double sign = amount->is_negative ? -1 : 1;
  return Reading{
      .first = sign * reading.first, .second = sign * reading.second, .unit = amount->unit};
}

}  // namespace

Reading read_number(std::string_view cell) {
  // One variable, which the caller holds: a copy of a reading costs as much as making it.
  Reading reading = read_short_number(cell);
  if (!reading) reading = read_long_number(cell);
  if (!reading) reading = read_amount(cell);
  if (!reading && !is_ascii(cell)) reading = read_amount(fold_text(cell, true));
  return reading;
}

}  // namespace jiffy::io::csv
