#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jiffy/data/encoder.hpp"

namespace jiffy::data {

/// Numbers that differ by less than this share of their size are one number, as 0.3 and 0.1 + 0.2
/// are.
inline constexpr double kRoundingNoise = 1e-14;

/// What to make of one column. Without an input, it is dropped.
struct Verdict {
  std::optional<Input> input = {};
  std::string detail = {};
};

/// Judges a column by its training rows. With `keep`, only a constant one is dropped.
/// `matters` says whether the target depends on its values one by one, which takes some work.
Verdict judge_column(const io::Column& column, bool keep, const std::function<bool()>& matters);

/// A name's words in lower case, parted at punctuation and where "camelCase" rises.
std::vector<std::string> words_of(std::string_view name);

/// The `use` in a `ColumnNote`.
std::string use_of(const Input& input);

/// "a, b, c", cut short if it would be long.
std::string short_list(const std::vector<std::string>& names);

}  // namespace jiffy::data
