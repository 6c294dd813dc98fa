#include "backend/source/quoting.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/fail.hpp"
#include "base/utf8.hpp"

namespace jiffy::source {
namespace {

/// The most that a C99 compiler has to accept.
constexpr std::size_t kLongestString = 4095;

/// The keywords of C and C++, and the macros in lower case of their headers and of compilers.
constexpr std::string_view kReserved =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await"
    " co_return co_yield compl complex concept const const_cast consteval constexpr constinit"
    " continue decltype default delete do double dynamic_cast else enum errno explicit export"
    " extern false far float for friend goto i386 if imaginary inline int linux long"
    " math_errhandling mips mutable namespace near new noexcept noreturn not not_eq nullptr"
    " operator or or_eq private protected public register reinterpret_cast requires restrict return"
    " short signed sizeof sparc static static_assert static_cast stderr stdin stdout struct sun"
    " switch template this thread_local throw true try typedef typeid typename typeof"
    " typeof_unqual union unix unsigned using virtual void volatile while xor xor_eq ";

// <cctype> would answer by the locale.
bool is_printable(char byte) { return byte >= ' ' && byte <= '~'; }
bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
bool is_capital(char byte) { return byte >= 'A' && byte <= 'Z'; }
bool is_letter(char byte) { return is_capital(byte) || (byte >= 'a' && byte <= 'z'); }

/// An octal escape ends after three digits, where a hexadecimal one would swallow more.
std::string octal_escape(char byte) { return text("\\{:03o}", static_cast<unsigned char>(byte)); }

}  // namespace

std::string string_literal(std::string_view bytes) {
  if (bytes.size() > kLongestString) {
    std::string list = "(const char[]){";
    for (std::size_t at = 0; at < bytes.size(); ++at) {
      list += text("{}'{}',", at % 12 == 0 ? "\n    " : " ", octal_escape(bytes[at]));
    }
    return list + " 0}";
  }
  std::string quoted = "\"";
  for (const char byte : bytes) {
    // Two question marks would start a trigraph.
    if (byte == '"' || byte == '\\' || byte == '?') quoted += '\\';
    quoted += is_printable(byte) ? std::string(1, byte) : octal_escape(byte);
  }
  return quoted + '"';
}

std::string comment(std::string_view words) {
  std::string out = "/* ";
  while (!words.empty()) {
    const auto [code, size] = first_letter(words);
    const char last = out.back();
    const bool joins = (last == '*' && code == '/') || (last == '/' && code == '*') ||
                       (last == '?' && code == '?');
    const bool is_safe = size > 0 && !joins && code != '\\' && !is_control(code);
    if (code == '\n') {
      if (last == ' ' && out.ends_with("\n * ")) out.pop_back();
      out += "\n * ";
    } else if (is_safe) {
      out += words.substr(0, size);
    } else {
      out += text("\\x{:02x}", static_cast<unsigned char>(words.front()));
    }
    words.remove_prefix(is_safe ? size : 1);
  }
  return out + " */";
}

std::string identifier(std::string_view words) {
  std::string name;
  for (bool is_in_word = false; !words.empty();) {
    const auto [code, size] = first_letter(words);
    const bool belongs = size > 1 || is_letter(words.front()) || is_digit(words.front());
    if (belongs && !is_in_word && !name.empty()) name += '_';
    if (belongs) name += size > 1 ? text("u{:04x}", std::uint32_t{code}) : words.substr(0, 1);
    is_in_word = belongs;
    words.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return name.empty() || is_digit(name.front()) ? "x" + name : name;
}

std::string Names::add(std::string_view words) {
  std::string stem = identifier(words);
  for (char& letter : stem) {
    if (is_capital(letter)) letter = static_cast<char>(letter - 'A' + 'a');
  }
  if (stem == "jf" || stem.starts_with("jf_")) stem.insert(0, "x");
  const bool is_reserved =
      stem.ends_with("_t") || kReserved.find(" " + stem + " ") != std::string_view::npos;
  std::string name = is_reserved ? stem + "_" : stem;
  for (int number = 2; !taken_.insert(name).second; ++number) name = text("{}_{}", stem, number);
  return name;
}

}  // namespace jiffy::source
