#include <array>
#include <cstdint>
#include <functional>
#include <tuple>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(Switch);

Tensor one_of_three(const Tensor& x, const Tensor& index) {
  return switch_(
      index,
      std::tuple([](const Tensor& v) { return sqrt(v); }, [](const Tensor& v) { return v * v * v; },
                 [](const Tensor& /*v*/) { return 7; }),
      x);
}

TEST_P(Switch, ClampsItsIndexInAnyIntegerDType) {
  const auto compiled = jit(one_of_three);
  const Tensor four = full({}, 4.0);
  for (const auto& [index, expected] : {std::pair(-5, 2.0), {0, 2}, {1, 64}, {2, 7}, {99, 7}}) {
    EXPECT_HOLDS(one_of_three(four, full({}, index, int8)), {expected});
    EXPECT_HOLDS(compiled(four, index), {expected});
  }
  EXPECT_EQ(compiled.compile_count(), 1U);
  EXPECT_HOLDS(one_of_three(four, ~zeros({}, uint64)), {7});
}

TEST_P(Switch, DifferentiatesAndBatchesOnlyTheBranchThatRuns) {
  const Tensor x = asarray<float>({4, -2, -1, 16});
  const Tensor indices = asarray({0, 1, 2, -1});
  EXPECT_HOLDS(vmap(one_of_three)(x, indices), {2, -8, 7, 4});
  EXPECT_HOLDS(vmap(grad(one_of_three))(x, indices), {0.25, 12, 0, 0.125});
  EXPECT_HOLDS(grad([&](const Tensor& v) { return sum(vmap(one_of_three)(v, indices)); })(x),
               {0.25, 12, 0, 0.125});
  EXPECT_HOLDS(jit(hessian(one_of_three))(x(1), 1), {-12});
}

TEST_P(Switch, TakesARangeOfOneBranchOrMany) {
  const Tensor table = arange(10, 13);
  std::vector<std::function<Tensor()>> reads;
  reads.reserve(20);
  for (int at = 0; at < 20; ++at) reads.emplace_back([&, at] { return table(asarray({at})); });
  EXPECT_HOLDS(switch_(2, reads), {12});
  EXPECT_ERROR(eval(switch_(19, reads)), "index 19");
  EXPECT_HOLDS(switch_(3, std::array{[](const Tensor& v) { return -v; }}, table), {-10, -11, -12});
}

TEST_P(Switch, WritesStateBack) {
  const auto act = [](Tensor& state, const Tensor& index) {
    switch_(index,
            std::tuple([](const Tensor& /*v*/) {}, [](Tensor& v) { v += 1; },
                       [](Tensor& v) { v.at(0) = 9; }),
            state);
  };
  Tensor state = zeros({2});
  for (const int index : {2, 0}) act(state, index);
  jit(act)(state, 1);
  EXPECT_HOLDS(state, {10, 1});
}

TEST(SwitchMisuse, IsExplained) {
  const Tensor x = ones({3});
  const auto same = [](const Tensor& v) { return v; };
  const auto total = [](const Tensor& v) { return sum(v); };
  EXPECT_ERROR(one_of_three(1.0, 0.5), "switch", "integer scalar", "float64[]");
  EXPECT_ERROR(one_of_three(1.0, true), "switch", "cond");
  EXPECT_ERROR(one_of_three(1.0, arange(2)), "switch", "int64[2]", "vmap");
  EXPECT_ERROR(switch_(0, std::vector<std::function<Tensor()>>()), "switch", "at least one");
  EXPECT_ERROR(switch_(0, std::tuple(same, same, total), x), "switch", "float32[3]", "float32[]");
  EXPECT_ERROR(switch_(0, std::tuple([] { return 1; }, [] { return ones({}); },
                                     [] { return ones({}, float64); })),
               "switch", "float32[]", "float64[]");
}

}  // namespace
}  // namespace jiffy::test
