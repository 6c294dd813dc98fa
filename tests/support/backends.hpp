#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "jiffy/compile/backends.hpp"

namespace jiffy::test {

/// The preferred one first. `native` comes again for each lesser instruction set: "native_avx2".
inline std::vector<std::string> usable_backends() {
  std::vector<std::string> names;
  for (const BackendInfo& backend : backends()) {
    if (!backend.usable) continue;
    names.push_back(backend.name);
    if (backend.name != "native") continue;
    const std::vector<std::string> isas = usable_isas();
    for (std::size_t at = 1; at < isas.size(); ++at) names.push_back("native_" + isas[at]);
  }
  return names;
}

/// What one of those names stands for.
inline Options options_for(const std::string& name) {
  const std::size_t split = name.find('_');
  if (split == std::string::npos) return {.backend = name};
  return {.backend = name.substr(0, split), .isa = name.substr(split + 1)};
}

/// Sets an environment variable for as long as it lives.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() {
    if (before_) {
      setenv(name_, before_->c_str(), 1);
    } else {
      unsetenv(name_);
    }
  }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

/// Makes one of `usable_backends` the default for as long as it lives.
class ScopedBackend {
 public:
  explicit ScopedBackend(const std::string& name)
      : backend_("JIFFY_BACKEND", options_for(name).backend),
        isa_("JIFFY_ISA", options_for(name).isa) {}

 private:
  ScopedVariable backend_;
  ScopedVariable isa_;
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
