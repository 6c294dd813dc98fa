// Every gradient rule, and the derivative of every rule, against float64 central differences.

#include <cmath>
#include <functional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/fail.hpp"
#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"
#include "support/random.hpp"
#include "transform/gradient_cases.hpp"

namespace jiffy::test {
namespace {

using Scalar = std::function<Tensor(const Arguments&)>;

/// Magnitudes from 0.3 to 1.7, which keeps away from the kinks and poles at 0.
Tensor sample(Random& random, const Shape& shape) {
  std::vector<double> values(static_cast<std::size_t>(zeros(shape).size()));
  for (double& value : values) {
    value = random.uniform(0.3, 1.7);
    if (random.one_in(2)) value = -value;
  }
  return asarray(values, shape);
}

/// A weighted sum of what `function` returns. Equal weights would hide a misplaced element.
Scalar weighted(const std::function<Arguments(const Arguments&)>& function, std::uint64_t seed) {
  return [=](const Arguments& arguments) {
    Random random(seed);
    Tensor total = zeros({}, float64);
    for (const Tensor& y : function(arguments)) total += sum(y * sample(random, y.shape()));
    return total;
  };
}

testing::AssertionResult matches_differences(const Scalar& function, const Arguments& point,
                                             const Arguments& gradient) {
  constexpr double kStep = 1e-6;
  const auto compiled = jit(function, {.backend = "reference"});
  for (std::size_t which = 0; which < point.size(); ++which) {
    if (type_text(gradient[which]) != type_text(point[which])) {
      return testing::AssertionFailure() << "a gradient is " << type_text(gradient[which]);
    }
    const std::vector<double> actual = gradient[which].to_vector<double>();
    for (std::size_t at = 0; at < actual.size(); ++at) {
      const auto moved_by = [&](double step) {
        std::vector<double> values = point[which].to_vector<double>();
        values[at] += step;
        Arguments moved = point;
        moved[which] = asarray(values, point[which].shape());
        return compiled(moved).item<double>();
      };
      const double expected = (moved_by(kStep) - moved_by(-kStep)) / (2 * kStep);
      if (std::abs(actual[at] - expected) <= 1e-6 * (1 + std::abs(expected))) continue;
      return testing::AssertionFailure()
             << text("element {} of argument {}: {}, not {}", at, which, actual[at], expected);
    }
  }
  return testing::AssertionSuccess();
}

void check_rules(const std::vector<GradientCase>& cases) {
  for (const GradientCase& rule : cases) {
    SCOPED_TRACE(rule.name);
    Random random(0);
    Arguments point;
    for (const Shape& shape : rule.shapes) point.push_back(sample(random, shape));
    // The sine gives even a linear rule a second derivative.
    const Scalar first =
        weighted([&](const Arguments& x) { return Arguments{sin(rule.function(x))}; }, 1);
    EXPECT_TRUE(matches_differences(first, point, grad(first)(point))) << "lazily";
    EXPECT_TRUE(matches_differences(first, point, jit(grad(first))(point))) << "under jit";
    const Scalar second = weighted(grad(first), 2);
    EXPECT_TRUE(matches_differences(second, point, jit(grad(second))(point))) << "second order";
  }
}

BACKEND_SUITE(GradientRules);

TEST_P(GradientRules, OfElementwiseFunctionsMatchDifferences) { check_rules(elementwise_cases()); }
TEST_P(GradientRules, OfViewsAndIndexingMatchDifferences) { check_rules(movement_cases()); }
TEST_P(GradientRules, OfReductionsAndProductsMatchDifferences) { check_rules(summing_cases()); }
TEST_P(GradientRules, OfActivationsAndLossesMatchDifferences) { check_rules(network_cases()); }
TEST_P(GradientRules, OfScansMatchDifferences) { check_rules(scan_cases()); }

}  // namespace
}  // namespace jiffy::test
