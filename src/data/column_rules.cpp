#include "data/column_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "data/evidence.hpp"

namespace jiffy::data {
namespace {

/// A feature for each category costs work in every row, so more than this have embeddings.
constexpr std::int64_t kMostCategoryFeatures = 100;
/// Small scales have the network learn what all rows share before what few do. At 1, embeddings
/// memorise their rows first. Those that seem to say nothing of the target are slower still.
constexpr double kEmbeddingScale = 0.03;
constexpr double kIdleEmbeddingScale = 0.0003;
/// So few different values are not taken for identifiers, unless none repeats.
constexpr std::size_t kFewValues = 20;
constexpr double kDaysInYear = 365.2425;

bool is_whole(double value) { return value == std::floor(value); }

/// Whether most rows have a value to themselves, or nearly.
bool seldom_repeats(std::size_t distinct, std::size_t rows, std::size_t rows_for_each) {
  return distinct > kFewValues ? distinct * rows_for_each > rows : distinct == rows && rows >= 5;
}

/// "PassengerId" and "Sample Number" are such names; "Number of rooms" and "Heat index" are not.
/// pandas and R put row numbers first with no name, and the reader then calls them "column 1".
bool is_named_like_an_identifier(const io::Column& column) {
  constexpr std::array<std::string_view, 7> kLastWords = {"id",     "no",  "nr", "number",
                                                          "serial", "key", "#"};
  constexpr std::array<std::string_view, 5> kOnlyWords = {"index", "idx", "row", "rowid",
                                                          "unnamed"};
  if (column.name.empty() || (column.place == 1 && column.name == "column 1")) return true;
  const std::vector<std::string> words = words_of(column.name);
  if (words.empty()) return false;
  return words.front() == "id" || std::ranges::count(kLastWords, words.back()) > 0 ||
         (words.size() == 1 && std::ranges::count(kOnlyWords, words.front()) > 0);
}

/// Whether whole numbers run 1, 2, 3 and so on, but for the rows that were held out.
bool counts_the_rows(const std::vector<double>& values) {
  return values.size() >= kFewValues && values.front() >= 0 && values.front() <= 10 &&
         values.back() < 2 * static_cast<double>(values.size()) &&
         std::ranges::adjacent_find(values, std::greater_equal()) == values.end();
}

std::size_t count_distinct(std::vector<double> values) {
  std::ranges::sort(values);
  return std::ranges::unique(values).begin() - values.begin();
}

std::string and_missing(std::size_t missing, std::string_view treatment) {
  return missing == 0 ? "" : fmt::format("; {} missing, {}", missing, treatment);
}

Verdict judge_number(const io::Column& column, Input input, const std::vector<double>& known,
                     bool keep, const std::function<bool()>& matters) {
  const auto [least, most] = std::ranges::minmax(known);
  std::string detail = fmt::format("standardised, from {:.6g} to {:.6g}{}", least, most,
                                   input.unit.empty() ? "" : " " + input.unit);
  if (std::vector<double> codes = possible_codes(known); !codes.empty() && matters()) {
    detail += fmt::format(", and learnt for each of {} codes", codes.size());
    input.codes = std::move(codes);
    if (input.levels() > kMostCategoryFeatures) input.embedding_scale = kEmbeddingScale;
  } else if (!keep && std::ranges::all_of(known, is_whole)) {
    if (counts_the_rows(known)) return {.detail = "an identifier: it counts the rows"};
    if (is_named_like_an_identifier(column) &&
        seldom_repeats(count_distinct(known), known.size(), 4)) {
      return {.detail = "an identifier: named like one, and its values seldom repeat"};
    }
  }
  return {.input = std::move(input), .detail = std::move(detail)};
}

/// A cycle can be told from the trend only if it comes round again.
Verdict judge_date(Input input, const std::vector<double>& known) {
  const auto [first, last] = std::ranges::minmax(known);
  std::string detail = "its trend";
  const auto add_cycle = [&](double period, const char* name) {
    const auto differs = [&](double day) {
      return std::abs(std::remainder(day - known.front(), period)) > 1e-6;
    };
    if (last - first < 1.5 * period || std::ranges::none_of(known, differs)) return;
    input.periods.push_back(period);
    detail += fmt::format(", {}", name);
  };
  add_cycle(kDaysInYear, "time of year");
  add_cycle(7, "day of the week");
  add_cycle(1, "time of day");
  return {.input = std::move(input), .detail = std::move(detail)};
}

Verdict judge_amounts(const io::Column& column, bool keep, const std::function<bool()>& matters) {
  std::vector<double> known = column.values.to_vector<double>();
  const std::size_t missing = std::erase_if(known, [](double value) { return std::isnan(value); });
  if (known.empty()) return {.detail = "empty"};
  const auto [least, most] = std::ranges::minmax(known);
  if (missing == 0 && most - least <= kRoundingNoise * std::abs(most)) {
    return {.detail = "the same in every row"};
  }
  const Input input{
      .name = column.name, .kind = column.kind, .marks_missing = missing > 0, .unit = column.unit};
  Verdict verdict = column.kind == io::ColumnKind::date
                        ? judge_date(input, known)
                        : judge_number(column, input, known, keep, matters);
  if (verdict.input) verdict.detail += and_missing(missing, "filled with the mean");
  return verdict;
}

struct CategoryTally {
  std::string name;
  std::string folded;
  std::size_t rows = 0;
};

/// Phrases of which many occur once. The long answers to a questionnaire all repeat.
bool is_free_text(const std::vector<CategoryTally>& tallies) {
  std::size_t words = 0;
  for (const CategoryTally& tally : tallies) words += 1 + std::ranges::count(tally.folded, ' ');
  const std::size_t lone = std::ranges::count(tallies, 1U, &CategoryTally::rows);
  return words >= 4 * tallies.size() && lone > 1 && 4 * lone >= tallies.size();
}

Verdict judge_text(const io::Column& column, bool keep, const std::function<bool()>& matters) {
  std::vector<CategoryTally> tallies(column.categories.size());
  std::size_t missing = 0;
  for (const std::int64_t position : column.values.to_vector<std::int64_t>()) {
    if (position >= std::ssize(tallies)) {
      throw Error(fmt::format("fit_encoder: column '{:.60}' has {} categories, but holds {}",
                              column.name, tallies.size(), position));
    }
    ++(position < 0 ? missing : tallies[position].rows);
  }
  for (std::size_t at = 0; at < tallies.size(); ++at) {
    tallies[at].name = column.categories[at];
    tallies[at].folded = io::fold_text(column.categories[at]);
  }
  std::erase_if(tallies, [](const CategoryTally& tally) { return tally.rows == 0; });
  const std::size_t distinct = tallies.size();
  const std::size_t rows = column.values.size() - missing;
  if (distinct == 0) return {.detail = "empty"};
  if (distinct == 1 && missing == 0) return {.detail = "the same in every row"};
  if (const bool is_prose = is_free_text(tallies);
      !keep && (is_prose || seldom_repeats(distinct, rows, 2)) && !matters()) {
    return {.detail = fmt::format("{}: {} different values in {} rows",
                                  is_prose ? "free text" : "an identifier", distinct, rows)};
  }

  // By name, since the order of first appearance would depend on rows that are held out.
  const auto by_name = [](const CategoryTally& tally) {
    return std::tie(tally.folded, tally.name);
  };
  std::ranges::sort(tallies, {}, by_name);
  Input input{.name = column.name, .kind = column.kind, .marks_missing = missing > 0};
  input.categories.reserve(tallies.size());
  for (CategoryTally& tally : tallies) input.categories.push_back(std::move(tally.name));
  std::string listed = short_list(input.categories);
  if (input.levels() > kMostCategoryFeatures) {
    input.embedding_scale = matters() ? kEmbeddingScale : kIdleEmbeddingScale;
    listed = fmt::format("an embedding for each of {}", distinct);
  }
  return {.input = std::move(input), .detail = listed + and_missing(missing, "marked as such")};
}

}  // namespace

Verdict judge_column(const io::Column& column, bool keep, const std::function<bool()>& matters) {
  return column.kind == io::ColumnKind::text ? judge_text(column, keep, matters)
                                             : judge_amounts(column, keep, matters);
}

std::vector<std::string> words_of(std::string_view name) {
  const auto is_lower = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  const auto is_upper = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
  std::vector<std::string> words;
  bool in_word = false;
  char previous = 0;
  for (const char letter : name) {
    const bool belongs = is_lower(letter) || is_upper(letter) || letter == '#' ||
                         static_cast<unsigned char>(letter) >= 0x80;
    if (belongs && (!in_word || (is_upper(letter) && is_lower(previous)))) words.emplace_back();
    if (belongs) words.back() += is_upper(letter) ? static_cast<char>(letter - 'A' + 'a') : letter;
    in_word = belongs;
    previous = letter;
  }
  return words;
}

std::string use_of(const Input& input) {
  return input.kind == io::ColumnKind::text ? "category" : to_string(input.kind);
}

std::string short_list(const std::vector<std::string>& names) {
  constexpr std::size_t kLongest = 48;
  std::string text;
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (at > 0 && text.size() + names[at].size() > kLongest) {
      return fmt::format("{} and {} more", text, names.size() - at);
    }
    text += fmt::format("{}{:.40}", at == 0 ? "" : ", ", names[at]);
  }
  return text;
}

}  // namespace jiffy::data
