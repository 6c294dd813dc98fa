#include "data/doubts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "data/column_rules.hpp"
#include "data/features.hpp"

namespace jiffy::data {
namespace {

/// "Date Egg" and "created_at" are such names; "Sales to date" and "Visits per day" are not.
bool is_named_like_a_date(std::string_view name) {
  constexpr auto kAnyWords = std::to_array<std::string_view>(
      {"date", "dates", "datetime", "timestamp", "dob", "birthday", "birthdate", "datum", "fecha"});
  constexpr auto kOnlyWords = std::to_array<std::string_view>({"day", "week", "month"});
  const std::vector<std::string> words = words_of(name);
  if (words.empty() || std::ranges::count(words, "to") > 0) return false;
  if (words.size() == 1 && std::ranges::count(kOnlyWords, words[0]) > 0) return true;
  return words.back() == "at" || std::ranges::find_first_of(words, kAnyWords) != words.end();
}

bool is_serial_date(double number) {
  return number >= io::kFirstSerialDate && number < io::kLastSerialDate;
}

/// As 20240131.
bool is_date_in_digits(double number) {
  if (!(number >= 19'000'101 && number <= 21'001'231) || number != std::floor(number)) return false;
  const auto digits = static_cast<int>(number);
  return digits / 100 % 100 >= 1 && digits / 100 % 100 <= 12 && digits % 100 >= 1 &&
         digits % 100 <= 31;
}

/// Whether numbers repeat that are so long and so close that rounding may have made them equal.
bool may_have_merged(std::vector<double> numbers) {
  std::erase_if(numbers, [](double number) { return std::abs(number) < 0x1p53; });
  std::ranges::sort(numbers);
  const std::size_t rows = numbers.size();
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
  const auto are_close = [](double a, double b) { return b - a < 0x1p-45 * std::abs(a); };
  return 2 * numbers.size() <= rows && rows > 0 &&
         (numbers.size() == 1 ? std::abs(numbers[0]) < 1e20
                              : std::ranges::adjacent_find(numbers, are_close) != numbers.end());
}

}  // namespace

void check_classes(const std::string& path, const io::Table& table, const io::Column& target,
                   const io::CsvOptions& options) {
  const std::vector<std::string>& classes = target.categories;
  const std::string place = locate(path, table, target, {});
  const bool has_plus = std::ranges::count(classes, "+") > 0;
  std::unordered_map<std::string, const std::string*> seen;
  for (const std::string& name : classes) {
    const std::string folded = io::fold_text(name);
    const auto spells_it = [&](const std::string& kept) { return io::fold_text(kept) == folded; };
    // With only one other class, there would be nothing to learn without this one.
    if (io::could_mean_missing(name) && classes.size() > 2 && !(has_plus && folded == "-") &&
        std::ranges::none_of(options.not_missing, spells_it)) {
      throw io::CsvError(
          fmt::format("{}: '{}' could be a class, or mean that the class is missing", place, name),
          io::CsvError::Option::not_missing, "list it in the option not_missing, or in missing");
    }
    const auto [other, is_new] = seen.emplace(folded, &name);
    if (is_new || options.match_case) continue;
    throw io::CsvError(fmt::format("{}: '{:.60}' and '{:.60}' could be two classes or one", place,
                                   *other->second, name),
                       io::CsvError::Option::match_case,
                       "set the option match_case, or ignore_case");
  }
}

void check_kind(const std::string& path, const io::Table& table, const io::Column& input) {
  if (input.kind != io::ColumnKind::number || !input.unit.empty()) return;
  std::vector<double> numbers = input.values.to_vector<double>();
  std::erase_if(numbers, [](double number) { return std::isnan(number); });
  if (numbers.empty()) return;
  const auto refuse = [&](const std::string& cause) {
    throw io::CsvError(locate(path, table, input, {}) + ": " + cause,
                       io::CsvError::Option::column_kind, "give its kind in the option kinds");
  };
  if (is_named_like_a_date(input.name) && (std::ranges::all_of(numbers, is_serial_date) ||
                                           std::ranges::all_of(numbers, is_date_in_digits))) {
    refuse(fmt::format("{} could be a number, or a date that is written as one", numbers.front()));
  }
  if (may_have_merged(std::move(numbers))) {
    refuse("such long numbers are rounded, which would merge them if they are codes");
  }
}

}  // namespace jiffy::data
