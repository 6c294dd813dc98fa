#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jiffy/plot/figure.hpp"
#include "plot/axis.hpp"
#include "plot/canvas.hpp"
#include "plot/characters.hpp"

namespace jiffy::plot {
namespace {

struct Point {
  double x;
  double y;
};

/// A series, read from its tensors. It has nothing where a point cannot be drawn.
struct Trace {
  std::vector<std::optional<Point>> points;
  Pen pen;
};

struct FrameGlyphs {
  const char* side;
  const char* side_tick;
  const char* corner;
  const char* bottom;
  const char* bottom_tick;
};

FrameGlyphs frame_glyphs(const TextOptions& options) {
  if (!options.unicode) {
    return {.side = "|", .side_tick = "+", .corner = "+", .bottom = "-", .bottom_tick = "+"};
  }
  return {.side = "│", .side_tick = "┤", .corner = "└", .bottom = "─", .bottom_tick = "┬"};
}

std::vector<Trace> read_traces(const Figure& figure) {
  std::vector<Trace> traces;
  std::size_t lines = 0;
  std::size_t markers = 0;
  for (const Series& series : figure.series) {
    if (series.x.ndim() != 1 || series.x.shape() != series.y.shape()) {
      throw Error(fmt::format("to_text: series {} needs x and y of one shape [n], not {} and {}",
                              traces.size(), to_string(series.x.shape()),
                              to_string(series.y.shape())));
    }
    const std::vector<double> xs = series.x.to_vector<double>();
    const std::vector<double> ys = series.y.to_vector<double>();
    Trace& trace = traces.emplace_back();
    trace.pen = {.style = series.style,
                 .number = series.style == Style::line ? lines++ : markers++};
    trace.points.resize(xs.size());
    for (std::size_t at = 0; at < xs.size(); ++at) {
      if (std::isfinite(xs[at]) && std::isfinite(ys[at]) && (!figure.log_y || ys[at] > 0)) {
        trace.points[at] = Point{.x = xs[at], .y = ys[at]};
      }
    }
  }
  return traces;
}

Axis fit_axis(const std::vector<Trace>& traces, double Point::* coordinate, bool logarithmic) {
  std::vector<double> values;
  for (const Trace& trace : traces) {
    for (const std::optional<Point>& point : trace.points) {
      if (point) values.push_back((*point).*coordinate);
    }
  }
  return {values, logarithmic};
}

void draw(Canvas& canvas, const Trace& trace, const Axis& x_axis, const Axis& y_axis) {
  bool joined = false;
  Position previous;
  for (const std::optional<Point>& point : trace.points) {
    if (point) {
      const Position here{.x = x_axis.position(point->x), .y = y_axis.position(point->y)};
      if (trace.pen.style == Style::points) {
        canvas.draw_marker(here, trace.pen);
      } else {
        canvas.draw_line(joined ? previous : here, here, trace.pen);
      }
      previous = here;
    }
    joined = point.has_value();
  }
}

void add_line(std::string& page, std::string_view line) {
  page += line.substr(0, line.find_last_not_of(' ') + 1);
  page += '\n';
}

/// The y axis's label, then as many of the series' as fit.
std::string legend(const Figure& figure, const std::vector<Trace>& traces, const Canvas& canvas,
                   const TextOptions& options) {
  std::string line = fitted(figure.y_label, options.width, options.unicode);
  int room = options.width - display_width(line);
  for (std::size_t at = 0; at < traces.size(); ++at) {
    const std::string label = fitted(figure.series[at].label, options.width, options.unicode);
    if (label.empty()) continue;
    const std::string_view gap = line.empty() ? "" : "   ";
    room -= display_width(gap) + 2 + display_width(label);
    if (room < 0) break;
    line += fmt::format("{}{} {}", gap, canvas.sample(traces[at].pen), label);
  }
  return line;
}

void add_rows(std::string& page, const Canvas& canvas, int rows, int margin,
              const std::vector<Tick>& ticks, const FrameGlyphs& frame) {
  for (int row = 0; row < rows; ++row) {
    const auto tick = std::ranges::find(
        ticks, row, [&](const Tick& candidate) { return canvas.row_of(candidate.position); });
    const bool ticked = tick != ticks.end();
    add_line(page, fmt::format("{:>{}} {}{}", ticked ? tick->label : "", margin - 2,
                               ticked ? frame.side_tick : frame.side, canvas.row_text(row)));
  }
}

void add_x_axis(std::string& page, const Canvas& canvas, int columns, int margin,
                const std::vector<Tick>& ticks, const FrameGlyphs& frame) {
  std::vector<const char*> rule(columns, frame.bottom);
  std::string labels;
  for (const Tick& tick : ticks) {
    const int column = canvas.column_of(tick.position);
    const int length = display_width(tick.label);
    const int start = std::min(margin + column - (length / 2), margin + columns - length);
    if (start <= display_width(labels)) continue;
    labels.resize(start, ' ');
    labels += tick.label;
    rule[column] = frame.bottom_tick;
  }
  add_line(page, fmt::format("{:{}}{}{}", "", margin - 1, frame.corner, fmt::join(rule, "")));
  add_line(page, labels);
}

}  // namespace

std::string to_text(const Figure& figure, const TextOptions& options) {
  if (options.width < 24 || options.height < 8 || std::max(options.width, options.height) > 1000) {
    throw Error(fmt::format("to_text: the size must be from 24 by 8 to 1000 by 1000, not {} by {}",
                            options.width, options.height));
  }
  const std::vector<Trace> traces = read_traces(figure);
  const Axis x_axis = fit_axis(traces, &Point::x, false);
  const Axis y_axis = fit_axis(traces, &Point::y, figure.log_y);

  const bool has_legend =
      !figure.y_label.empty() || std::ranges::any_of(figure.series, [](const Series& series) {
        return !series.label.empty();
      });
  const int rows = options.height - 2 - (figure.title.empty() ? 0 : 1) - (has_legend ? 1 : 0) -
                   (figure.x_label.empty() ? 0 : 1);
  const std::vector<Tick> y_ticks = y_axis.ticks(rows * 2 / 3);
  int margin = 3;
  for (const Tick& tick : y_ticks) margin = std::max(margin, display_width(tick.label) + 2);
  const int columns = options.width - margin;

  Canvas canvas(columns, rows, options);
  for (const Trace& trace : traces) draw(canvas, trace, x_axis, y_axis);

  std::string page;
  const auto add_centred = [&](const std::string& text) {
    if (text.empty()) return;
    add_line(page, fmt::format("{:{}}{:^{}}", "", margin, fitted(text, columns, options.unicode),
                               columns));
  };
  add_centred(figure.title);
  if (has_legend) add_line(page, legend(figure, traces, canvas, options));
  add_rows(page, canvas, rows, margin, y_ticks, frame_glyphs(options));
  add_x_axis(page, canvas, columns, margin, x_axis.ticks(columns / 7), frame_glyphs(options));
  add_centred(figure.x_label);
  return page;
}

}  // namespace jiffy::plot
