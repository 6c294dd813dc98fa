#include "base/utf8.hpp"

#include <utf8proc.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "base/fail.hpp"

namespace jiffy {
namespace {

utf8proc_int32_t code_point(char32_t code) { return static_cast<utf8proc_int32_t>(code); }

const utf8proc_uint8_t* code_units(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

}  // namespace

Letter first_letter(std::string_view text) {
  utf8proc_int32_t code = 0;
  const utf8proc_ssize_t size = utf8proc_iterate(code_units(text), std::ssize(text), &code);
  if (size <= 0) return {};
  return {.code = static_cast<char32_t>(code), .size = static_cast<std::size_t>(size)};
}

void append_letter(std::string& text, char32_t code) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const utf8proc_ssize_t size = utf8proc_encode_char(code_point(code), bytes.data());
  text.append(bytes.begin(), bytes.begin() + size);
}

bool is_control(char32_t code) {
  const utf8proc_property_t& property = *utf8proc_get_property(code_point(code));
  const bool changes_direction = [&] {
    switch (property.bidi_class) {
      case UTF8PROC_BIDI_CLASS_LRE:
      case UTF8PROC_BIDI_CLASS_LRO:
      case UTF8PROC_BIDI_CLASS_LRI:
      case UTF8PROC_BIDI_CLASS_RLE:
      case UTF8PROC_BIDI_CLASS_RLO:
      case UTF8PROC_BIDI_CLASS_RLI:
      case UTF8PROC_BIDI_CLASS_FSI:
      case UTF8PROC_BIDI_CLASS_PDF:
      case UTF8PROC_BIDI_CLASS_PDI: return true;
      default: return false;
    }
  }();
  // XML forbids the last two.
  return changes_direction || property.category == UTF8PROC_CATEGORY_CC ||
         property.category == UTF8PROC_CATEGORY_ZL || property.category == UTF8PROC_CATEGORY_ZP ||
         code == 0xFFFE || code == 0xFFFF;
}

bool is_space(char32_t code) {
  return (code >= '\t' && code <= '\r') ||
         utf8proc_category(code_point(code)) == UTF8PROC_CATEGORY_ZS;
}

int columns_of(char32_t code) { return utf8proc_charwidth(code_point(code)); }

char32_t lower_case(char32_t code) {
  return static_cast<char32_t>(utf8proc_tolower(code_point(code)));
}

char32_t of_usual_width(char32_t code) {
  const auto type = utf8proc_get_property(code_point(code))->decomp_type;
  if (type != UTF8PROC_DECOMP_TYPE_WIDE && type != UTF8PROC_DECOMP_TYPE_NARROW) return code;
  utf8proc_int32_t usual = 0;
  constexpr auto kOptions = static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT);
  const bool is_one = utf8proc_decompose_char(code_point(code), &usual, 1, kOptions, nullptr) == 1;
  return is_one ? static_cast<char32_t>(usual) : code;
}

int combining_class(char32_t code) {
  return utf8proc_get_property(code_point(code))->combining_class;
}

std::string decomposed(std::string_view text, bool fold_case) {
  const auto options =
      static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | (fold_case ? UTF8PROC_CASEFOLD : 0));
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size = utf8proc_map(code_units(text), std::ssize(text), &bytes, options);
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
  if (size < 0) fail("cannot normalise text: {}", utf8proc_errmsg(size));
  return {bytes, bytes + size};
}

}  // namespace jiffy
