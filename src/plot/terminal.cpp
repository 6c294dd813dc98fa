#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <string>

#include "jiffy/plot/text.hpp"

namespace jiffy::plot {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// Goes by the locale's name, because a container often names a locale that it has not installed.
bool locale_is_utf8() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    std::string locale = variable(name);
    if (locale.empty()) continue;
    std::erase(locale, '-');
    for (char& letter : locale) {
      letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    return locale.find("utf8") != std::string::npos;
  }
  return false;
}

}  // namespace

Terminal terminal_of(int descriptor) {
  Terminal terminal;
  terminal.interactive = ::isatty(descriptor) == 1 && variable("TERM") != "dumb";
  terminal.unicode = locale_is_utf8();
  terminal.color = terminal.interactive && variable("NO_COLOR").empty();
  winsize size{};
  if (::ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    terminal.columns = size.ws_col;
  return terminal;
}

TextOptions terminal_options(int height) {
  const Terminal terminal = terminal_of(STDOUT_FILENO);
  // Some terminals wrap a line that fills their last column.
  return {.width = std::clamp(terminal.columns - 1, 24, 76),
          .height = height,
          .unicode = terminal.unicode,
          .color = terminal.color};
}

}  // namespace jiffy::plot
