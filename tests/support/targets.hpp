#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "backend/native/isa.hpp"
#include "backend/native/native.hpp"
#include "jiffy/compile/backends.hpp"

namespace jiffy::test {

class OnEachIsa : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!native::kBackend.availability().usable) GTEST_SKIP() << "native cannot run here";
  }

  static schedule::Target target() {
    return native::target_of(*native::select_isa({.isa = GetParam()}));
  }

  /// That, and one whose every kernel takes the widest vectors, however little they pay.
  static std::vector<schedule::Target> targets() {
    std::vector all(target().wide_vector_bytes > target().vector_bytes ? 2 : 1, target());
    all.back().vector_bytes = target().wide_vector_bytes;
    return all;
  }
};

}  // namespace jiffy::test

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type's name.
/// Runs the `TEST_P` tests of a class derived from `OnEachIsa` with each usable instruction set.
#define ISA_SUITE(Suite)                                                       \
  GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Suite);                        \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(::jiffy::usable_isas()), \
                           [](const auto& instance) { return instance.param; })
// NOLINTEND(bugprone-macro-parentheses)
