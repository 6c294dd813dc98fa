#include <cstdint>
#include <string>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

BACKEND_SUITE(ExactIntegers);

TEST_P(ExactIntegers, ANegativePowerIsAnErrorUnlessItIsWhole) {
  const auto tenths = jit([](const Tensor& n) { return pow(10, -n); });
  EXPECT_ERROR(tenths(3), "pow", "power -3", "floating-point");
  EXPECT_HOLDS(tenths(-3), {1000});
  EXPECT_HOLDS(jit([](const Tensor& n) { return pow(10.0, -n); })(3), {0.001}, 1e-15);

  EXPECT_ERROR(eval(pow(asarray({2, 3}), asarray({1, -2}))), "power -2");
  EXPECT_ERROR(eval(pow(asarray({2, 3}), -1)), "power -1");
  EXPECT_ERROR(eval(vmap(tenths)(asarray({0, 4}))), "power -4");
  EXPECT_HOLDS(pow(asarray({1, -1, -1, 2}), asarray({-2, -2, -3, 3})), {1, 1, -1, 8});
}

TEST_P(ExactIntegers, APlainIntegerToAWrittenNegativePowerIsAFraction) {
  EXPECT_HOLDS(jit([](const Tensor& n) { return pow(n, -2); })(4), {0.0625});
}

using IntegerOperation = Tensor (*)(const Tensor&, const Tensor&);

/// With plain numbers that are known at once, and that are traced.
void expect_refused(IntegerOperation operation, std::int64_t a, std::int64_t b, const char* cause) {
  EXPECT_ERROR(operation(a, b), cause);
  EXPECT_ERROR(jit(operation)(a, b), cause);
}

void expect_exactly(IntegerOperation operation, std::int64_t a, std::int64_t b,
                    std::int64_t expected) {
  EXPECT_EQ(operation(a, b).item<std::int64_t>(), expected);
  EXPECT_EQ(jit(operation)(a, b).item<std::int64_t>(), expected);
}

TEST_P(ExactIntegers, PlainOnesNeverWrap) {
  expect_exactly(add, INT64_MAX - 1, 1, INT64_MAX);
  expect_refused(add, INT64_MAX, 1, "add: the result of these plain integers does not fit");
  expect_exactly(subtract, -1, INT64_MAX, INT64_MIN);
  expect_refused(subtract, -2, INT64_MAX, "does not fit");
  expect_exactly(multiply, 3'037'000'499, 3'037'000'499, 9'223'372'030'926'249'001);
  expect_refused(multiply, 3'037'000'500, 3'037'000'500, "does not fit");
  expect_exactly(pow, -2, 63, INT64_MIN);
  expect_refused(pow, 2, 63, "does not fit");
  expect_refused(pow, 2, 5000, "does not fit");
  expect_exactly(bitwise_left_shift, 0, 5000, 0);
  expect_refused(bitwise_left_shift, 1, 64, "does not fit");
  expect_refused(floor_divide, INT64_MIN, -1, "does not fit");
  EXPECT_ERROR(jit([](const Tensor& n) { return -n; })(INT64_MIN), "negative", "does not fit");
}

TEST_P(ExactIntegers, PlainOnesAreNotDividedByZeroOrShiftedBackwards) {
  expect_exactly(floor_divide, 7, -2, -4);
  expect_refused(floor_divide, 7, 0, "floor_divide: a plain integer is divided by zero");
  expect_exactly(remainder, 7, -2, -1);
  expect_refused(remainder, 7, 0, "divided by zero");
  expect_exactly(bitwise_right_shift, -8, 100, -1);
  expect_refused(bitwise_right_shift, 8, -1, "shifted by -1");
  expect_refused(bitwise_left_shift, 8, -2, "shifted by -2");
}

TEST_P(ExactIntegers, APlainCarryIsCheckedAtEachStep) {
  const auto factorial = jit([](const Tensor& n) {
    return fori_loop(1, n + 1, [](const Tensor& i, const Tensor& so_far) { return so_far * i; }, 1);
  });
  EXPECT_EQ(factorial(20).item<std::int64_t>(), 2'432'902'008'176'640'000);
  EXPECT_ERROR(factorial(21), "multiply", "does not fit");
}

TEST_P(ExactIntegers, ALoopsCounterIsCheckedOnlyWhereItCouldOverflow) {
  const auto scaled_by = [](std::int64_t factor) {
    const auto step = [=](const Tensor& i, const Tensor& /*last*/) { return (i + 1) * factor; };
    return jit([=](const Tensor& x) { return fori_loop(0, 1000, step, x); });
  };
  const Tensor start = zeros({}, int64);
  EXPECT_HOLDS(scaled_by(4)(start), {4000});
  EXPECT_EQ(scaled_by(4).lower(start).listing(Listing::traced).find("gather"), std::string::npos);
  EXPECT_ERROR(scaled_by(INT64_MAX / 999)(start), "does not fit");
}

TEST_P(ExactIntegers, ABranchThatIsNotTakenDoesNotFail) {
  const auto share = jit([](const Tensor& n) {
    return cond(
        n == 0, [](const Tensor& x) { return x; },
        [](const Tensor& x) { return floor_divide(12, x); }, n);
  });
  EXPECT_HOLDS(share(0), {0});
  EXPECT_HOLDS(share(4), {3});
}

}  // namespace
}  // namespace jiffy::test
