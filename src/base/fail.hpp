#pragma once

#include <fmt/core.h>

#include <string>

#include "jiffy/base/dtype.hpp"
#include "jiffy/base/error.hpp"
#include "jiffy/base/shape.hpp"

/// Checks something that only a fault in Jiffy can make false. Misuse calls `fail` instead.
#define JIFFY_ENSURE(condition) \
  ((condition) ? void() : ::jiffy::fail_internally(#condition, __FILE__, __LINE__))

namespace jiffy {

/// Lets dtypes, shapes and axes be given to `text` and `fail` as they are.
template <class T>
const T& printable(const T& value) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): used within the same expression.
  return value;
}
inline std::string printable(DType dtype) { return to_string(dtype); }
inline std::string printable(const Shape& shape) { return to_string(shape); }
inline std::string printable(const Axes& axes) { return to_string(axes); }

/// Out of line, so that fmt's machinery is compiled once.
std::string format_text(const char* pattern, fmt::format_args arguments);

/// Fills in a pattern's `{}` fields.
template <class... Arguments>
std::string text(const char* pattern, const Arguments&... arguments) {
  return [&](const auto&... values) {
    return format_text(pattern, fmt::make_format_args(values...));
  }(printable(arguments)...);
}

/// Throws an `Error`. The message names the operation, the actual values and the remedy.
template <class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const char* pattern,
                                                 const Arguments&... arguments) {
  throw Error(text(pattern, arguments...));
}

template <class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Error::Kind kind, const char* pattern,
                                                 const Arguments&... arguments) {
  throw Error(text(pattern, arguments...), kind);
}

[[noreturn]] void fail_internally(const char* condition, const char* file, int line);

}  // namespace jiffy
