#include "console.hpp"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "jiffy/plot/text.hpp"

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

}  // namespace jiffy::cli
