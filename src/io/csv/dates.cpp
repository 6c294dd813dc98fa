#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <span>

#include "io/csv/cells.hpp"
#include "io/csv/text.hpp"

namespace jiffy::io::csv {
namespace {

constexpr auto kMonths =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july",
                                     "august", "september", "october", "november", "december"});
constexpr auto kWeekdays = std::to_array<std::string_view>(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});

/// A year, a month or a day.
struct Part {
  int value = 0;
  std::size_t digits = 0;
  bool is_name = false;

  bool is_short() const { return digits == 1 || digits == 2; }
  bool is_year() const { return digits == 2 || digits == 4; }
};

/// What is left of a cell. Each `take` moves on only if it finds what it is after.
class Scanner {
 public:
  explicit Scanner(std::string_view cell) : rest_(cell) {}

  bool at_end() const { return rest_.empty(); }

  /// Returns the letter, or 0.
  char take_any(std::string_view letters) {
    if (at_end() || std::ranges::find(letters, rest_.front()) == letters.end()) return 0;
    const char letter = rest_.front();
    rest_.remove_prefix(1);
    return letter;
  }

  bool take(char letter) { return take_any({&letter, 1}) != 0; }

  bool take_word(std::string_view lower) {
    if (!spells(rest_.substr(0, lower.size()), lower)) return false;
    rest_.remove_prefix(lower.size());
    return true;
  }

  void skip(std::string_view letters) {
    while (take_any(letters) != 0) {
    }
  }

  Part take_digits(std::size_t most) {
    Part part;
    for (; part.digits < most && !at_end() && is_digit(rest_.front()); ++part.digits) {
      part.value = part.value * 10 + (rest_.front() - '0');
      rest_.remove_prefix(1);
    }
    return part;
  }

  /// Three letters of a name are enough. Returns its number, counting from 1, or 0.
  int take_name(std::span<const std::string_view> names) {
    const auto is_letter = [](char each) { return to_lower(each) >= 'a' && to_lower(each) <= 'z'; };
    const std::size_t size = std::ranges::find_if_not(rest_, is_letter) - rest_.begin();
    if (size < 3) return 0;
    for (std::size_t at = 0; at < names.size(); ++at) {
      if (size <= names[at].size() && take_word(names[at].substr(0, size))) {
        return static_cast<int>(at) + 1;
      }
    }
    return 0;
  }

  Part take_part() {
    if (const int month = take_name(kMonths); month != 0) return {.value = month, .is_name = true};
    const Part part = take_digits(4);
    if (part.is_short() && !at_end() && to_lower(rest_.front()) >= 'n') {
      for (const std::string_view ending : {"st", "nd", "rd", "th"}) {
        if (take_word(ending)) break;
      }
    }
    return part;
  }

 private:
  std::string_view rest_;
};

/// Seconds ahead of UTC, which is 0 if no zone is given.
double take_zone(Scanner& scanner) {
  scanner.skip(" ");
  if (scanner.at_end() || scanner.take_word("z")) return 0;
  if (!scanner.take_word("utc")) scanner.take_word("gmt");
  const char sign = scanner.take_any("+-");
  if (sign == 0) return 0;
  const Part hours = scanner.take_digits(2);
  scanner.take(':');
  const Part minutes = scanner.take_digits(2);
  if (hours.digits == 0 || hours.value > 23 || minutes.value > 59) return kNoValue;
  return (sign == '-' ? -60 : 60) * (hours.value * 60 + minutes.value);
}

/// The seconds from the date's midnight in UTC, by the rest of the cell.
double read_time(Scanner& scanner) {
  if (scanner.at_end()) return 0;
  if (scanner.take_any("Tt ,") == 0) return kNoValue;
  scanner.skip(" ");
  Part hour = scanner.take_digits(2);
  if (hour.digits == 0 || !scanner.take(':')) return kNoValue;
  const Part minute = scanner.take_digits(2);
  const Part second = scanner.take(':') ? scanner.take_digits(2) : Part{.digits = 2};
  const Part fraction = scanner.take_any(".,") != 0 ? scanner.take_digits(9) : Part{};
  scanner.skip(" ");
  if (const bool is_late = scanner.take_word("pm"); is_late || scanner.take_word("am")) {
    if (hour.value > 12) return kNoValue;
    hour.value = hour.value % 12 + (is_late ? 12 : 0);
  }
  const double ahead = take_zone(scanner);
  const int seconds = (hour.value * 60 + minute.value) * 60 + second.value;
  if (!scanner.at_end() || minute.digits != 2 || second.digits != 2 || minute.value > 59 ||
      second.value > 60 || seconds > 86'400) {
    return kNoValue;
  }
  return seconds - ahead +
         (fraction.value == 0 ? 0 : fraction.value / std::pow(10, fraction.digits));
}

double to_days(const Part& year, const Part& month, const Part& day, double seconds) {
  namespace chrono = std::chrono;
  if (!year.is_year() || !(month.is_name || month.is_short()) || !day.is_short()) return kNoValue;
  // POSIX's rule: two digits are a year from 1969 to 2068.
  const int century = year.digits == 4 ? 0 : year.value < 69 ? 2000 : 1900;
  const chrono::year_month_day date = chrono::year(century + year.value) / month.value / day.value;
  if (!date.ok()) return kNoValue;
  return static_cast<double>(chrono::sys_days(date).time_since_epoch().count()) + seconds / 86'400;
}

Reading either_way(double days) { return {.first = days, .second = days}; }

/// 2024-01 and Jan 2024 are the first of that month.
Reading read_month(const Part& a, char separator, const Part& b) {
  constexpr Part kFirstDay{.value = 1, .digits = 1};
  if (a.is_name && b.digits == 4) return either_way(to_days(b, a, kFirstDay, 0));
  if (a.digits != 4 || separator != '-' || b.digits == 1) return {};
  return either_way(to_days(a, b, kFirstDay, 0));
}

Reading read_any_date(std::string_view cell) {
  Scanner scanner(cell);
  if (scanner.take_name(kWeekdays) != 0) scanner.skip(",. ");
  const Part a = scanner.take_part();
  if (cell.size() == 8 && std::ranges::all_of(cell, is_digit)) {
    const Part month = scanner.take_digits(2);
    return either_way(to_days(a, month, scanner.take_digits(2), 0));
  }
  const char separator = scanner.take_any("-/. ");
  if (separator == 0) return {};
  scanner.skip(" ");
  const Part b = scanner.take_part();
  if (scanner.at_end()) return read_month(a, separator, b);
  const bool has_name = a.is_name || b.is_name;
  const char next = scanner.take_any("-/., ");
  if (next == 0 || (!has_name && (next != separator || next == ' '))) return {};
  scanner.skip(" ");
  const Part c = scanner.take_digits(4);
  const double seconds = read_time(scanner);

  if (a.digits == 4) return either_way(to_days(a, b, c, seconds));
  // 1.2.10 is a version.
  if (separator == '.' && !has_name && a.digits + b.digits + c.digits < 6) return {};
  Reading reading{.first = to_days(c, a, b, seconds), .second = to_days(c, b, a, seconds)};
  if (has_name) reading = either_way(a.is_name ? reading.first : reading.second);
  reading.guesses_century = c.digits == 2;
  reading.could_start_with_year = separator == '-' && !has_name && b.digits == 2 && c.digits == 2 &&
                                  !std::isnan(to_days(a, b, c, 0));
  return reading;
}

}  // namespace

Reading read_serial_date(std::string_view cell) {
  constexpr double kDaysBefore1970 = 25'569;
  const auto in_days = [](double serial) {
    return serial >= kFirstSerialDate && serial < kLastSerialDate ? serial - kDaysBefore1970
                                                                  : kNoValue;
  };
  const Reading number = read_number(cell);
  if (!number.unit.empty()) return {};
  // The number's two conventions are not a date's.
  return either_way(std::fmin(in_days(number.first), in_days(number.second)));
}

Reading read_date(std::string_view cell) {
  // Folding is for spaces, such as the narrow one that phones put before "PM".
  return is_ascii(cell) ? read_any_date(cell) : read_any_date(fold_text(cell));
}

}  // namespace jiffy::io::csv
