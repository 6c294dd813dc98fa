#include "io/csv/text.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "base/utf8.hpp"
#include "jiffy/io/csv.hpp"

namespace jiffy::io::csv {
namespace {

bool is_invisible(char32_t code) {
  // DOS ends a file with 0x1A, and files that were joined keep their byte-order marks.
  return code == 0x1A || code == 0xAD || code == 0x200B || code == 0x200E || code == 0x200F ||
         code == 0x2060 || code == 0xFEFF;
}

bool is_padding(const Letter& letter) { return is_space(letter.code) || is_invisible(letter.code); }

/// Undoes what word processors and East Asian keyboards do to ASCII.
char32_t plain_form(char32_t code) {
  if ((code >= U'‐' && code <= U'—') || code == U'−') return '-';
  if (code == U'‘' || code == U'’') return '\'';
  if (code == U'“' || code == U'”') return '"';
  return of_usual_width(code);
}

/// utf8proc sorts a letter's accents in a time that is quadratic in their number.
constexpr int kMostAccents = 30;

std::string even_out(std::string_view text, bool fold_case) {
  std::string done;
  std::string run;
  const auto end_run = [&] {
    done += is_ascii(run) ? run : decomposed(run, fold_case);
    run.clear();
  };
  int accents = 0;
  for (text = trim(text); !text.empty();) {
    const char byte = text.front();
    if (byte > ' ' && byte < 0x7F) {
      run += fold_case ? to_lower(byte) : byte;
      text.remove_prefix(1);
      accents = 0;
      continue;
    }
    const Letter letter = first_letter(text);
    text.remove_prefix(std::max<std::size_t>(letter.size, 1));
    if (letter.size == 0) {
      end_run();
      done += byte;
    } else if (is_space(letter.code)) {
      if (!run.ends_with(' ')) run += ' ';
    } else if (!is_invisible(letter.code)) {
      const char32_t code = plain_form(letter.code);
      accents = combining_class(code) > 0 || columns_of(code) == 0 ? accents + 1 : 0;
      if (accents > 0 && accents % kMostAccents == 0) end_run();
      append_letter(run, fold_case && code < 0x80 ? lower_case(code) : code);
    }
  }
  end_run();
  return done;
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

std::string plain_text(std::string_view text) { return csv::even_out(text, false); }

std::string fold_text(std::string_view text, bool match_case) {
  std::string folded = csv::even_out(text, !match_case);
  // "Inc." is "Inc", but "1." and "wait..." are not "1" and "wait..".
  if (folded.size() > 1 && folded.back() == '.') {
    const char before = folded[folded.size() - 2];
    if (before != '.' && before != ' ' && !csv::is_digit(before)) folded.pop_back();
  }
  return folded;
}

}  // namespace jiffy::io
