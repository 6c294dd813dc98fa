// Every rule, and the derivative of every rule, against central differences in float64. Each
// argument is moved in a random direction, which shows an error in any of its elements.

#include <gtest/gtest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/fail.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"
#include "table/each_row.hpp"
#include "table/samples.hpp"

namespace jiffy::test {
namespace {

using Function = std::function<Tensors(const Tensors&)>;

Tensors only_float64(Tensors tensors) {
  std::erase_if(tensors, [](const Tensor& x) { return x.dtype() != float64; });
  return tensors;
}

bool is_differentiable(const Row& row) {
  using enum Argument::Domain;
  bool varies = false;
  for (const Argument& argument : row.arguments) {
    if (argument.domain == specials) return false;
    varies = varies || (argument.domain != absent && argument.dtype.value_or(float64) == float64);
  }
  return varies && row.accepts(float64) && !row.is(kNoDerivative);
}

Tensors point_of(const Row& row) { return only_float64(draw_arguments(row, float64)); }

/// A row as a function from its float64 arguments to its float64 results.
Function function_of(const Row& row) {
  return [&row, drawn = draw_arguments(row, float64)](const Tensors& varied) {
    Tensors arguments = drawn;
    std::size_t next = 0;
    for (Tensor& argument : arguments) {
      if (argument.dtype() == float64) argument = varied[next++];
    }
    return only_float64(row(arguments, float64));
  };
}

Tensors random_like(Tensors tensors, std::uint64_t seed) {
  Random random(seed);
  for (Tensor& x : tensors) x = reshape(draw(numbers({x.size()}), float64, random), x.shape());
  return tensors;
}

/// A weighted sum of the results. Equal weights would hide a misplaced element, and
/// the sine gives even a linear rule a second derivative.
struct WeightedSum {
  Function function;
  std::uint64_t seed;

  Tensor operator()(const Tensors& point) const {
    const Tensors results = function(point);
    const Tensors weights = random_like(results, seed);
    Tensor total = zeros({}, float64);
    for (std::size_t at = 0; at < results.size(); ++at) {
      total += sum(sin(results[at] / 4) * weights[at]);
    }
    return total;
  }
};

/// The derivative of each result along a direction.
Tensors differences(const Function& function, const Tensors& point, const Tensors& direction) {
  constexpr double kStep = 1e-6;
  const auto moved_by = [&](double step) {
    Tensors moved = point;
    for (std::size_t at = 0; at < moved.size(); ++at) moved[at] += step * direction[at];
    return function(moved);
  };
  Tensors slopes = moved_by(kStep);
  const Tensors behind = moved_by(-kStep);
  for (std::size_t at = 0; at < slopes.size(); ++at) {
    slopes[at] = (slopes[at] - behind[at]) / (2 * kStep);
  }
  eval(slopes);
  return slopes;
}

/// A direction in which only one argument moves.
Tensors direction_of(const Tensors& point, std::size_t which) {
  Tensors direction = random_like(point, 3);
  for (std::size_t at = 0; at < point.size(); ++at) {
    if (at != which) direction[at] = zeros_like(point[at]);
  }
  return direction;
}

testing::AssertionResult matches(const Row& row, const Tensor& actual, const Tensor& expected) {
  if (type_text(actual) != type_text(expected)) {
    return testing::AssertionFailure() << type_text(actual) << ", not " << type_text(expected);
  }
  const std::vector<double> got = actual.to_vector<double>();
  const std::vector<double> wanted = expected.to_vector<double>();
  for (std::size_t at = 0; at < got.size(); ++at) {
    if (std::abs(got[at] - wanted[at]) <= 1e-6 * row.tolerance * (1 + std::abs(wanted[at]))) {
      continue;
    }
    return testing::AssertionFailure() << text("element {} is {}, not {}", at, got[at], wanted[at]);
  }
  return testing::AssertionSuccess();
}

/// Hands `check` the results on each back end, lazily and under `jit`.
void in_every_way(const Row& row, const Function& function, const Tensors& point,
                  const std::function<void(const Tensors&)>& check) {
  for (const std::string& backend : sampled_backends(100)) {
    for (const bool jitted : {false, true}) {
      if (jitted && row.is(kDataDependent)) continue;
      SCOPED_TRACE((jitted ? "under jit on " : "lazily on ") + backend);
      Tensors results;
      {
        const ScopedBackend scope(backend);
        results = jitted ? jit(function)(point) : function(point);
        eval(results);
      }
      check(results);
    }
  }
}

void check_gradient(const Row& row, const WeightedSum& scalar) {
  const Tensors point = point_of(row);
  const Function listed = [&](const Tensors& x) { return Tensors{scalar(x)}; };
  Tensors slopes;
  for (std::size_t which = 0; which < point.size(); ++which) {
    slopes.push_back(differences(listed, point, direction_of(point, which)).front());
  }
  in_every_way(row, grad(scalar), point, [&](const Tensors& gradient) {
    for (std::size_t which = 0; which < point.size(); ++which) {
      ASSERT_EQ(type_text(gradient[which]), type_text(point[which]));
      const Tensor slope = sum(gradient[which] * direction_of(point, which)[which]);
      EXPECT_TRUE(matches(row, slope, slopes[which])) << "along float64 argument " << which;
    }
  });
}

void check_tangents(const Row& row, const Function& function) {
  const Tensors point = point_of(row);
  const Tensors direction = random_like(point, 3);
  const Tensors slopes = differences(function, point, direction);
  const auto tangents = [&](const Tensors& x) { return jvp(function, x, direction).second; };
  in_every_way(row, tangents, point, [&](const Tensors& actual) {
    ASSERT_EQ(actual.size(), slopes.size());
    for (std::size_t which = 0; which < slopes.size(); ++which) {
      EXPECT_TRUE(matches(row, actual[which], slopes[which])) << "of float64 result " << which;
    }
  });
}

ROW_SUITE(Derivatives, is_differentiable);

TEST_P(Derivatives, InReverseMatchDifferences) { check_gradient(row(), {function_of(row()), 1}); }

TEST_P(Derivatives, OfSecondOrderMatchDifferences) {
  check_gradient(row(), {grad(WeightedSum{function_of(row()), 1}), 2});
}

TEST_P(Derivatives, ForwardMatchDifferences) { check_tangents(row(), function_of(row())); }

TEST_P(Derivatives, ForwardOverReverseMatchDifferences) {
  check_tangents(row(), grad(WeightedSum{function_of(row()), 1}));
}

}  // namespace
}  // namespace jiffy::test
