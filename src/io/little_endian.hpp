#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace jiffy::io {

/// The number in up to 8 bytes.
inline std::uint64_t from_little_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (std::size_t at = bytes.size(); at-- > 0;) {
    number = number << 8 | static_cast<unsigned char>(bytes[at]);
  }
  return number;
}

/// The number's lowest bytes.
inline std::string to_little_endian(std::uint64_t number, std::size_t width) {
  std::string bytes(width, '\0');
  for (char& byte : bytes) {
    byte = static_cast<char>(number);
    number >>= 8;
  }
  return bytes;
}

}  // namespace jiffy::io
