#pragma once

#include <set>
#include <string>
#include <string_view>

// Putting outside text into C, where it must stay text.

namespace jiffy::source {

/// These three are as `c_string`, `c_comment` and `c_identifier` in jiffy/transform/export.hpp.
std::string string_literal(std::string_view bytes);
std::string comment(std::string_view words);
std::string identifier(std::string_view words);

/// Names within one scope, which mean nothing else to C, to C++ or to their standard headers.
class Names {
 public:
  /// The words as an identifier in lower case, with a number after it if that is taken.
  std::string add(std::string_view words);

 private:
  std::set<std::string> taken_;
};

}  // namespace jiffy::source
