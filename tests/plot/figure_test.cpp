#include "jiffy/plot/figure.hpp"

#include <gmock/gmock.h>

#include <limits>
#include <sstream>
#include <string>
#include <vector>

#include "jiffy/ops/creation.hpp"

namespace jiffy::test {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::Le;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::StartsWith;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr plot::TextOptions kSmallAscii{.width = 24, .height = 8, .unicode = false};

plot::Series series(const std::vector<double>& x, const std::vector<double>& y,
                    plot::Style style = plot::Style::line) {
  return {.x = asarray(x), .y = asarray(y), .style = style};
}

std::vector<std::string> lines_of(const plot::Figure& figure, const plot::TextOptions& options) {
  std::istringstream text(plot::to_text(figure, options));
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

TEST(Plot, TheAxesSpanTheDataAndCarryRoundLabels) {
  const plot::Figure figure{.series = {series({0, 2}, {0, 1}, plot::Style::points),
                                       series({0, 2}, {1, 0}, plot::Style::points)}};
  const std::vector<std::string> lines = lines_of(figure, kSmallAscii);
  ASSERT_THAT(lines, SizeIs(8));
  EXPECT_EQ(lines[0], "  1 +x                 o");
  EXPECT_EQ(lines[5], "  0 +o                 x");
  EXPECT_EQ(lines[6], "    ++--------+--------+");
  EXPECT_EQ(lines[7], "     0        1        2");
}

TEST(Plot, ALineAlongTheTopLightsTheTopBrailleDots) {
  const plot::Figure figure{.series = {series({0, 1, 1}, {1, 1, 0})}};
  EXPECT_THAT(lines_of(figure, {.width = 24, .height = 8})[0], StartsWith("  1 ┤⠉⠉⠉⠉"));
}

TEST(Plot, APointThatIsNotFiniteBreaksALine) {
  const plot::Figure figure{.series = {series({0, 1, 2}, {5, kNan, 5})}};
  EXPECT_THAT(plot::to_text(figure, kSmallAscii), HasSubstr("5 +*                   *\n"));
}

TEST(Plot, ALogarithmicAxisSpacesPowersOfTenEvenly) {
  const plot::Figure figure{.series = {series({0, 1, 2, 3}, {100, 10, 1, 0})}, .log_y = true};
  const std::vector<std::string> lines = lines_of(figure, {.height = 9, .unicode = false});
  EXPECT_THAT(lines[0], StartsWith("100 +*"));
  EXPECT_THAT(lines[3], StartsWith(" 10 +"));
  EXPECT_THAT(lines[6], StartsWith("  1 +"));
}

TEST(Plot, AShortLogarithmicAxisAlsoLabelsTwosAndFives) {
  const plot::Figure figure{.series = {series({1, 10}, {0, 1})}, .log_x = true};
  // Over 67 columns, log10(2) and log10(5) fall in the 20th and the 46th after the first.
  EXPECT_EQ(lines_of(figure, {}).back(),
            "     1                   2                         5                  10");
}

TEST(Plot, WithoutXThePointsCountFromZero) {
  const plot::Figure counted{.series = {{.y = asarray<double>({4, 9, 5})}}};
  EXPECT_EQ(plot::to_text(counted), plot::to_text({.series = {series({0, 1, 2}, {4, 9, 5})}}));
}

TEST(Plot, AnyDataAndLabelsFitTheSize) {
  const double largest = std::numeric_limits<double>::max();
  const std::vector<std::vector<double>> cases = {{},
                                                  {3},
                                                  {kNan},
                                                  {-largest, largest},
                                                  {0, 5e-324},
                                                  {1, 1 + 1e-15},
                                                  {-1.2345678e-200, -1.2345679e-200}};
  const std::string long_text(100, 'w');
  for (const std::vector<double>& values : cases) {
    for (const bool logarithmic : {false, true}) {
      const plot::Figure figure{.title = long_text,
                                .x_label = long_text,
                                .y_label = long_text,
                                .series = {series(values, values)},
                                .log_x = logarithmic,
                                .log_y = logarithmic};
      const std::vector<std::string> lines = lines_of(figure, kSmallAscii);
      EXPECT_THAT(lines, SizeIs(8));
      EXPECT_THAT(lines, Each(SizeIs(Le(24))));
      const std::string svg = plot::to_svg(figure, {.width = 240, .height = 200});
      EXPECT_THAT(svg, Not(::testing::ContainsRegex("nan|inf")));
    }
  }
}

TEST(Plot, LabelsCannotSendCommandsToTheTerminal) {
  plot::Figure figure{.series = {series({0}, {0}, plot::Style::points)}};
  figure.series[0].label = "café\x1b[2J";
  EXPECT_THAT(plot::to_text(figure, kSmallAscii), StartsWith("o caf??[2J\n"));
  EXPECT_THAT(plot::to_text(figure), StartsWith("o café?[2J\n"));
}

TEST(Plot, ColourIsOnlyOnRequest) {
  const plot::Figure figure{.series = {series({0, 1}, {0, 1})}};
  EXPECT_THAT(plot::to_text(figure), Not(HasSubstr("\x1b")));
  EXPECT_THAT(plot::to_text(figure, {.color = true}), HasSubstr("\x1b[0m"));
}

TEST(Plot, MisuseIsRefused) {
  EXPECT_THROW(plot::to_text({.series = {series({0, 1}, {0})}}), Error);
  EXPECT_THROW(plot::to_text(plot::Figure(), {.width = 3}), Error);
  EXPECT_THROW(plot::to_text({.series = {plot::Series()}}), Error);
}

TEST(TimestampAxis, KeepsItsRangeAndLabelsEachTickTruly) {
  const auto text_of = [](double first, double last) {
    return plot::to_text({.series = {{.y = asarray<double>({first, last})}}});
  };
  EXPECT_THAT(text_of(1.7e12, 1.7e12 + 1000), HasSubstr("1.7000000004e+12 "));
  EXPECT_THAT(text_of(1.7e9, 1.7e9 + 2), HasSubstr("1700000001.5 "));
}

}  // namespace
}  // namespace jiffy::test
