#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdlib>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "jiffy/compile/backends.hpp"

namespace jiffy::test {

/// Each program costs `cc` a run of the C compiler, which is too slow for every test. So it takes
/// part in them all only with JIFFY_TEST_CC=1, and otherwise in a sample.
inline bool tests_all_on_cc() {
  const char* value = std::getenv("JIFFY_TEST_CC");
  return value != nullptr && std::string_view(value) == "1";
}

/// The preferred one first. `native` comes again for each lesser instruction set: "native_avx2".
inline std::vector<std::string> usable_backends() {
  std::vector<std::string> names;
  for (const BackendInfo& backend : backends()) {
    if (!backend.usable || (backend.name == "cc" && !tests_all_on_cc())) continue;
    names.push_back(backend.name);
    if (backend.name != "native") continue;
    const std::vector<std::string> isas = usable_isas();
    for (std::size_t at = 1; at < isas.size(); ++at) names.push_back("native_" + isas[at]);
  }
  return names;
}

/// Whether the next case of this test is to run on `cc`, as about one in so many is. The test's
/// name seeds the draws, so they are the same whichever other tests run.
inline bool is_sampled_for_cc(unsigned one_in) {
  static const testing::TestInfo* seeded_for = nullptr;
  static std::mt19937 draws;
  const testing::TestInfo* test = testing::UnitTest::GetInstance()->current_test_info();
  if (std::exchange(seeded_for, test) != test) {
    const std::string name = test->name();
    std::seed_seq seed(name.begin(), name.end());
    draws.seed(seed);
  }
  return tests_all_on_cc() || draws() % one_in == 0;
}

/// `usable_backends`, with `cc` for a sample of the calls.
inline std::vector<std::string> sampled_backends(unsigned one_in) {
  static const std::vector<std::string> kAlways = usable_backends();
  std::vector<std::string> names = kAlways;
  if (!tests_all_on_cc() && is_sampled_for_cc(one_in)) names.emplace_back("cc");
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
