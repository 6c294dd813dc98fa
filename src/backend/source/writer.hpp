#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "base/fail.hpp"

namespace jiffy::source {

/// Lines of C, indented by their blocks.
class Writer {
 public:
  template <class... Arguments>
  void line(const char* pattern, const Arguments&... arguments) {
    text_.append(2 * depth_, ' ');
    text_ += text(pattern, arguments...);
    text_ += '\n';
  }

  /// Writes `head { ... }`, with whatever `body` writes inside.
  template <class Body>
  void block(const std::string& head, const Body& body) {
    line("{}{}{{", head, head.empty() ? "" : " ");
    ++depth_;
    body();
    --depth_;
    line("}}");
  }

  std::string take() { return std::exchange(text_, {}); }

 private:
  std::string text_;
  std::size_t depth_ = 0;
};

/// Adds an item to a list, after a separator unless it is the first.
inline void append(std::string& list, const char* separator, const std::string& item) {
  if (!list.empty()) list += separator;
  list += item;
}

}  // namespace jiffy::source
