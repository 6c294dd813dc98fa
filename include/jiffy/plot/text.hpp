#pragma once

#include <string>
#include <string_view>

namespace jiffy::plot {

struct TextOptions {
  /// A figure's size in characters, labels included: from 24 by 8, to 1,000 by 1,000.
  int width = 72;
  int height = 18;
  /// Braille dots and box lines in UTF-8, or else ASCII alone.
  bool unicode = true;
  /// ANSI colours.
  bool color = false;
};

/// What a stream can show.
struct Terminal {
  /// Whether it is a terminal that takes escape sequences.
  bool interactive = false;
  /// Whether the locale is UTF-8.
  bool unicode = false;
  /// Whether it is interactive, and `NO_COLOR` is not set.
  bool color = false;
  int columns = 80;
};

/// Looks at a file descriptor: 1 is standard output, and 2 standard error.
Terminal terminal_of(int descriptor = 1);

/// What suits standard output, for a figure of this many lines.
TextOptions terminal_options(int height = TextOptions().height);

/// The text with `?` for each control character, and for each byte that is not UTF-8.
std::string printable(std::string_view text);

/// The columns that `printable(text)` takes in a terminal: 2 for 漢, and 0 for a combining accent.
int display_width(std::string_view text);

}  // namespace jiffy::plot
