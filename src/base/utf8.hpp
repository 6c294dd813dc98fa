#pragma once

#include <cstddef>
#include <string>
#include <string_view>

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

}  // namespace jiffy
