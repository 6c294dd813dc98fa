#include <algorithm>
#include <cstdint>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"
#include "support/storage.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Windows);

TEST_P(Windows, PaddingIsNotPassedThroughEarlierWork) {
  const auto padded = [](const Tensor& x) { return pad(exp(x), 1); };
  EXPECT_HOLDS(padded(zeros({1})), {0, 1, 0});
  EXPECT_HOLDS(jit(padded)(zeros({1})), {0, 1, 0});
}

TEST_P(Windows, BordersOfAnyWidthFollowTheirRule) {
  for (const std::int64_t extent : {1, 2, 3, 5}) {
    for (const std::int64_t before : {0, 1, 4, 23}) {
      const std::int64_t after = 11 - before / 2;
      const std::int64_t period = std::max<std::int64_t>(2 * extent - 2, 1);
      const Tensor x = arange(extent);
      const Tensor places = arange(-before, extent + after);
      const auto expect = [&](PadMode mode, const Tensor& expected) {
        EXPECT_HOLDS(pad(x, {before, after}, {.mode = mode}), expected.to_vector<double>())
            << extent << " elements after " << before;
      };
      expect(PadMode::edge, clip(places, 0, extent - 1));
      expect(PadMode::wrap, places % extent);
      expect(PadMode::reflect, minimum(places % period, -places % period));
    }
  }
}

TEST_P(Windows, PaddingNoAxesChangesNothing) {
  EXPECT_EQ(type_text(pad(2.5, 3)), "float32[]");
  EXPECT_EQ(pad(zeros({0, 2}), {{0, 0}, {1, 1}}, {.mode = PadMode::edge}).shape(), Shape(0, 4));
}

TEST(WindowViews, ShareTheirSourcesStorage) {
  const Tensor x = asarray<float>({1, 2, 3, 4, 5, 6, 7});
  const Tensor windows = sliding_window_view(x, 2, {.stride = 3, .dilation = 2});
  EXPECT_FALSE(is_pending(windows));
  EXPECT_EQ(storage_of(windows), storage_of(x));
  EXPECT_HOLDS(windows, {1, 3, 4, 6});
}

TEST(WindowMisuse, IsExplained) {
  const Tensor x = zeros({2, 3});
  EXPECT_ERROR(pad(x, -1), "pad", "at least 0", "-1");
  EXPECT_ERROR(pad(x, {{1, 1}, {1, 1}, {1, 1}}), "pad", "3 pairs for 2 axes");
  EXPECT_ERROR(pad(x, INT64_MAX), "pad", "too large");
  EXPECT_ERROR(pad(x, std::int64_t{1} << 40), "pad", "elements");
  EXPECT_ERROR(pad(x, 1, {.constant_value = x}), "pad", "scalar", "[2, 3]");
  EXPECT_ERROR(pad(zeros({1}, uint8), 1, {.constant_value = -1}), "pad", "-1", "uint8");
  EXPECT_ERROR(pad(zeros({0}), 1, {.mode = PadMode::wrap}), "pad", "empty");
  EXPECT_ERROR(sliding_window_view(x, 4), "sliding_window_view", "does not fit", "[2, 3]");
  EXPECT_ERROR(sliding_window_view(x, 0), "sliding_window_view", "at least 1");
  EXPECT_ERROR(sliding_window_view(x, {1, 1, 1}), "[1, 1, 1]", "more axes");
  EXPECT_ERROR(sliding_window_view(x, {1, 1}, {.axes = 0}), "an axis for each extent");
  EXPECT_ERROR(sliding_window_view(x, {1, 1}, {.axes = {1, -1}}), "sliding_window_view");
  EXPECT_ERROR(sliding_window_view(x, 1, {.stride = 0}), "stride", "at least 1");
  EXPECT_ERROR(sliding_window_view(x, 1, {.dilation = {1, 1}}), "dilation", "[1, 1]");
  const std::int64_t huge = std::int64_t{1} << 58;
  EXPECT_ERROR(sliding_window_view(x, huge, {.dilation = huge}), "does not fit");
}

}  // namespace
}  // namespace jiffy::test
