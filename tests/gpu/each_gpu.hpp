#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"
#include "support/random.hpp"

namespace jiffy::test {

/// Multiples of 1/4, so that their sums are exact in any order.
inline Tensor quarters(const Shape& shape, std::uint64_t seed = 0) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return asarray(Random(seed).quarters<float>(count), shape);
}

/// Runs with one of the GPUs in JIFFY_TEST_BACKENDS as the default back end.
class OnEachGpu : public OnEachBackend {
 protected:
  using Tensors = std::vector<Tensor>;

  /// Expects exactly what `reference` gives, and returns the listing of the GPU's kernels.
  static std::string expect_as_reference(const std::function<Tensors(const Tensors&)>& function,
                                         const Tensors& arguments) {
    const auto compiled = jit(function);
    const Tensors expected = jit(function, {.backend = "reference"})(arguments);
    // The second call makes a recording, and the third replays it.
    for (int call = 0; call < 3; ++call) {
      const Tensors actual = compiled(arguments);
      for (std::size_t at = 0; at < expected.size(); ++at) {
        EXPECT_TRUE(actual.at(at).to_bytes() == expected[at].to_bytes())
            << "result " << at << " of call " << call << " is " << actual[at] << ", not "
            << expected[at];
      }
    }
    return compiled.lower(arguments).listing(Listing::kernels);
  }

  static std::int64_t bytes_copied_by(const std::function<void()>& work) {
    const std::int64_t before = memory_stats().copied_bytes;
    work();
    return memory_stats().copied_bytes - before;
  }
};

}  // namespace jiffy::test

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type's name.
#define GPU_SUITE(Suite)                                \
  class Suite : public OnEachGpu {};                    \
  GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Suite); \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(chosen_gpus()), backend_test_name)
// NOLINTEND(bugprone-macro-parentheses)
