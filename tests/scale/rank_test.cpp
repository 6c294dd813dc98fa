#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

constexpr int kMostAxes = 32;

/// Sixteen axes of extent 2, which hold their row-major positions: the index along each axis is one
/// bit of the element. At rank 32 an axis of extent 1 follows each.
class HighRank : public testing::TestWithParam<std::tuple<std::string, int>> {
 protected:
  static constexpr unsigned kCount = 1U << 16;
  using Formula = std::function<double(unsigned)>;

  static int rank() { return std::get<int>(GetParam()); }
  /// The axis that holds a bit.
  static int axis_of(int bit) { return (15 - bit) * rank() / 16; }

  static Tensor positions() {
    Shape shape = std::vector(static_cast<std::size_t>(rank()), 1);
    for (int bit = 0; bit < 16; ++bit) shape[static_cast<std::size_t>(axis_of(bit))] = 2;
    return reshape(arange(kCount, float64), shape);
  }

  static void expect_elements(const std::function<Tensor(const Tensor&)>& function, unsigned count,
                              const Formula& formula) {
    std::vector<double> expected(count);
    for (unsigned at = 0; at < count; ++at) expected[at] = formula(at);
    EXPECT_HOLDS(function(positions()), expected) << "lazily";
    EXPECT_HOLDS(jit(function)(positions()), expected) << "under jit";
  }

 private:
  ScopedBackend backend_{std::get<std::string>(GetParam())};
};
INSTANTIATE_TEST_SUITE_P(, HighRank,
                         testing::Combine(testing::ValuesIn(usable_backends()),
                                          testing::Values(16, kMostAxes)),
                         [](const auto& instance) {
                           return std::get<0>(instance.param) + "_" +
                                  std::to_string(std::get<1>(instance.param));
                         });

unsigned reversed_bits(unsigned word) {
  unsigned result = 0;
  for (int bit = 0; bit < 16; ++bit) result |= ((word >> bit) & 1) << (15 - bit);
  return result;
}

/// Moves bit `n` to place `2n`.
unsigned spread_bits(unsigned byte) {
  unsigned result = 0;
  for (int bit = 0; bit < 8; ++bit) result |= ((byte >> bit) & 1) << (2 * bit);
  return result;
}

/// With its 16 bits' axes in the opposite order, so that no two of them can be merged.
Tensor mirrored(const Tensor& x) { return reshape(transpose(x), x.shape()); }

TEST_P(HighRank, MapsAndTransposes) {
  expect_elements(
      [](const Tensor& x) { return where(x > 9, mirrored(x) * 2, 0) - flip(x); }, kCount,
      [](unsigned at) { return (at > 9 ? 2.0 * reversed_bits(at) : 0) - (65535 - at); });
}

TEST_P(HighRank, ReducesAndBroadcastsOverEveryOtherAxis) {
  Axes odd_bits;
  for (int bit = 1; bit < 16; bit += 2) odd_bits.push_back(axis_of(bit));
  expect_elements([&](const Tensor& x) { return sum(x, odd_bits); }, 256,
                  [](unsigned at) { return 256.0 * spread_bits(at) + 128 * 0xAAAA; });
  expect_elements([&](const Tensor& x) { return max(x, odd_bits, true) - x; }, kCount,
                  [](unsigned at) { return ~at & 0xAAAA; });
  expect_elements([](const Tensor& x) { return argmax(mirrored(x) == 1); }, 1,
                  [](unsigned /*at*/) { return 0x8000; });
  expect_elements([](const Tensor& x) { return sort(x, {axis_of(5), true}); }, kCount,
                  [](unsigned at) { return at ^ 32; });
}

TEST_P(HighRank, IsIndexedAndAssignedTo) {
  std::vector<Index> indices(static_cast<std::size_t>(rank()), slice());
  indices[0] = dynamic_slice(1, 1);
  indices[static_cast<std::size_t>(axis_of(3))] = asarray({1, 0});
  indices[static_cast<std::size_t>(axis_of(0))] = slice({}, {}, -1);
  expect_elements([&](const Tensor& x) { return x(indices); }, kCount / 2,
                  [](unsigned at) { return at ^ 0x8009; });
  const auto added = [&](Tensor x) {
    x.at(indices) += x(slice(0, 1));
    return x;
  };
  expect_elements(added, kCount, [](unsigned at) { return at + (at < 0x8000 ? 0 : at ^ 0x8009); });
}

TEST_P(HighRank, Contracts) {
  // Over bit 5, with fifteen batch axes.
  expect_elements([](const Tensor& x) { return vecdot(x, flip(x), axis_of(5)); }, kCount / 2,
                  [](unsigned at) {
                    const double low = (at >> 5 << 6) | (at & 31);
                    return low * (65535 - low) + (low + 32) * (65535 - low - 32);
                  });
  // Over every axis, in opposite orders.
  double total = 0;
  for (unsigned at = 0; at < kCount; ++at) total += 1.0 * at * reversed_bits(at);
  expect_elements([](const Tensor& x) { return tensordot(x, mirrored(x), rank()); }, 1,
                  [&](unsigned /*at*/) { return total; });
  // The summed axis counts towards the limit, so another goes first.
  const auto swapped = [](const Tensor& x) {
    const Tensor last = moveaxis(x, axis_of(0), -1)(0);
    return matmul(last, asarray<double>({0, 1, 1, 0}, {2, 2}));
  };
  expect_elements(swapped, kCount / 2, [](unsigned at) { return at ^ 1; });
}

TEST_P(HighRank, IsDifferentiated) {
  const auto loss = [](const Tensor& x) {
    return sum(x * mirrored(x)) + sum(max(x, axis_of(2))) + sum(x(1)) +
           sum(vecdot(x, x, axis_of(7)));
  };
  const Formula slope = [](unsigned at) {
    return 2.0 * reversed_bits(at) + ((at >> 2) & 1) + (at >> 15) + 2.0 * at;
  };
  expect_elements(grad(loss), kCount, slope);
  // The loss is quadratic, so its Hessian times ones is the same everywhere.
  expect_elements([&](const Tensor& x) { return jvp(grad(loss), x, ones_like(x)).second; }, kCount,
                  [](unsigned /*at*/) { return 4; });
}

TEST_P(HighRank, IsMappedAndScannedOver) {
  const auto transposed = vmap([](const Tensor& x) { return transpose(x); }, {.out_axis = -1});
  expect_elements(transposed, kCount, reversed_bits);
  const auto step = [](const Tensor& h, const Tensor& x) { return std::pair(h + x, h + x); };
  expect_elements([&](const Tensor& x) { return scan(step, zeros_like(x(0)), x).second; }, kCount,
                  [](unsigned at) { return at < 0x8000 ? at : 2 * at - 0x8000; });
}

TEST_P(HighRank, IsCarriedThroughALoopThatIsDifferentiated) {
  const auto squared_twice = [](const Tensor& x) {
    return sum(fori_loop(0, 2, [](const Tensor& /*i*/, const Tensor& h) { return h * h; }, x));
  };
  expect_elements(grad(squared_twice), kCount, [](unsigned at) { return 4.0 * at * at * at; });
}

TEST(TooHighARank, IsAnErrorWhereverAxesAreAdded) {
  const Tensor x = ones(std::vector(kMostAxes, 1));
  const Tensor indices = zeros({1, 1}, int64);
  const auto whole = [&](const Tensor& scale) { return x * scale; };
  const auto summed = [&](const Tensor& scale) { return sum(x * scale); };
  const auto step = [&](const Tensor& h, const Tensor& item) { return std::pair(h, x * item); };
  int call = 0;
  for (const auto& action : std::vector<std::function<void()>>{
           [&] { reshape(x, std::vector(kMostAxes + 1, 1)); },
           [&] { broadcast_to(x, std::vector(kMostAxes + 1, 1)); },
           [&] { expand_dims(x, 0); },
           [&] { stack({x, x}); },
           [&] { x(newaxis); },
           [&] { x(indices); },
           [&] { take(x, indices); },
           [&] { one_hot(astype(x, int32), 2); },
           [&] { matmul(x, x); },
           [&] { sliding_window_view(x, 1); },
           [&] { vmap(whole)(ones({2})); },
           [&] { vmap(summed)(ones({2})); },
           [&] { scan(step, 0, ones({2})); },
           [&] { jacobian(whole)(ones({1})); },
       }) {
    EXPECT_ERROR(action(), "at most 32 axes", "33") << "call " << call;
    ++call;
  }
}

}  // namespace
}  // namespace jiffy::test
