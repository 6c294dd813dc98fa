#include "runtime/sort.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numeric>
#include <vector>

#include "support/random.hpp"

namespace jiffy::test {
namespace {

enum class Spread : std::uint8_t { any_bits, few, close, scales, rising, falling, count };

template <class T>
T drawn_key(Spread spread, std::int64_t at, Random& random) {
  using Limits = std::numeric_limits<T>;
  if (random.one_in(50) && spread < Spread::rising) {
    return random.of<T>({Limits::lowest(), Limits::max(), Limits::infinity(), Limits::quiet_NaN(),
                         -Limits::quiet_NaN(), Limits::denorm_min(), -T{0}, T{0}});
  }
  if (spread == Spread::any_bits) return from_bits<T>(random.bits());
  if (spread == Spread::few) return static_cast<T>(random.between(-2, 2));
  // Beside the extremes, these differ only in the bits that a word with a position has no room for.
  if (spread == Spread::close) return from_bits<T>(to_bits(T{100}) + random.below(300));
  if (spread == Spread::scales) return from_bits<T>(random.bits() >> random.below(64));
  return static_cast<T>(spread == Spread::rising ? at / 2 : -at / 2);
}

/// Runs two rows, and compares every bit with what comparing the elements gives.
template <class T>
void expect_as_stable_sort(schedule::Sort step, Spread spread, std::size_t vector_bytes) {
  const auto length = static_cast<std::size_t>(step.length);
  Random random(length);
  std::vector<T> keys(2 * length);
  for (std::int64_t at = 0; T & key : keys) key = drawn_key<T>(spread, at++, random);

  std::vector<std::byte> expected;
  for (const T* row : {keys.data(), keys.data() + length}) {
    std::vector<std::int64_t> order(length);
    std::iota(order.begin(), order.end(), 0);
    const auto comes_before = [&](std::int64_t first, std::int64_t second) {
      if (step.ordering.descending) std::swap(first, second);
      return row[first] < row[second] || (std::isnan(row[second]) && !std::isnan(row[first]));
    };
    std::ranges::sort(order, [&](std::int64_t a, std::int64_t b) {
      return comes_before(a, b) || (a < b && !comes_before(b, a));
    });
    order.resize(static_cast<std::size_t>(step.kept));
    for (const std::int64_t at : order) {
      const Bits bits = step.ordering.gives_values ? to_bits(row[at]) : to_bits(at);
      const auto* bytes = reinterpret_cast<const std::byte*>(&bits);
      expected.insert(expected.end(), bytes, bytes + size_of(step.result_dtype()));
    }
  }
  std::vector<std::byte> actual(expected.size());
  std::vector<std::byte> scratch(2 * length * sizeof(std::int64_t));
  runtime::sort_rows(step, reinterpret_cast<const std::byte*>(keys.data()), actual.data(),
                     scratch.data(), vector_bytes);
  EXPECT_TRUE(actual == expected) << step.kept << " of " << length << ", spread "
                                  << static_cast<int>(spread) << ", " << vector_bytes << " bytes";
}

template <class T>
class SortStep : public testing::Test {
 protected:
  /// In each direction, on each spread of keys, with each width of vector.
  static void check(std::int64_t length, std::int64_t kept, bool gives_values) {
    for (std::size_t bytes = 16; bytes <= runtime::widest_vector_bytes(); bytes *= 2) {
      for (int spread = 0; spread < static_cast<int>(Spread::count); ++spread) {
        for (const bool descending : {false, true}) {
          expect_as_stable_sort<T>(
              {{}, {}, {}, 2, length, kept, dtype_of<T>, {descending, gives_values}},
              static_cast<Spread>(spread), bytes);
        }
      }
    }
  }
};

using SortedTypes = testing::Types<float, double, std::int32_t, std::int64_t>;
TYPED_TEST_SUITE(SortStep, SortedTypes);

TYPED_TEST(SortStep, IsStableOnEachSideOfEveryNetworksSize) {
  for (const std::int64_t length : {1, 2, 8, 9, 16, 17, 32, 33, 64, 65, 128, 129, 256, 257, 2500}) {
    this->check(length, length, true);
    this->check(length, length, false);
  }
}

TYPED_TEST(SortStep, SelectsWhatSortingWouldPutFirst) {
  for (const std::int64_t length : {7, 31, 32, 47, 96, 1000}) {
    for (const std::int64_t kept : {1, 5, 8, 9, 248}) {
      if (kept < length) this->check(length, kept, false);
    }
  }
}

}  // namespace
}  // namespace jiffy::test
