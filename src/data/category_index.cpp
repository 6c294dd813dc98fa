#include "data/category_index.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "base/utf8.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/indexing.hpp"

namespace jiffy::data {
namespace {

/// Format version 1 compares in lower case, where Maße is not Masse.
std::string in_lower_case(std::string_view text) {
  std::string lower;
  while (!text.empty()) {
    const Letter letter = first_letter(text);
    if (letter.size == 0) {
      lower += text.front();
    } else {
      append_letter(lower, letter.code == U'ς' ? U'σ' : lower_case(letter.code));
    }
    text.remove_prefix(std::max<std::size_t>(letter.size, 1));
  }
  return lower;
}

}  // namespace

std::string key_of(const Encoder& encoder, Likeness likeness, std::string_view text) {
  if (likeness == Likeness::exact) return std::string(text);
  if (likeness == Likeness::plain) return io::plain_text(text);
  if (encoder.format_version == 1 && !encoder.match_case) {
    return io::fold_text(in_lower_case(text), true);
  }
  return io::fold_text(text, encoder.match_case);
}

CategoryIndex::CategoryIndex(const Encoder& encoder, const std::vector<std::string>& categories)
    : encoder_(&encoder) {
  std::vector<std::size_t> pending(categories.size());
  std::iota(pending.begin(), pending.end(), 0);
  for (const Likeness likeness : {Likeness::folded, Likeness::plain, Likeness::exact}) {
    std::unordered_map<std::string, std::vector<std::size_t>> alike;
    for (const std::size_t at : std::exchange(pending, {})) {
      alike[key_of(encoder, likeness, categories[at])].push_back(at);
    }
    for (const auto& [key, positions] : alike) {
      if (positions.size() == 1) {
        keys_[static_cast<std::size_t>(likeness)][key] = positions.front();
      } else {
        pending.insert(pending.end(), positions.begin(), positions.end());
      }
    }
  }
}

std::optional<std::size_t> CategoryIndex::find(std::string_view text) const {
  for (const Likeness likeness : kLikenesses) {
    const Keys& known = keys(likeness);
    if (known.empty()) continue;
    const auto found = known.find(key_of(*encoder_, likeness, text));
    if (found != known.end()) return found->second;
  }
  return std::nullopt;
}

Tensor renumbered(const Encoder& encoder, const io::Column& column,
                  const std::vector<std::string>& categories) {
  const CategoryIndex index(encoder, categories);
  // The last one is where a missing value's -1 leads.
  std::vector<double> positions(column.categories.size() + 1,
                                std::numeric_limits<double>::quiet_NaN());
  for (std::size_t at = 0; at < column.categories.size(); ++at) {
    const std::optional<std::size_t> found = index.find(column.categories[at]);
    if (found) positions[at] = static_cast<double>(*found);
  }
  return take(asarray(positions), column.values);
}

}  // namespace jiffy::data
