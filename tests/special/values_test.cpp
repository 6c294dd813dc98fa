#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "export/exported.hpp"
#include "special/cases.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

Tensor doubles(std::initializer_list<double> values) { return asarray<double>(values); }

BACKEND_SUITE(SpecialFunctions);

TEST_P(SpecialFunctions, AgreeWithMpmathInEachCaseOfTheirFormulas) {
  for (const SpecialCase& each : special_cases())
    EXPECT_HOLDS(each.function(each.arguments()), each.column(each.arity()), 1e-12) << each.name;
}

TEST_P(SpecialFunctions, InFloat32AreCloseToTheirFloat64Selves) {
  for (const SpecialCase& each : special_cases()) {
    const auto in = [](DType dtype) { return [=](const Tensor& x) { return astype(x, dtype); }; };
    const std::vector<Tensor> narrow = tree::map(in(float32), each.arguments());
    const Tensor expected = astype(each.function(tree::map(in(float64), narrow)), float32);
    const Tensor actual = each.function(narrow);
    EXPECT_EQ(actual.dtype(), float32);
    EXPECT_HOLDS(actual, expected.to_vector<double>(), 1e-6) << each.name;
  }
}

TEST_P(SpecialFunctions, GiveTheSameUnderVmap) {
  for (const SpecialCase& each : special_cases()) {
    const auto of_scalars = [&](const std::vector<Tensor>& x) { return each.function(x); };
    EXPECT_HOLDS(jit(vmap(of_scalars))(each.arguments()), each.column(each.arity()), 1e-12)
        << each.name;
  }
}

TEST_P(SpecialFunctions, HaveTheirLimitsAtPolesAndEnds) {
  const Tensor ends = doubles({-kInf, kInf, kNan});
  EXPECT_HOLDS(special::gammaln(doubles({0, -3, 1, 2, kInf, kNan})),
               {kInf, kInf, 0, 0, kInf, kNan});
  EXPECT_HOLDS(special::digamma(doubles({0, -0.0, -2, kInf})), {-kInf, kInf, kNan, kInf});
  EXPECT_HOLDS(special::polygamma(1, doubles({0, -2, kInf})), {kInf, kInf, 0});
  EXPECT_HOLDS(special::betaln(doubles({0, -2, 1, -3}), doubles({1, 0.5, kInf, 2})),
               {kInf, kInf, -kInf, -std::log(6.0)}, 1e-14);
  EXPECT_HOLDS(special::expit(ends), {0, 1, kNan});
  EXPECT_HOLDS(special::ndtr(ends), {0, 1, kNan});
  EXPECT_HOLDS(special::log_ndtr(ends), {-kInf, 0, kNan});
  EXPECT_HOLDS(special::i0e(ends), {0, 0, kNan});
  EXPECT_HOLDS(special::i1e(ends), {0, 0, kNan});
  const Tensor p = doubles({0, 0.5, 1, -0.5, 1.5});
  EXPECT_HOLDS(special::logit(p), {-kInf, 0, kInf, kNan, kNan});
  EXPECT_HOLDS(special::ndtri(p), {-kInf, 0, kInf, kNan, kNan});
  EXPECT_HOLDS(special::xlogy(0, doubles({0, -1, kInf, kNan})), {0, 0, 0, kNan});
  EXPECT_HOLDS(special::xlog1py(doubles({0, 2}), -1), {0, -kInf});

  const Tensor a = doubles({2, 2, 0, kInf, 0, -1, 2});
  const Tensor x = doubles({0, kInf, 1, 1, 0, 1, -1});
  EXPECT_HOLDS(special::gammainc(a, x), {0, 1, 1, 0, kNan, kNan, kNan});
  EXPECT_HOLDS(special::gammaincc(a, x), {1, 0, 0, 1, kNan, kNan, kNan});
  EXPECT_HOLDS(special::betainc(doubles({2, 2, 0, 2, -1, 2}), doubles({3, 3, 3, 0, 3, 3}),
                                doubles({0, 1, 0.5, 0.5, 0.5, 1.5})),
               {0, 1, 1, 0, kNan, kNan});
}

TEST(SpecialFunction, KeepsItsDigitsAtTheEndsOfFloat64) {
  EXPECT_HOLDS(special::betaln(doubles({1.7e308}), 1), {-std::log(1.7e308)}, 1e-14);
  // It is 2 asin(sqrt(x)) / pi.
  EXPECT_HOLDS(special::betainc(0.5, 0.5, doubles({0x1p-1074})), {0x1p-536 / pi}, 1e-12);
}

TEST(SpecialFunction, TheIncompleteBetaKeepsItsDigitsForSubnormalParameters) {
  // With both tiny, the distribution is at its two ends, in the ratio b to a.
  const Tensor a = doubles({0x1p-1074, 0x3p-1074, 0x1p-1060, 0x1p-1015, 0x1p-900});
  const Tensor b = doubles({0x1p-1074, 0x1p-1074, 0x7p-1060, 0x1p-1015, 0x1p-1070});
  for (const double x : {1e-320, 0.1, 0.4, 0.5, 0.9})
    EXPECT_HOLDS(special::betainc(a, b, x) * doubles({1, 1, 1, 1, 0x1p170}),
                 {0.5, 0.25, 0.875, 0.5, 1}, 1e-12);
  // For a = 1 it is 1 - (1 - x)^b, and for b = 1 it is x^a, whose slope is nearly a / x.
  EXPECT_HOLDS(special::betainc(1, doubles({0x1p-1000}), 0.5) * 0x1p1000, {std::log(2.0)}, 1e-12);
  const auto lower_tail = [](const Tensor& x) { return sum(special::betainc(0x1p-1070, 1, x)); };
  EXPECT_HOLDS(grad(lower_tail)(doubles({0x1p-1072})), {4}, 1e-12);
}

TEST(SpecialFunction, PromotesAndBroadcastsAsArithmeticDoes) {
  EXPECT_EQ(type_text(special::gammaln(arange(3))), "float32[3]");
  EXPECT_EQ(type_text(special::ndtr(ones({2}, bfloat16))), "bfloat16[2]");
  EXPECT_EQ(type_text(special::betainc(ones({2, 1}), ones({3}, float64), 0.5)), "float64[2, 3]");
  EXPECT_EQ(type_text(special::gammainc(ones({0, 2}), 1)), "float32[0, 2]");
  EXPECT_EQ(type_text(special::gammaln(5) * ones({}, float16)), "float16[]");
  EXPECT_HOLDS(special::gammaln(5), {std::log(24.0)}, 1e-15);
  EXPECT_ERROR(special::betaln(ones({2}), ones({3})), "betaln", "[2]", "[3]");
  EXPECT_ERROR(special::gammaln(ones({2}, complex64)), "gammaln", "complex64");
  EXPECT_ERROR(special::polygamma(-1, 2.0), "polygamma", "from 0 to 100", "-1");
}

TEST(SpecialFunction, RunsInExportedC) {
  const std::vector<SpecialCase> cases = special_cases();
  std::vector<double> inputs;
  std::vector<double> expected;
  for (const SpecialCase& each : cases) {
    inputs.insert(inputs.end(), each.points[0].begin(), each.points[0].end() - 1);
    expected.push_back(each.points[0].back());
  }
  const auto each_once = [&](const Tensor& given) {
    const std::vector<Tensor> scalars = unstack(given);
    std::vector<Tensor> results;
    for (std::size_t at = 0; const SpecialCase& each : cases) {
      results.push_back(each.function(std::span(scalars).subspan(at, each.arity())));
      at += each.arity();
    }
    return stack(results);
  };
  const std::string count = std::to_string(cases.size());
  const std::string printed = run_exported(
      export_c(each_once, {}, asarray(inputs)),
      c_array("double", "x", asarray(inputs)) + "static model_workspace room; double y[" + count +
          "]; model_run(x, y, &room); SHOW(y, " + count + ");");
  EXPECT_HOLDS(asarray(numbers_in(printed)), expected, 1e-12);
}

}  // namespace
}  // namespace jiffy::test
