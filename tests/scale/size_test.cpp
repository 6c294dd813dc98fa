// More elements than an int32 can count, on `native`: the interpreter would take minutes.

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"
#include "support/memory.hpp"
#include "support/sanitizer.hpp"
#include "support/storage.hpp"

namespace jiffy::test {
namespace {

constexpr std::int64_t kPast = std::int64_t{1} << 31;

class OnNative : public testing::Test {
 protected:
  void SetUp() override {
    if (usable_backends().front() != "native") GTEST_SKIP() << "native cannot run here";
  }

 private:
  ScopedBackend backend_{"native"};
};

/// Broadcasts and ranges, none of which may be stored.
class ManyElements : public OnNative {
  MemoryLimit limit_{512 * kMiB};
};

constexpr std::int64_t kMany = kPast + 37;

TEST_F(ManyElements, AreCountedOnceEach) {
  const Tensor rows = broadcast_to(asarray<std::uint8_t>({1, 2, 3}), {kMany / 3 + 1, 3});
  EXPECT_EQ(sum(rows).item<std::int64_t>(), 6 * rows.shape(0));
  EXPECT_EQ(sum(arange(kMany)).item<std::int64_t>(), kMany * (kMany - 1) / 2);
  EXPECT_HOLDS(mean(full({kMany}, 0.1)), {0.1}, 1e-3);
}

TEST_F(ManyElements, HaveTheirExtremesFoundPastTheLimitOfAnInt32) {
  EXPECT_EQ(max(arange(kMany)).item<std::int64_t>(), kMany - 1);
  const auto place_of = jit([](const Tensor& n) { return argmax(arange(kMany) == n); });
  EXPECT_EQ(place_of(kPast + 5).item<std::int64_t>(), kPast + 5);
}

TEST_F(ManyElements, AreSlicedAndIndexedPastIt) {
  const auto first = static_cast<double>(kPast);
  const auto sliced = [] { return arange(kMany)(slice(kPast + 4, kPast - 1, -2)) + 0; };
  EXPECT_HOLDS(sliced(), {first + 4, first + 2, first});
  EXPECT_HOLDS(jit(sliced)(), {first + 4, first + 2, first});

  const Tensor rows = broadcast_to(asarray({7, 8}), {kMany, 2});
  EXPECT_HOLDS(rows(kPast + 1), {7, 8});
  EXPECT_HOLDS(rows(Tensor(kPast + 1)), {7, 8});
  EXPECT_HOLDS(rows(asarray({kMany - 1, -kMany}), 1), {8, 8});
  EXPECT_HOLDS(rows(dynamic_slice(kMany - 2, 2), 0), {7, 7});
  EXPECT_ERROR(eval(rows(Tensor(kMany))), "index 2147483685", "extent 2147483685");
  EXPECT_ERROR(eval(rows(Tensor(2 * kPast))), "index 4294967296", "extent 2147483685");
}

TEST(BasicSlice, SharesItsSourcesStorageWhateverTheSize) {
  const Tensor row = asarray<float>({1, 2, 3, 4});
  for (const std::int64_t rows : {std::int64_t{8}, kMany, std::int64_t{1} << 54}) {
    const Tensor part = broadcast_to(row, {rows, 4})(slice(-2, 1, -3), newaxis, slice(1, {}, 2));
    EXPECT_FALSE(is_pending(part));
    EXPECT_EQ(storage_of(part), storage_of(row) + sizeof(float));
  }
}

using LargeArray = OnNative;

TEST_F(LargeArray, IsFilledAssignedToReadAndSummedPastTheLimitOfAnInt32) {
  constexpr std::int64_t kRows = 2'200'000;
  constexpr std::int64_t kBytes = kRows * 1000;
  if (kSanitized || available_bytes() < 5 * kBytes / 2)
    GTEST_SKIP() << "too little memory to spare";
  // Until the last assignment, there is no room for a copy.
  std::optional<MemoryLimit> limit(kBytes + 512 * kMiB);

  // Each row is 0 to 249, four times. kPast is position 148 of such a run.
  Tensor x = broadcast_to(arange(250, uint8), {4 * kRows, 250}) + 0;
  const std::byte* start = storage_of(x);
  x = flatten(x);
  EXPECT_HOLDS(x(slice(kPast - 1, kPast + 2)), {147, 148, 149});

  x.at(kPast + 1) = 255;
  eval(x);
  jit([](Tensor& state, const Tensor& at) { state.at(at) = 250; })(x, kPast + 2);
  x.at(slice(-1, {})) += 2;
  EXPECT_EQ(storage_of(x), start);
  EXPECT_HOLDS(x(asarray({kPast, kPast + 1, kPast + 2, kBytes - 1})), {148, 255, 250, 251});

  constexpr std::int64_t kAdded = (255 - 149) + (250 - 150) + 2;
  EXPECT_EQ(sum(x).item<std::int64_t>(), 4 * kRows * (249 * 250 / 2) + kAdded);
  EXPECT_EQ(argmax(x).item<std::int64_t>(), kPast + 1);

  EXPECT_EQ(storage_of(x(slice(kPast, {}, 3))), start + kPast);
  EXPECT_HOLDS(x(slice(1, {}, kPast)) + 0, {1, 255});
  EXPECT_HOLDS(x(slice({}, {}, -kPast)) + 0, {251, 101});
  const Tensor last_column = flip(reshape(x, {kRows, 1000}))(slice(), 0);
  EXPECT_EQ(sum(last_column).item<std::int64_t>(), 249 * kRows + 2);

  limit.reset();
  x.at(asarray({kPast, kPast, kBytes - 2})) += 3;
  EXPECT_HOLDS(x(asarray({std::int64_t{0}, kPast, kBytes - 2})), {0, 154, 251});
}

}  // namespace
}  // namespace jiffy::test
