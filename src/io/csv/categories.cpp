#include "io/csv/categories.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "io/csv/cells.hpp"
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

bool is_missing_text(std::string_view cell, const CsvOptions& options) {
  const auto spells_it = [&](const std::string& kept) {
    return fold_text(kept) == fold_text(cell);
  };
  return is_missing(cell, ColumnKind::text) &&
         (cell.empty() || std::ranges::none_of(options.not_missing, spells_it));
}

Categories merge_spellings(const Dictionary& spellings, const std::vector<std::int64_t>& counts,
                           const CsvOptions& options) {
  Categories categories;
  categories.positions.assign(spellings.size(), -1);
  std::vector<std::size_t> commonest;
  Dictionary folded;
  std::vector<std::string> missing;
  for (std::size_t at = 0; at < spellings.size(); ++at) {
    if (is_missing_text(spellings[at], options)) {
      if (!spellings[at].empty()) missing.push_back(quote(spellings[at]));
      continue;
    }
    const std::size_t position = folded.add(fold_text(spellings[at], options.match_case));
    categories.positions[at] = static_cast<std::int64_t>(position);
    if (position == commonest.size()) commonest.push_back(at);
    if (counts[at] > counts[commonest[position]]) commonest[position] = at;
  }
  folded = {};

  categories.names.reserve(commonest.size());
  for (const std::size_t at : commonest) categories.names.emplace_back(spellings[at]);
  std::size_t merged = 0;
  for (std::size_t at = 0; at < spellings.size(); ++at) {
    const std::int64_t position = categories.positions[at];
    if (position < 0 || commonest[position] == at || merged++ > 0) continue;
    categories.notes.push_back(
        fmt::format("{} is read as {}", quote(spellings[at]), quote(categories.names[position])));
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
