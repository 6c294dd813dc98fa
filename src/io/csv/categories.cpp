#include "io/csv/categories.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "io/csv/cells.hpp"
#include "io/csv/text.hpp"
#include "io/file.hpp"

namespace jiffy::io::csv {

std::size_t Dictionary::add(std::string_view text) {
  if (2 * size() >= slots_.size()) grow();
  const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>()(text));
  for (std::size_t at = hash;; ++at) {
    Slot& slot = slots_[at & (slots_.size() - 1)];
    if (slot.entry == 0) {
      letters_ += text;
      ends_.push_back(letters_.size());
      slot = {.hash = hash, .entry = static_cast<std::uint32_t>(size())};
      return size() - 1;
    }
    if (slot.hash == hash && (*this)[slot.entry - 1] == text) return slot.entry - 1;
  }
}

std::string_view Dictionary::operator[](std::size_t number) const {
  const std::size_t start = number == 0 ? 0 : ends_[number - 1];
  return {letters_.data() + start, ends_[number] - start};
}

void Dictionary::grow() {
  std::vector<Slot> larger(std::max<std::size_t>(2 * slots_.size(), 4));
  const std::size_t mask = larger.size() - 1;
  for (const Slot& slot : slots_) {
    if (slot.entry == 0) continue;
    std::size_t at = slot.hash & mask;
    while (larger[at].entry != 0) at = (at + 1) & mask;
    larger[at] = slot;
  }
  slots_ = std::move(larger);
}

namespace {

/// Beside a spelling with `usual` rows, one with so few is a slip or a gap rather than a category.
bool is_rare(std::int64_t rows, std::int64_t usual) { return rows == 1 || 10 * rows <= usual; }

/// Spellings in groups. Each group goes under its commonest spelling, which is its leader.
struct Groups {
  /// For each spelling.
  std::vector<std::size_t> leaders;
  /// For each spelling, the rows of the group that it leads, or 0.
  std::vector<std::int64_t> rows;

  /// Among the leaders that have one key, each that `joins` the commonest does so.
  template <class Key, class Joins>
  void merge(Key key_of, Joins joins) {
    Dictionary keys;
    std::vector<std::size_t> numbers(rows.size());
    std::vector<std::size_t> commonest;
    for (std::size_t at = 0; at < rows.size(); ++at) {
      if (rows[at] == 0) continue;
      numbers[at] = keys.add(key_of(at));
      if (numbers[at] == commonest.size()) commonest.push_back(at);
      if (rows[at] > rows[commonest[numbers[at]]]) commonest[numbers[at]] = at;
    }
    const std::vector<std::int64_t> before = rows;
    for (std::size_t at = 0; at < rows.size(); ++at) {
      if (before[at] == 0) continue;
      const std::size_t leader = commonest[numbers[at]];
      if (leader == at || !joins(before[at], before[leader])) continue;
      rows[leader] += std::exchange(rows[at], 0);
      leaders[at] = leader;
    }
    for (std::size_t& leader : leaders) leader = leaders[leader];
  }
};

/// Whether both are two letters in the same cases, as NA and EU are, or Na and Mg.
bool are_like_codes(std::string_view a, std::string_view b) {
  const auto are_alike = [](char first, char second) {
    const auto is_letter = [](char each) { return to_lower(each) >= 'a' && to_lower(each) <= 'z'; };
    return is_letter(first) && is_letter(second) &&
           (first == to_lower(first)) == (second == to_lower(second));
  };
  return a.size() == 2 && std::ranges::equal(a, b, are_alike);
}

/// Empties the groups that stand for a missing value.
void drop_rare_gaps(Groups& groups, const Dictionary& spellings, const CsvOptions& options) {
  std::vector<std::size_t> doubtful;
  std::vector<std::size_t> others;
  for (std::size_t at = 0; at < spellings.size(); ++at) {
    if (groups.rows[at] == 0) continue;
    (is_missing_text(spellings[at], options) ? doubtful : others).push_back(at);
  }
  if (doubtful.empty()) return;
  // The median, since a few categories may have most of the rows.
  std::ranges::sort(others, {}, [&](std::size_t at) { return groups.rows[at]; });
  const auto is_category = [&](std::size_t at) {
    const std::string_view word = spellings[at];
    const auto is_plus = [&](std::size_t other) { return spellings[other] == "+"; };
    const auto is_alike = [&](std::size_t other) { return are_like_codes(word, spellings[other]); };
    return !is_rare(groups.rows[at], groups.rows[others[(others.size() - 1) / 2]]) ||
           (plain_text(word) == "-" && std::ranges::any_of(others, is_plus)) ||
           2 * std::ranges::count_if(others, is_alike) > std::ssize(others);
  };
  for (const std::size_t at : doubtful) {
    if (others.empty() || !is_category(at)) groups.rows[at] = 0;
  }
}

Groups group_spellings(const Dictionary& spellings, const std::vector<std::int64_t>& counts,
                       const CsvOptions& options) {
  Groups groups{.leaders = std::vector<std::size_t>(counts.size()), .rows = counts};
  for (std::size_t at = 0; at < counts.size(); ++at) {
    groups.leaders[at] = at;
    const std::string_view cell = spellings[at];
    const bool is_marker =
        !options.as_written && is_surely_missing(cell) && !is_listed(cell, options.not_missing);
    if (cell.empty() || is_marker || is_listed(cell, options.missing)) groups.rows[at] = 0;
  }
  if (options.as_written) return groups;
  groups.merge([&](std::size_t at) { return plain_text(spellings[at]); },
               [](std::int64_t /*rows*/, std::int64_t /*usual*/) { return true; });
  groups.merge([&](std::size_t at) { return fold_text(spellings[at], options.match_case); },
               [&](std::int64_t rows, std::int64_t usual) {
                 return options.ignore_case || is_rare(rows, usual);
               });
  drop_rare_gaps(groups, spellings, options);
  return groups;
}

}  // namespace

bool is_missing_text(std::string_view cell, const CsvOptions& options) {
  return cell.empty() || is_listed(cell, options.missing) ||
         (is_missing(cell, ColumnKind::text) && !is_listed(cell, options.not_missing));
}

Categories merge_spellings(const Dictionary& spellings, const std::vector<std::int64_t>& counts,
                           const CsvOptions& options) {
  const Groups groups = group_spellings(spellings, counts, options);
  Categories categories;
  categories.positions.assign(spellings.size(), -1);
  std::vector<std::string> missing;
  std::size_t merged = 0;
  for (std::size_t at = 0; at < spellings.size(); ++at) {
    const std::size_t leader = groups.leaders[at];
    if (groups.rows[leader] == 0) {
      if (!spellings[at].empty()) missing.push_back(quote(spellings[at]));
      continue;
    }
    if (categories.positions[leader] < 0) {
      categories.positions[leader] = std::ssize(categories.names);
      categories.names.emplace_back(spellings[leader]);
    }
    categories.positions[at] = categories.positions[leader];
    if (leader == at || merged++ > 0) continue;
    categories.notes.push_back(
        fmt::format("{} is read as {}", quote(spellings[at]), quote(spellings[leader])));
  }
  if (merged > 1) {
    categories.notes.back() += fmt::format(", and {} more spellings likewise", merged - 1);
  }
  if (!missing.empty()) {
    categories.notes.push_back(fmt::format("{} is read as missing", fmt::join(missing, " or ")));
  }
  return categories;
}

}  // namespace jiffy::io::csv
