#include "plot/characters.hpp"

#include <array>
#include <bit>
#include <clocale>
#include <cstddef>
#include <cwchar>
#include <limits>

#include "jiffy/plot/text.hpp"

namespace jiffy::plot {
namespace {

struct Character {
  char32_t code;
  std::string_view bytes;
};

constexpr Character kSubstitute{.code = '?', .bytes = "?"};

/// Whether a terminal or an XML parser would take it for something other than a character to show.
bool is_control(char32_t code) {
  const auto within = [&](char32_t first, char32_t last) { return code >= first && code <= last; };
  // After the two ranges of controls: line separators, changes of direction, and non-characters.
  return code < 0x20 || within(0x7F, 0x9F) || within(0x2028, 0x202E) || within(0x2066, 0x2069) ||
         within(0xFFFE, 0xFFFF);
}

/// Removes the first character, or the first byte if that starts none.
Character take_character(std::string_view& text) {
  constexpr std::array<char32_t, 5> kLeastOfLength = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text.front());
  const auto ones = static_cast<std::size_t>(std::countl_one(lead));
  const std::size_t length = ones == 0 ? 1 : ones;
  bool valid = ones != 1 && length <= 4 && length <= text.size();
  char32_t code = lead & (0x7FU >> ones);
  for (std::size_t at = 1; valid && at < length; ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    valid = (byte & 0xC0) == 0x80;
    code = (code << 6) | (byte & 0x3FU);
  }
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  valid = valid && code >= kLeastOfLength[length] && code <= 0x10FFFF && !is_surrogate;
  const Character character{.code = code, .bytes = text.substr(0, valid ? length : 1)};
  text.remove_prefix(character.bytes.size());
  return valid && !is_control(code) ? character : kSubstitute;
}

int columns_of(char32_t code) {
  if (code < 0x80) return 1;
  // The C library knows the widths only in a UTF-8 locale, which the program may not have set.
  static const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", locale_t{});
  const locale_t before = ::uselocale(utf8);
  const int columns = ::wcwidth(static_cast<wchar_t>(code));
  ::uselocale(before);
  return columns < 0 ? 1 : columns;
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
