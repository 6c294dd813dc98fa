#include "console.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <system_error>

namespace jiffy::cli {

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return;
  }
  throw std::system_error(errno, std::generic_category(), "cannot write the output");
}

void complain(const std::string& message) {
  std::fprintf(stderr, "jiffy: %s\n", plot::printable(message).c_str());
}

void warn(const std::string& message) { complain("warning: " + message); }

ProgressBar::~ProgressBar() {
  if (next_draw_ != std::chrono::steady_clock::time_point()) std::fputs("\r\x1b[K", stderr);
}

void ProgressBar::after_step(const train::Progress& progress) {
  const auto now = std::chrono::steady_clock::now();
  if (!is_shown() || now < next_draw_) return;
  next_draw_ = now + std::chrono::milliseconds(80);

  const double done = static_cast<double>(progress.step) / static_cast<double>(progress.steps);
  const int width = std::clamp(terminal_.columns - 44, 0, 32);
  std::string bar;
  for (int at = 0; at < width; ++at) {
    if (terminal_.unicode) {
      bar += at + 0.5 < done * width ? "█" : "░";
    } else {
      bar += at + 0.5 < done * width ? '#' : '.';
    }
  }
  std::string words =
      fmt::format(" {:3.0f}%  epoch {}/{}{}", 100 * done, progress.epoch, progress.epochs, loss_);
  // A line that wrapped could not be drawn over.
  words.resize(std::min<std::size_t>(words.size(), terminal_.columns - width - 1));
  std::fprintf(stderr, "\r%s%s\x1b[K", bar.c_str(), words.c_str());
}

void ProgressBar::after_epoch(const train::Progress& progress) {
  loss_ = fmt::format("  loss {:.4g}", progress.loss);
}

}  // namespace jiffy::cli
