#pragma once

#include <functional>
#include <iostream>
#include <memory>
#include <sstream>
#include <string>

namespace jiffy::test {

/// What an action writes to `std::cout`.
inline std::string printed_by(const std::function<void()>& action) {
  std::stringbuf printed;
  const auto restore = [](std::streambuf* console) { std::cout.rdbuf(console); };
  const std::unique_ptr<std::streambuf, decltype(restore)> console(std::cout.rdbuf(&printed));
  action();
  return printed.str();
}

}  // namespace jiffy::test
