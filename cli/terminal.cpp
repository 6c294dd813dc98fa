#include "terminal.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>

namespace jiffy::cli {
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

std::string one_line(std::string text) {
  std::ranges::replace_if(text, [](unsigned char byte) { return std::iscntrl(byte) != 0; }, ' ');
  return text;
}

ProgressBar::ProgressBar(std::int64_t epochs, std::int64_t steps_per_epoch)
    : terminal_(terminal_of(STDERR_FILENO)), epochs_(epochs), steps_per_epoch_(steps_per_epoch) {}

ProgressBar::~ProgressBar() {
  if (terminal_.interactive) std::fputs("\r\x1b[K", stderr);
}

void ProgressBar::set_steps_done(std::int64_t steps) {
  if (!terminal_.interactive) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + std::chrono::milliseconds(80);

  const double done = static_cast<double>(steps) / static_cast<double>(epochs_ * steps_per_epoch_);
  const int width = std::clamp(terminal_.columns - 44, 0, 32);
  std::string bar;
  for (int at = 0; at < width; ++at) {
    if (terminal_.unicode) {
      bar += at + 0.5 < done * width ? "█" : "░";
    } else {
      bar += at + 0.5 < done * width ? '#' : '.';
    }
  }
  std::string words = fmt::format(" {:3.0f}%  epoch {}/{}{}", 100 * done,
                                  ((steps - 1) / steps_per_epoch_) + 1, epochs_, loss_);
  // A line that wrapped could not be drawn over.
  words.resize(std::min<std::size_t>(words.size(), terminal_.columns - width - 1));
  std::fprintf(stderr, "\r%s%s\x1b[K", bar.c_str(), words.c_str());
}

void ProgressBar::set_loss(double loss) { loss_ = fmt::format("  loss {:.4g}", loss); }

}  // namespace jiffy::cli
