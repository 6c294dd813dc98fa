#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "jiffy/plot/figure.hpp"
#include "plot/characters.hpp"
#include "plot/scene.hpp"
#include "plot/svg_paths.hpp"

namespace jiffy::plot {
namespace {

/// Okabe and Ito's colours, which most colour-blind readers can tell apart, and a grey.
constexpr std::array kPalette = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                 "#56b4e9", "#d55e00", "#777777", "#f0e442"};
constexpr const char* kInk = "#222222";

// In pixels. The viewer chooses the font, so a letter's width is a generous guess.
constexpr double kLetterWidth = 7.5;
constexpr double kTitleLetterWidth = 9.5;
constexpr double kLineHeight = 18;
constexpr double kPadding = 12;
constexpr double kTickLength = 4;
constexpr double kSampleWidth = 20;

double text_width(std::string_view text) { return display_width(text) * kLetterWidth; }

std::string shortened(std::string_view text, double letters) {
  const auto room = static_cast<int>(letters);
  return display_width(text) <= room ? printable(text) : fitted(text, room - 1, true) + "…";
}

/// `text` must be printable.
std::string text_element(Position pixel, std::string_view attributes, std::string_view text) {
  std::string element =
      fmt::format(R"(<text x="{:.1f}" y="{:.1f}" {}>)", pixel.x, pixel.y, attributes);
  for (const char letter : text) {
    switch (letter) {
      case '&': element += "&amp;"; break;
      case '<': element += "&lt;"; break;
      case '>': element += "&gt;"; break;
      default: element += letter;
    }
  }
  return element + "</text>\n";
}

std::string path_element(std::string_view path, std::string_view attributes) {
  return path.empty() ? "" : fmt::format("<path {} d=\"{}\"/>\n", attributes, path);
}

/// One figure. Its headings take their room from the top, and the plot gets what is left.
class Panel {
 public:
  Panel(const Figure& figure, const SvgOptions& options)
      : figure_(figure),
        scene_(read_scene("to_svg", figure)),
        frame_{.left = kPadding,
               .top = kPadding,
               .right = options.width - (2 * kPadding),
               .bottom = options.height - kPadding - kLineHeight} {
    if (!figure.x_label.empty()) frame_.bottom -= kLineHeight;
    if (!figure.y_label.empty()) frame_.left += kLineHeight;
    y_ticks_ = scene_.y_axis.ticks(options.height / 50);
    frame_.left += widest(y_ticks_) + (2 * kTickLength);
    // Long numbers are cut off rather than leave no room for the plot.
    frame_.left = std::min(frame_.left, options.width / 2.0);
    add_title();
    add_legend();
    // Regions fill the frame. Otherwise the outermost markers are kept off it.
    const double inset = scene_.grid.classes.empty() ? 8 : 0;
    data_ = {.left = frame_.left + inset,
             .top = frame_.top + inset,
             .right = frame_.right - inset,
             .bottom = frame_.bottom - inset};
    add_regions();
    add_x_axis();
    add_y_axis();
    add_traces();
  }

  const std::string& svg() const { return svg_; }

 private:
  static double widest(const std::vector<Tick>& ticks) {
    double width = 0;
    for (const Tick& tick : ticks) width = std::max(width, text_width(tick.label));
    return width;
  }

  double width() const { return frame_.right - frame_.left; }
  double middle() const { return frame_.left + (width() / 2); }

  /// Lines take the colours that points have left. Among points, the first is in ink.
  std::string paint(Pen pen) const {
    if (pen.style == Style::points) {
      return fmt::format(R"(fill="{}" fill-opacity="0.85")",
                         kPalette[pen.number % kPalette.size()]);
    }
    const auto markers =
        static_cast<std::size_t>(std::ranges::count(figure_.series, Style::points, &Series::style));
    const std::size_t turn = markers + pen.number;
    return fmt::format(R"(fill="none" stroke="{}" stroke-width="1.6"{})",
                       markers > 0 && pen.number == 0 ? kInk : kPalette[turn % kPalette.size()],
                       pen.number >= kPalette.size() ? R"( stroke-dasharray="5 4")" : "");
  }

  void add_title() {
    if (figure_.title.empty()) return;
    svg_ += text_element({.x = middle(), .y = frame_.top + 12},
                         R"(text-anchor="middle" font-size="14" font-weight="bold")",
                         shortened(figure_.title, width() / kTitleLetterWidth));
    frame_.top += kLineHeight + 4;
  }

  /// Above the plot, where it covers no data.
  void add_legend() {
    const double last_row = frame_.top + ((frame_.bottom - frame_.top) / 5);
    double x = frame_.left;
    for (const Trace& trace : scene_.traces) {
      if (trace.label.empty()) continue;
      const std::string label = shortened(trace.label, (width() - kSampleWidth) / kLetterWidth);
      if (x > frame_.left && x + kSampleWidth + text_width(label) > frame_.right) {
        if (frame_.top + kLineHeight > last_row) {
          svg_ += text_element({.x = x, .y = frame_.top + 11}, R"(text-anchor="start")", "…");
          break;
        }
        x = frame_.left;
        frame_.top += kLineHeight;
      }
      const Position centre{.x = x + 8, .y = frame_.top + 7};
      svg_ += path_element(trace.pen.style == Style::points
                               ? marker_path(centre, trace.pen)
                               : fmt::format("M{:.1f} {:.1f}m-7 0h14", centre.x, centre.y),
                           paint(trace.pen));
      svg_ += text_element({.x = x + kSampleWidth, .y = frame_.top + 11}, R"(text-anchor="start")",
                           label);
      x += kSampleWidth + text_width(label) + 8;
    }
    if (x > frame_.left) frame_.top += kLineHeight + 2;
  }

  void add_regions() {
    for (const auto& [number, path] : region_paths(scene_.grid, data_)) {
      const char* colour = kPalette[static_cast<std::size_t>(number) % kPalette.size()];
      svg_ += path_element(
          path,
          fmt::format(R"(fill="{}" fill-opacity="0.16" shape-rendering="crispEdges")", colour));
    }
  }

  void add_rules(std::string_view grid, std::string_view ticks) {
    svg_ += path_element(grid, R"(stroke="black" stroke-opacity="0.08")");
    svg_ += path_element(ticks, R"(fill="none" stroke="#555555")");
  }

  void add_x_axis() {
    std::string grid;
    std::string marks =
        fmt::format("M{:.1f} {:.1f}H{:.1f}", frame_.left, frame_.bottom, frame_.right);
    double free_from = 0;
    for (const Tick& tick : scene_.x_axis.ticks(static_cast<int>(width() / 55))) {
      const double x = data_.place({.x = tick.position}).x;
      grid += fmt::format("M{:.1f} {:.1f}V{:.1f}", x, frame_.top, frame_.bottom);
      marks += fmt::format("M{:.1f} {:.1f}v{}", x, frame_.bottom, kTickLength);
      const double half = text_width(tick.label) / 2;
      const double centre = std::min(x, frame_.right + (2 * kPadding) - half);
      if (centre - half < free_from) continue;
      free_from = centre + half + kLetterWidth;
      svg_ += text_element({.x = centre, .y = frame_.bottom + kLineHeight},
                           R"(text-anchor="middle")", tick.label);
    }
    add_rules(grid, marks);
    if (figure_.x_label.empty()) return;
    svg_ +=
        text_element({.x = middle(), .y = frame_.bottom + (2 * kLineHeight)},
                     R"(text-anchor="middle")", shortened(figure_.x_label, width() / kLetterWidth));
  }

  void add_y_axis() {
    std::string grid;
    std::string marks =
        fmt::format("M{:.1f} {:.1f}V{:.1f}", frame_.left, frame_.top, frame_.bottom);
    double free_to = frame_.bottom + kLineHeight;
    for (const Tick& tick : y_ticks_) {
      const double y = data_.place({.y = tick.position}).y;
      grid += fmt::format("M{:.1f} {:.1f}H{:.1f}", frame_.left, y, frame_.right);
      marks += fmt::format("M{:.1f} {:.1f}h-{}", frame_.left, y, kTickLength);
      if (y > free_to) continue;
      free_to = y - 14;
      svg_ += text_element({.x = frame_.left - (2 * kTickLength), .y = y + 4},
                           R"(text-anchor="end")", tick.label);
    }
    add_rules(grid, marks);
    if (figure_.y_label.empty()) return;
    const double height = frame_.bottom - frame_.top;
    // The quarter turn takes (x, y) to (y, -x).
    svg_ += text_element({.x = -(frame_.top + (height / 2)), .y = kPadding + 10},
                         R"svg(text-anchor="middle" transform="rotate(-90)")svg",
                         shortened(figure_.y_label, height / kLetterWidth));
  }

  void add_traces() {
    for (const Trace& trace : scene_.traces) {
      svg_ += path_element(
          trace.pen.style == Style::points ? markers_path(trace, data_) : line_path(trace, data_),
          paint(trace.pen));
    }
  }

  const Figure& figure_;
  Scene scene_;
  /// Within the axes.
  Box frame_;
  /// What the data spans.
  Box data_;
  std::vector<Tick> y_ticks_;
  std::string svg_;
};

std::string svg_document(std::span<const Figure> figures, const SvgOptions& options) {
  if (options.width < 240 || options.height < 200 ||
      std::max(options.width, options.height) > 10'000) {
    throw Error(
        fmt::format("to_svg: the size must be from 240 by 200 to 10000 by 10000, not {} by {}",
                    options.width, options.height));
  }
  if (options.columns < 1) {
    throw Error(fmt::format("to_svg: columns must be at least 1, not {}", options.columns));
  }
  const std::size_t count = std::max<std::size_t>(figures.size(), 1);
  const std::size_t columns = std::min<std::size_t>(count, options.columns);
  const std::size_t rows = (count + columns - 1) / columns;
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(font-family="sans-serif" font-size="12" fill="{2}" stroke-linecap="round" )"
      R"(stroke-linejoin="round">)"
      "\n"
      R"(<rect width="{0}" height="{1}" fill="white"/>)"
      "\n",
      columns * options.width, rows * options.height, kInk);
  for (std::size_t at = 0; at < figures.size(); ++at) {
    // A nested document clips, so one figure's labels cannot run into another.
    svg += fmt::format("<svg x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\">\n{}</svg>\n",
                       at % columns * options.width, at / columns * options.height, options.width,
                       options.height, Panel(figures[at], options).svg());
  }
  return svg + "</svg>\n";
}

}  // namespace

std::string to_svg(const Figure& figure, const SvgOptions& options) {
  return svg_document({&figure, 1}, options);
}

std::string to_svg(const std::vector<Figure>& figures, const SvgOptions& options) {
  return svg_document(figures, options);
}

}  // namespace jiffy::plot
