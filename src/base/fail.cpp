#include "base/fail.hpp"

#include <fmt/format.h>

namespace jiffy {

std::string format_text(const char* pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

void fail_internally(const char* condition, const char* file, int line) {
  fail("internal error: `{}` does not hold at {}:{}; this is a fault in Jiffy, please report it",
       condition, file, line);
}

}  // namespace jiffy
