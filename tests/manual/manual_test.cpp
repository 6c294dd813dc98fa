// Runs the code in the manual. scripts/extract_manual.cmake makes the tests.

#include <gtest/gtest.h>

#include <complex>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <optional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"

// The pages are outside `jiffy`, as a user's code is.
namespace {

namespace jf = jiffy;

class Manual : public testing::Test {
 protected:
  void SetUp() override { console_ = std::cout.rdbuf(&printed_); }
  void TearDown() override { std::cout.rdbuf(console_); }

  /// What was printed since the last call.
  std::string take_printed() { return std::exchange(printed_, std::stringbuf()).str(); }

 private:
  std::stringbuf printed_;
  std::streambuf* console_ = nullptr;
};

#include "manual_pages.hpp"

}  // namespace
