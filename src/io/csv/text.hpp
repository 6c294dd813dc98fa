#pragma once

#include <cstddef>
#include <string_view>

namespace jiffy::io::csv {

/// How many bytes at the start are ASCII.
std::size_t ascii_prefix(std::string_view text);
inline bool is_ascii(std::string_view text) { return ascii_prefix(text) == text.size(); }

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
inline char to_lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

/// Compares ASCII letters in either case. `lower` is in lower case.
bool spells(std::string_view text, std::string_view lower);

/// Without the spaces at its start, or at both ends. No-break and zero-width spaces count.
std::string_view trim_start(std::string_view text);
std::string_view trim(std::string_view text);

}  // namespace jiffy::io::csv
