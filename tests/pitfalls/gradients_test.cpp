// Points where a derivative's textbook formula gives NaN, or more than one answer.

#include <functional>
#include <vector>

#include "pitfalls/each_way.hpp"
#include "support/sanitizer.hpp"

namespace jiffy::test {
namespace {

using Unary = std::function<Tensor(const Tensor&)>;

class Gradients : public EachWay {
 protected:
  /// The gradient of the sum of a function's elements, in reverse mode and in forward mode.
  static void expect_gradient(const Unary& function, const std::vector<double>& point,
                              const std::vector<double>& expected) {
    const auto total = [&](const Tensor& x) { return sum(function(x)); };
    const auto forwards = [&](const Tensor& x) {
      return vmap([&](const Tensor& unit) { return jvp(total, x, unit).second; })(eye(x.size()));
    };
    EXPECT_HOLDS(staged(grad(total))(stored(point)), expected) << "in reverse";
    EXPECT_HOLDS(staged(forwards)(stored(point)), expected) << "forwards";
  }
};
ON_EACH_WAY(Gradients);

Tensor three_derivatives_of_a_power(const Tensor& point, const Tensor& exponent) {
  const Unary power = [&](const Tensor& x) { return pow(x, exponent); };
  const Unary first = grad(power);
  const Unary second = grad(first);
  return stack({first(point), second(point), grad(second)(point)});
}

TEST_P(Gradients, OfAWholePowerAtZeroAreFinite) {
  const std::vector<std::vector<double>> expected = {{0, 0, 0}, {1, 0, 0}, {0, 2, 0},
                                                     {0, 0, 6}, {0, 0, 0}, {0, 0, 0}};
  const auto at_run_time = staged(three_derivatives_of_a_power);
  int exponent = 0;
  for (const std::vector<double>& derivatives : expected) {
    SCOPED_TRACE(exponent);
    const auto written_in = [&](const Tensor& x) {
      return three_derivatives_of_a_power(x, exponent);
    };
    EXPECT_HOLDS(staged(written_in)(zeros({})), derivatives);
    EXPECT_HOLDS(at_run_time(zeros({}), exponent), derivatives);
    EXPECT_HOLDS(at_run_time(zeros({}), full({}, exponent, float32)), derivatives);
    ++exponent;
  }
  expect_gradient([](const Tensor& y) { return pow(zeros({}), y); }, {2}, {0});
}

TEST_P(Gradients, AreZeroAtAKink) {
  expect_gradient(abs, {-2, 0, -0.0, 2}, {-1, 0, 0, 1});
  expect_gradient(relu, {-2, 0, -0.0, 2}, {0, 0, 0, 1});
  expect_gradient([](const Tensor& x) { return norm(x); }, {0, 0}, {0, 0});
  for (const double order : {1.0, 2.0, 3.0, kInf}) {
    SCOPED_TRACE(order);
    const auto by_rows = [&](const Tensor& x) {
      return vector_norm(reshape(x, {2, 2}), 1, false, order);
    };
    expect_gradient(by_rows, {0, 0, 0, -1}, {0, 0, 0, -1});
  }
  expect_gradient([](const Tensor& x) { return jiffy::std(x); }, {3, 3}, {0, 0});
}

TEST_P(Gradients, AreSharedEquallyByTiedExtremes) {
  expect_gradient([](const Tensor& x) { return max(x); }, {5, 5, 1}, {0.5, 0.5, 0});
  expect_gradient([](const Tensor& x) { return min(-x); }, {5, 5, 1}, {-0.5, -0.5, 0});
  expect_gradient([](const Tensor& x) { return max(reshape(x, {2, 2}), 0); }, {5, 1, 5, 2},
                  {0.5, 0, 0.5, 1});
  expect_gradient([](const Tensor& x) { return maximum(x, 1); }, {5, 0, 1}, {1, 0, 0.5});
  expect_gradient([](const Tensor& x) { return minimum(x, x); }, {5}, {1});
}

TEST_P(Gradients, AreNotSharedByPoolingOrByTheEndsOfAClip) {
  expect_gradient([](const Tensor& x) { return max_pool1d(x(newaxis), 3); }, {5, 5, 1}, {1, 0, 0});
  expect_gradient([](const Tensor& x) { return clip(x, 1, 5); }, {5, 6, 1}, {1, 0, 1});
}

TEST_P(Gradients, AddUpOverRepeatedIndices) {
  const Tensor indices = asarray({1, 1, 1, 0});
  for (const Unary& picked : std::vector<Unary>{
           [&](const Tensor& x) { return x(indices); },
           [&](const Tensor& x) { return x(asarray({1, -2, 1, -3})); },
           [&](const Tensor& x) { return x(newaxis)(zeros_like(indices), indices); },
           [&](const Tensor& x) { return take(x, indices); },
           [&](const Tensor& x) { return take_along_axis(x, indices); },
           [&](const Tensor& x) { return vmap([&](const Tensor& i) { return x(i); })(indices); },
       }) {
    expect_gradient(picked, {7, 8, 9}, {1, 3, 0});
  }
  // More repeats than a vector has lanes.
  expect_gradient([](const Tensor& x) { return x(ones({67}, int32)); }, {7, 8, 9}, {0, 67, 0});
}

TEST_P(Gradients, ReachOnlyTheLastValueAssignedToARepeatedIndex) {
  const auto assigned = [](const Tensor& values) {
    Tensor x = zeros({3});
    x.at(asarray({1, 1, 1, 0})) = values;
    return x;
  };
  expect_gradient(assigned, {6, 7, 8, 9}, {0, 0, 1, 1});
}

/// A sanitizer's stack frames are larger, and its steps slower.
const int kDepth = kSanitized ? 20'000 : 100'000;

Tensor plus_one_many_times(const Tensor& start) {
  Tensor x = start;
  for (int step = 0; step < kDepth; ++step) x += 1;
  return x;
}

TEST_P(Gradients, OfAVeryDeepGraphDoNotOverflowTheStack) {
  const auto differentiated = staged([](const Tensor& x) {
    const auto [value, gradient] = value_and_grad(plus_one_many_times)(x);
    return stack({value, gradient});
  });
  EXPECT_HOLDS(differentiated(zeros({})), {static_cast<double>(kDepth), 1});
}

TEST(DeepGraph, IsPushedForwardAndBatchedWithoutRecursion) {
  const auto slope = [](const Tensor& x) { return jvp(plus_one_many_times, x, x).second; };
  EXPECT_HOLDS(vmap(slope)(asarray<float>({1, 2})), {1, 2});
}

TEST_P(Gradients, PassALogsumexpOfImpossibleEventsWithoutANan) {
  const auto either = [](const Tensor& v) {
    return logaddexp(nn::logsumexp(full({2}, -kInf) + v), 3 * v);
  };
  const Tensor two = stored({2})(0);
  EXPECT_HOLDS(staged([&](const Tensor& v) { return grad(either)(v); })(two), {3});
  EXPECT_HOLDS(staged([&](const Tensor& v) { return jvp(either, v, 1.0).second; })(two), {3});
  EXPECT_HOLDS(staged([&](const Tensor& v) { return hessian(either)(v); })(two), {0});

  const auto nested = [](const Tensor& x) { return nn::logsumexp(nn::logsumexp(x, 1)); };
  EXPECT_HOLDS(staged([&](const Tensor& x) { return grad(nested)(reshape(x, {2, 2})); })(
                   stored({-kInf, -kInf, 0, 0})),
               {0, 0, 0.5, 0.5}, 1e-6);
}

}  // namespace
}  // namespace jiffy::test
