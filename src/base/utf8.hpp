#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// What Unicode says of characters, from utf8proc.

namespace jiffy {

/// One code point, and the bytes that it takes in UTF-8.
struct Letter {
  char32_t code = 0;
  /// 0 if the bytes are not UTF-8.
  std::size_t size = 0;
};

Letter first_letter(std::string_view text);

void append_letter(std::string& text, char32_t code);

/// Whether a terminal, an XML parser or a compiler would take it for something other than a
/// character to show.
bool is_control(char32_t code);

/// A space of any width, a tab or a line break.
bool is_space(char32_t code);

/// The columns that it takes in a terminal.
int columns_of(char32_t code);

char32_t lower_case(char32_t code);

/// The usual form of a full-width or half-width character: A for Ａ.
char32_t of_usual_width(char32_t code);

/// The accents on a letter are normalised in the rising order of this. It is 0 for the letter.
int combining_class(char32_t code);

/// Valid UTF-8 in normalisation form D, in which accents stand apart from their letters.
std::string decomposed(std::string_view text, bool fold_case);

}  // namespace jiffy
