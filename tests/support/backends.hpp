#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <optional>
#include <random>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "jiffy/compile/backends.hpp"
#include "support/seed.hpp"

namespace jiffy::test {

/// Each program costs `cc`, `opencl` and `cuda` a run of a compiler, which is too slow for every
/// test. With JIFFY_TEST_BACKENDS=opencl,cc the tests that run on each back end run on just those.
inline const std::vector<std::string>& chosen_backends() {
  static const std::vector<std::string> kNames = [] {
    const char* value = std::getenv("JIFFY_TEST_BACKENDS");
    std::istringstream list(value == nullptr ? "" : value);
    std::vector<std::string> names;
    for (std::string name; std::getline(list, name, ',');) names.push_back(name);
    return names;
  }();
  return kNames;
}

inline bool is_gpu(std::string_view backend) {
  return backend.starts_with("cuda") || backend.starts_with("opencl");
}

inline std::vector<std::string> chosen_gpus() {
  std::vector<std::string> names;
  std::ranges::copy_if(chosen_backends(), std::back_inserter(names), is_gpu);
  return names;
}

inline bool tests_all_on_cc() { return std::ranges::count(chosen_backends(), "cc") > 0; }

/// The chosen ones, or else the quick ones, the preferred first. `native` comes again for each
/// lesser instruction set: "native_avx2".
inline std::vector<std::string> usable_backends() {
  if (!chosen_backends().empty()) return chosen_backends();
  std::vector<std::string> names;
  for (const std::string& isa : usable_isas())
    names.push_back(names.empty() ? "native" : "native_" + isa);
  names.emplace_back("reference");
  return names;
}

/// Whether to take the next case of this test, as about one in so many is. The test's name and
/// the seed fix the draws, so they are the same whichever other tests run.
inline bool is_sampled(unsigned one_in) {
  static const testing::TestInfo* seeded_for = nullptr;
  static std::mt19937 draws;
  const testing::TestInfo* test = testing::UnitTest::GetInstance()->current_test_info();
  if (std::exchange(seeded_for, test) != test) {
    const std::string name = test->name() + std::to_string(test_seed());
    std::seed_seq seed(name.begin(), name.end());
    draws.seed(seed);
  }
  return draws() % one_in == 0;
}

/// The back ends for the next of many cases: the quick ones, and `cc` for a sample. Chosen ones
/// take every case, or with JIFFY_TEST_ONE_IN, a sample.
inline std::vector<std::string> sampled_backends(unsigned one_in_for_cc) {
  static const std::vector<std::string> kAlways = usable_backends();
  std::vector<std::string> names = kAlways;
  if (chosen_backends().empty()) {
    if (is_sampled(one_in_for_cc)) names.emplace_back("cc");
  } else if (const char* one_in = std::getenv("JIFFY_TEST_ONE_IN")) {
    if (!is_sampled(static_cast<unsigned>(std::stoi(one_in)))) names.clear();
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

inline std::string backend_test_name(const testing::TestParamInfo<std::string>& instance) {
  std::string name = instance.param;
  std::ranges::replace(name, ':', '_');
  return name;
}

class OnEachBackend : public testing::TestWithParam<std::string> {
  ScopedBackend backend_{GetParam()};
};

}  // namespace jiffy::test

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type's name.
/// Declares a suite whose `TEST_P` tests run once with each usable back end as the default.
#define BACKEND_SUITE(Suite)                                                             \
  using Suite = ::jiffy::test::OnEachBackend;                                            \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(::jiffy::test::usable_backends()), \
                           ::jiffy::test::backend_test_name)
// NOLINTEND(bugprone-macro-parentheses)
