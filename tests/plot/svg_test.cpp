#include <gmock/gmock.h>

#include <cmath>
#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include "io/python.hpp"
#include "io/scratch.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/plot/figure.hpp"
#include "plot/svg_paths.hpp"

namespace jiffy::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::StartsWith;

constexpr plot::Box kHundredPixels{.right = 100, .bottom = 100};

TEST(Svg, AnyLabelIsTextToAnXmlParser) {
  const std::string hostile = "</text><a/>&\"]]>";
  std::vector<plot::Figure> figures(1);
  figures[0] = {.title = hostile,
                .x_label = "é\x01\xff\uffff",
                .y_label = std::string(100, '&'),
                .series = {{.y = asarray<double>({7}), .label = "<!--"}}};
  for (int byte = 0; byte < 256; ++byte) {
    figures.push_back({.title = {static_cast<char>(byte), '\x80', '\x80'}});
  }
  const Scratch scratch;
  scratch.write("a.svg", plot::to_svg(figures));
  EXPECT_EQ(run_python(scratch, R"py(
from xml.etree import ElementTree
root = ElementTree.parse("a.svg").getroot()
print(*sorted({element.tag.split("}")[1] for element in root.iter()}))
print(*(element.text[-17:] for element in root[1] if element.text))
)py"),
            "path rect svg text\n" + hostile + " <!-- 0 é??? 7 &&&&&&&&&&&&&&&&…\n");
}

TEST(Svg, FiguresFillRowsFromTheLeft) {
  const std::string svg = plot::to_svg(std::vector<plot::Figure>(3), {.width = 300, .height = 200});
  EXPECT_THAT(svg, HasSubstr(R"(viewBox="0 0 600 400")"));
  EXPECT_THAT(svg, HasSubstr(R"(<svg x="300" y="0")"));
  EXPECT_THAT(svg, HasSubstr(R"(<svg x="0" y="200")"));
  EXPECT_THAT(plot::to_svg(plot::Figure()), HasSubstr(R"(viewBox="0 0 560 400")"));
}

TEST(Svg, ALineRunsUpwardsAndBreaksAtAGap) {
  plot::Trace trace;
  trace.points = {{{0, 0}}, {{0.25, 1}}, std::nullopt, {{0.5, 0.5}}, {{1, 0.25}}};
  EXPECT_EQ(plot::line_path(trace, kHundredPixels), "M0.0 100.0L25.0 0.0M50.0 50.0L100.0 75.0");
}

TEST(Svg, ThinningKeepsEachColumnsEndsAndExtremes) {
  plot::Trace trace;
  for (const double y : {0.5, 0.6, 0.9, 0.4, 0.1, 0.3, 0.2}) {
    trace.points.emplace_back(plot::Position{.x = 0.105, .y = y});
  }
  EXPECT_EQ(plot::line_path(trace, kHundredPixels), "M10.5 50.0L10.5 10.0L10.5 90.0L10.5 80.0");
}

TEST(Svg, LongSeriesMakeSmallFiles) {
  std::vector<double> wave(200'000);
  for (std::size_t at = 0; at < wave.size(); ++at) wave[at] = std::sin(static_cast<double>(at));
  const Tensor values = asarray(wave);
  const plot::Figure figure{
      .series = {{.y = values}, {.x = values, .y = values, .style = plot::Style::points}}};
  EXPECT_LT(plot::to_svg(figure).size(), 50'000);
}

TEST(Svg, RegionsCoverTheCellsOfTheirClass) {
  const plot::ClassGrid grid{.x = {0, 0.5, 1}, .y = {0, 1}, .classes = {0, 0, 1, -1, 1, 1}};
  EXPECT_THAT(
      plot::region_paths(grid, kHundredPixels),
      ElementsAre(Pair(0, "M0.0 100.0H75.0V50.0H0.0z"), Pair(1,
                                                             "M75.0 100.0H100.0V50.0H75.0z"
                                                             "M25.0 50.0H100.0V0.0H25.0z")));
}

TEST(Svg, MisuseIsRefused) {
  const auto refusal = [](const std::string& start) {
    return ::testing::ThrowsMessage<Error>(StartsWith("to_svg: " + start));
  };
  EXPECT_THAT([] { plot::to_svg(plot::Figure(), {.width = 10}); }, refusal("the size"));
  EXPECT_THAT([] { plot::to_svg(plot::Figure(), {.columns = 0}); }, refusal("columns"));
  const Tensor infinite = asarray<double>({std::numeric_limits<double>::infinity()});
  const plot::Figure figure{.regions = plot::Regions{infinite, infinite, zeros({1, 1}, int8)}};
  EXPECT_THAT([&] { plot::to_svg(figure); }, refusal("the regions' x and y must be finite"));
}

}  // namespace
}  // namespace jiffy::test
