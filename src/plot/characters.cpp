#include "plot/characters.hpp"

#include <algorithm>
#include <cstddef>
#include <limits>

#include "base/utf8.hpp"
#include "jiffy/plot/text.hpp"

namespace jiffy::plot {
namespace {

struct Character {
  char32_t code;
  std::string_view bytes;
};

constexpr Character kSubstitute{.code = '?', .bytes = "?"};

/// Removes the first character, or the first byte if that starts none.
Character take_character(std::string_view& text) {
  const Letter letter = first_letter(text);
  const Character character{.code = letter.code, .bytes = text.substr(0, letter.size)};
  text.remove_prefix(std::max<std::size_t>(letter.size, 1));
  return letter.size > 0 && !is_control(letter.code) ? character : kSubstitute;
}

}  // namespace

std::string fitted(std::string_view text, int columns, bool unicode) {
  std::string result;
  while (!text.empty()) {
    Character character = take_character(text);
    if (!unicode && character.code >= 0x80) character = kSubstitute;
    columns -= columns_of(character.code);
    if (columns < 0) break;
    result += character.bytes;
  }
  return result;
}

std::string printable(std::string_view text) {
  return fitted(text, std::numeric_limits<int>::max(), true);
}

int display_width(std::string_view text) {
  int columns = 0;
  while (!text.empty() && columns < std::numeric_limits<int>::max() - 1) {
    columns += columns_of(take_character(text).code);
  }
  return columns;
}

}  // namespace jiffy::plot
