#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "jiffy/compile/backends.hpp"

namespace jiffy::test {

/// The preferred one first.
inline std::vector<std::string> usable_backends() {
  std::vector<std::string> names;
  for (const BackendInfo& backend : backends()) {
    if (backend.usable) names.push_back(backend.name);
  }
  return names;
}

/// Makes a back end the default for as long as it lives.
class ScopedBackend {
 public:
  explicit ScopedBackend(const std::string& name) {
    if (const char* before = std::getenv(kVariable)) before_ = before;
    setenv(kVariable, name.c_str(), 1);
  }
  ScopedBackend(const ScopedBackend&) = delete;
  ScopedBackend& operator=(const ScopedBackend&) = delete;
  ~ScopedBackend() {
    if (before_) {
      setenv(kVariable, before_->c_str(), 1);
    } else {
      unsetenv(kVariable);
    }
  }

 private:
  static constexpr const char* kVariable = "JIFFY_BACKEND";
  std::optional<std::string> before_;
};

class OnEachBackend : public testing::TestWithParam<std::string> {
  ScopedBackend backend_{GetParam()};
};

}  // namespace jiffy::test

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type's name.
/// Declares a suite whose `TEST_P` tests run once with each usable back end as the default.
#define BACKEND_SUITE(Suite)                                                             \
  using Suite = ::jiffy::test::OnEachBackend;                                            \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(::jiffy::test::usable_backends()), \
                           [](const auto& instance) { return instance.param; })
// NOLINTEND(bugprone-macro-parentheses)
