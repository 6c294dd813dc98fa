#include "base/log.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "base/fail.hpp"

namespace jiffy {

bool is_logged(LogLevel level) {
  const char* variable = std::getenv("JIFFY_LOG");
  if (variable == nullptr || *variable == '\0') return level <= LogLevel::warning;
  constexpr std::array<std::string_view, 4> kNames{"off", "warning", "info", "debug"};
  const auto* found = std::ranges::find(kNames, variable);
  if (found == kNames.end()) {
    fail("JIFFY_LOG must be off, warning, info or debug, not '{}'", variable);
  }
  return level <= static_cast<LogLevel>(found - kNames.begin());
}

void write_log(LogLevel level, const std::string& lines) {
  if (!is_logged(level)) return;
  std::string out;
  for (std::size_t start = 0; start < lines.size();) {
    const std::size_t end = std::min(lines.find('\n', start), lines.size());
    out += text("jiffy: {}\n", lines.substr(start, end - start));
    start = end + 1;
  }
  std::fputs(out.c_str(), stderr);
}

}  // namespace jiffy
