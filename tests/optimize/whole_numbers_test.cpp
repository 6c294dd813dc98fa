// What the optimiser makes of integers whose values, or ranges, it knows.

#include "graph/print.hpp"
#include "optimize/optimize.hpp"
#include "support/computation.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

std::string listing_of(const TensorFunction& function, const std::vector<Shape>& shapes) {
  return to_text(optimize::optimize(computation_of(function, shapes, 0, int32).graph));
}

TEST(WholeNumbers, NoFoldHidesABadIndex) {
  const std::vector<std::function<Tensor(const Tensor&)>> folds = {
      [](const Tensor& x) { return x < 0; },
      [](const Tensor& x) { return x <= 255; },
      [](const Tensor& x) { return minimum(x, 0); },
      [](const Tensor& x) { return maximum(x, 255); },
      [](const Tensor& x) { return isnan(x); },
      [](const Tensor& x) { return x & 0; },
      [](const Tensor& x) { return (x == 1) | true; },
      [](const Tensor& x) { return where(true, 1, x); },
      [](const Tensor& x) { return remainder(0, maximum(x, 1)); },
      [](const Tensor& x) { return one_hot(x, 256); }};
  for (const auto& fold : folds) {
    const auto folded = jit([&](const Tensor& table, const Tensor& at) { return fold(table(at)); });
    EXPECT_ERROR(folded(asarray<std::uint8_t>({1, 2}), asarray<int>({0, 2})), "out of range");
  }
}

TEST(WholeNumbers, ACounterNeedsNoClampWithinItsRange) {
  const auto total_of = [](std::int64_t turns) {
    return [turns](const std::vector<Tensor>& x) {
      const auto step = [&](const Tensor& at, const Tensor& total) {
        return total + x[0](minimum(astype(at, int64), 9));
      };
      return std::vector{fori_loop(0, turns, step, zeros({}, int32))};
    };
  };
  EXPECT_EQ(listing_of(total_of(10), {{10}}).find("minimum"), std::string::npos);
  EXPECT_NE(listing_of(total_of(11), {{10}}).find("minimum"), std::string::npos);
  EXPECT_HOLDS(jit(total_of(11))({arange(10, int32)})[0], {45 + 9});
}

TEST(WholeNumbers, AConstantIndexOrPredicateLeavesNoLookupOrBranch) {
  const auto function = [](const std::vector<Tensor>& x) {
    const Tensor one = ones({}, int32);
    Tensor y = x[0];
    y.at(dynamic_slice(one + one, 2)) = x[0](dynamic_slice(one - 1, 2)) + x[0](one);
    return std::vector{cond(one > 0, [&] { return y; }, [&] { return -y; })};
  };
  const std::string listing = listing_of(function, {{4}});
  for (const char* gone : {"gather", "scatter", "scan", "negative"})
    EXPECT_EQ(listing.find(gone), std::string::npos) << listing;
  EXPECT_HOLDS(jit(function)({asarray<int>({1, 2, 3, 4})})[0], {1, 2, 3, 4});
  EXPECT_HOLDS(jit(function)({asarray<int>({5, 7, 0, 0})})[0], {5, 7, 12, 14});
}

}  // namespace
}  // namespace jiffy::test
