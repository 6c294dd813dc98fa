#include "jiffy/plot/decision.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/reduction.hpp"

namespace jiffy::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;

TEST(DecisionBoundary, RunsHalfwayBetweenDifferentClasses) {
  const plot::Series line = plot::decision_boundary(asarray<int>({0, 2, 4}), asarray<int>({10, 20}),
                                                    asarray<int>({0, 0, 0, 0, 0, 1}, {2, 3}));
  EXPECT_THAT(line.x.to_vector<double>(), ElementsAre(3, 4, IsNan()));
  EXPECT_THAT(line.y.to_vector<double>(), ElementsAre(20, 15, IsNan()));
}

TEST(DecisionBoundary, ThreeClassesMeetInTheMiddleOfASquare) {
  const Tensor ends = asarray<int>({0, 2});
  const plot::Series line = plot::decision_boundary(ends, ends, asarray<int>({0, 1, 2, 2}, {2, 2}));
  EXPECT_THAT(line.x.to_vector<double>(), ElementsAre(1, 1, 0, IsNan(), 2, 1, IsNan()));
  EXPECT_THAT(line.y.to_vector<double>(), ElementsAre(0, 1, 1, IsNan(), 1, 1, IsNan()));
}

TEST(DecisionFigure, ACircleIsOneClosedStrokeWithinACellOfTheTruth) {
  std::vector<Shape> shapes;
  const auto inside = [&](const Tensor& points) {
    shapes.push_back(points.shape());
    return sum(square(points), 1) < 1;
  };
  const plot::Figure figure =
      plot::decision_figure(asarray<float>({-2, -3, 0, 0, 2, 3}, {3, 2}), asarray<float>({0, 1, 0}),
                            inside, {.class_names = {"out"}, .resolution = 101});
  EXPECT_THAT(shapes, Each(shapes.front()));
  ASSERT_EQ(figure.series.size(), 3);
  EXPECT_EQ(figure.series[0].label, "out");
  EXPECT_THAT(figure.series[0].y.to_vector<int>(), ElementsAre(-3, 3));
  EXPECT_EQ(figure.series[1].label, "1");
  EXPECT_EQ(figure.regions->classes(50, 50).item<int>(), 1);

  const std::vector<double> xs = figure.series[2].x.to_vector<double>();
  const std::vector<double> ys = figure.series[2].y.to_vector<double>();
  double length = 0;
  for (std::size_t at = 1; at + 1 < xs.size(); ++at) {
    EXPECT_NEAR(std::hypot(xs[at], ys[at]), 1, 6.48 / 100);
    length += std::hypot(xs[at] - xs[at - 1], ys[at] - ys[at - 1]);
  }
  // A staircase would measure 8, and one with its corners cut about 6.6.
  EXPECT_NEAR(length, 6.283, 0.15);
}

TEST(DecisionFigure, AnyPointsCanBeDrawn) {
  const double largest = std::numeric_limits<double>::max();
  const auto right = [](const Tensor& points) { return points(slice(), 0) > 0; };
  for (const std::vector<double>& values : std::vector<std::vector<double>>{
           {}, {1, 1}, {std::nan(""), 1}, {-largest, 1e300, largest, 1e300}}) {
    const std::size_t count = values.size() / 2;
    const plot::Figure figure = plot::decision_figure(
        asarray(values, {count, 2}), zeros({count}, int8), right, {.resolution = 4});
    EXPECT_THAT(plot::to_svg(figure), ::testing::Not(::testing::ContainsRegex("nan|inf")));
  }
}

TEST(DecisionFigure, MisuseIsRefused) {
  const auto expect_refused = [](const Tensor& points, const Tensor& classes,
                                 const std::string& cause) {
    const auto scores = [](const Tensor& grid) { return grid; };
    EXPECT_THAT([&] { plot::decision_figure(points, classes, scores); },
                ::testing::ThrowsMessage<Error>(HasSubstr(cause)));
  };
  expect_refused(zeros({1, 3}), zeros({1}), "not [1, 3] and [1]");
  expect_refused(zeros({1, 2}), full({1}, -1), "has class -1");
  expect_refused(zeros({1, 2}), zeros({1}), "take an argmax");
  EXPECT_THROW(plot::decision_boundary(arange(3), arange(2), zeros({3, 2}, int32)), Error);
  EXPECT_THROW(plot::decision_boundary(arange(3), arange(2), zeros({2, 3})), Error);
}

}  // namespace
}  // namespace jiffy::test
