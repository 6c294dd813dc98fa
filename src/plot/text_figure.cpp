#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jiffy/plot/figure.hpp"
#include "plot/axis.hpp"
#include "plot/canvas.hpp"
#include "plot/characters.hpp"
#include "plot/scene.hpp"

namespace jiffy::plot {
namespace {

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

void draw(Canvas& canvas, const Trace& trace) {
  std::optional<Position> previous;
  for (const std::optional<Position>& point : trace.points) {
    if (point && trace.pen.style == Style::points) {
      canvas.draw_marker(*point, trace.pen);
    } else if (point) {
      canvas.draw_line(previous.value_or(*point), *point, trace.pen);
    }
    previous = point;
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
  for (const Trace& trace : traces) {
    const std::string label = fitted(trace.label, options.width, options.unicode);
    if (label.empty()) continue;
    const std::string_view gap = line.empty() ? "" : "   ";
    room -= display_width(gap) + 2 + display_width(label);
    if (room < 0) break;
    line += fmt::format("{}{} {}", gap, canvas.sample(trace.pen), label);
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
  const Scene scene = read_scene("to_text", figure);

  const bool has_legend =
      !figure.y_label.empty() || std::ranges::any_of(figure.series, [](const Series& series) {
        return !series.label.empty();
      });
  const int rows = options.height - 2 - (figure.title.empty() ? 0 : 1) - (has_legend ? 1 : 0) -
                   (figure.x_label.empty() ? 0 : 1);
  const std::vector<Tick> y_ticks =
      scene.y_axis.ticks(std::max(rows * 2 / 5, std::min(rows * 2 / 3, 6)));
  int margin = 3;
  for (const Tick& tick : y_ticks) margin = std::max(margin, display_width(tick.label) + 2);
  const int columns = options.width - margin;

  Canvas canvas(columns, rows, options);
  for (const Trace& trace : scene.traces) draw(canvas, trace);

  std::string page;
  const auto add_centred = [&](const std::string& text) {
    if (text.empty()) return;
    const std::string shown = fitted(text, columns, options.unicode);
    add_line(page, std::string(margin + ((columns - display_width(shown)) / 2), ' ') + shown);
  };
  add_centred(figure.title);
  if (has_legend) add_line(page, legend(figure, scene.traces, canvas, options));
  add_rows(page, canvas, rows, margin, y_ticks, frame_glyphs(options));
  add_x_axis(page, canvas, columns, margin, scene.x_axis.ticks(columns / 7), frame_glyphs(options));
  add_centred(figure.x_label);
  return page;
}

}  // namespace jiffy::plot
