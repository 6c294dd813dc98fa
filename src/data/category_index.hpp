#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "jiffy/data/encoder.hpp"

namespace jiffy::data {

/// How closely two texts agree: as they are, by `io::plain_text`, or by `io::fold_text`.
enum class Likeness : std::uint8_t { exact, plain, folded };

inline constexpr std::array kLikenesses{Likeness::exact, Likeness::plain, Likeness::folded};

/// What is equal for texts that are so alike, by the encoder's rules.
std::string key_of(const Encoder& encoder, Likeness likeness, std::string_view text);

/// Finds the one category that a text is most like. The encoder must outlast it.
class CategoryIndex {
 public:
  using Keys = std::unordered_map<std::string, std::size_t>;

  CategoryIndex(const Encoder& encoder, const std::vector<std::string>& categories);

  std::optional<std::size_t> find(std::string_view text) const;

  /// Each category is under the loosest of its keys that no other shares.
  const Keys& keys(Likeness likeness) const { return keys_[static_cast<std::size_t>(likeness)]; }

 private:
  const Encoder* encoder_;
  std::array<Keys, kLikenesses.size()> keys_;
};

/// float64: a column of text as positions in `categories`, or NaN where it has none of them.
Tensor renumbered(const Encoder& encoder, const io::Column& column,
                  const std::vector<std::string>& categories);

}  // namespace jiffy::data
