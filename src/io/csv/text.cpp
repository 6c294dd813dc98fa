#include "io/csv/text.hpp"

#include <algorithm>
#include <array>
#include <clocale>
#include <cstdint>
#include <cstring>
#include <cwctype>

#include "base/utf8.hpp"
#include "jiffy/io/csv.hpp"

namespace jiffy::io::csv {
namespace {

bool is_invisible(char32_t code) {
  // DOS ends a file with 0x1A, and files that were joined keep their byte-order marks.
  return code == 0x1A || code == 0xAD || code == 0x200B || code == 0x200E || code == 0x200F ||
         code == 0x2060 || code == 0xFEFF;
}

bool is_space(char32_t code) {
  return code == ' ' || (code >= '\t' && code <= '\r') || code == 0xA0 ||
         (code >= 0x2000 && code <= 0x200A) || code == 0x202F || code == 0x3000;
}

bool is_padding(const Letter& letter) { return is_space(letter.code) || is_invisible(letter.code); }

char32_t lower_case(char32_t code) {
  if (code < 0x80) return static_cast<char32_t>(to_lower(static_cast<char>(code)));
  if (code == U'ς') return U'σ';
  // Not the program's locale, which may be "C", or Turkish.
  static auto* const unicode = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return unicode == nullptr ? code : ::towlower_l(code, unicode);
}

/// Undoes what word processors and East Asian keyboards do to ASCII.
char32_t plain_form(char32_t code) {
  if (code >= U'！' && code <= U'～') return code - U'！' + '!';
  if ((code >= U'‐' && code <= U'—') || code == U'−') return '-';
  if (code == U'‘' || code == U'’') return '\'';
  if (code == U'“' || code == U'”') return '"';
  return code;
}

struct Accent {
  char32_t mark;
  std::u32string_view composed;
  std::u32string_view bases;
};

/// Parts a Latin letter from its accent, as macOS does, so that both forms compare equal.
void append_decomposed(std::string& text, char32_t code) {
  static constexpr auto kAccents = std::to_array<Accent>({
      {0x300, U"àèìòùÀÈÌÒÙ", U"aeiouAEIOU"},
      {0x301, U"áćéíĺńóŕśúýźÁĆÉÍĹŃÓŔŚÚÝŹ", U"aceilnorsuyzACEILNORSUYZ"},
      {0x302, U"âêîôûŵŷÂÊÎÔÛŴŶ", U"aeiouwyAEIOUWY"},
      {0x303, U"ãñõÃÑÕ", U"anoANO"},
      {0x304, U"āēīōūĀĒĪŌŪ", U"aeiouAEIOU"},
      {0x306, U"ăğĂĞ", U"agAG"},
      {0x307, U"ėżĖŻ", U"ezEZ"},
      {0x308, U"äëïöüÿÄËÏÖÜŸ", U"aeiouyAEIOUY"},
      {0x30A, U"åůÅŮ", U"auAU"},
      {0x30B, U"őűŐŰ", U"ouOU"},
      {0x30C, U"čďěľňřšťžČĎĚĽŇŘŠŤŽ", U"cdelnrstzCDELNRSTZ"},
      {0x326, U"șțȘȚ", U"stST"},
      {0x327, U"çģķļņşţÇĢĶĻŅŞŢ", U"cgklnstCGKLNST"},
      {0x328, U"ąęįųĄĘĮŲ", U"aeiuAEIU"},
  });
  if (code >= U'À' && code <= U'ț') {
    for (const Accent& accent : kAccents) {
      const std::size_t at = accent.composed.find(code);
      if (at == std::u32string_view::npos) continue;
      append_letter(text, accent.bases[at]);
      code = accent.mark;
      break;
    }
  }
  append_letter(text, code);
}

}  // namespace

std::size_t ascii_prefix(std::string_view text) {
  std::size_t size = 0;
  for (std::uint64_t eight = 0; size + sizeof eight <= text.size(); size += sizeof eight) {
    std::memcpy(&eight, &text[size], sizeof eight);
    if ((eight & 0x8080'8080'8080'8080) != 0) break;
  }
  while (size < text.size() && static_cast<unsigned char>(text[size]) < 0x80) ++size;
  return size;
}

bool spells(std::string_view text, std::string_view lower) {
  return std::ranges::equal(text, lower, {}, to_lower);
}

std::string_view trim_start(std::string_view text) {
  for (Letter letter; is_padding(letter = first_letter(text));) text.remove_prefix(letter.size);
  return text;
}

std::string_view trim(std::string_view text) {
  text = trim_start(text);
  while (!text.empty()) {
    std::size_t last = text.size() - 1;
    while (last > 0 && (text[last] & 0xC0) == 0x80) --last;
    if (!is_padding(first_letter(text.substr(last)))) break;
    text = text.substr(0, last);
  }
  return text;
}

}  // namespace jiffy::io::csv

namespace jiffy::io {

std::string fold_text(std::string_view text, bool match_case) {
  std::string folded;
  folded.reserve(text.size());
  for (text = csv::trim(text); !text.empty();) {
    const char byte = text.front();
    const Letter letter = byte > ' ' && byte < 0x7F ? Letter() : first_letter(text);
    text.remove_prefix(std::max<std::size_t>(letter.size, 1));
    if (letter.size == 0) {
      folded += match_case ? byte : csv::to_lower(byte);
    } else if (csv::is_space(letter.code)) {
      if (!folded.ends_with(' ')) folded += ' ';
    } else if (!csv::is_invisible(letter.code)) {
      const char32_t code = csv::plain_form(letter.code);
      csv::append_decomposed(folded, match_case ? code : csv::lower_case(code));
    }
  }
  // "Inc." is "Inc", but "1." and "wait..." are not "1" and "wait..".
  if (folded.size() > 1 && folded.back() == '.') {
    const char before = folded[folded.size() - 2];
    if (before != '.' && before != ' ' && !csv::is_digit(before)) folded.pop_back();
  }
  return folded;
}

}  // namespace jiffy::io
