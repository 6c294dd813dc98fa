#include "plot/canvas.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

namespace jiffy::plot {
namespace {

constexpr int kDotsAcross = 2;
constexpr int kDotsDown = 4;
/// Braille numbers its first six dots by column, and added the bottom two later.
constexpr std::array<std::array<std::uint8_t, kDotsAcross>, kDotsDown> kDotBits = {
    {{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}};

// Markers and ASCII lines differ in shape, so that they can be told apart without colour.
constexpr std::string_view kMarkers = "ox+vs^zc";
constexpr std::string_view kAsciiLines = "*#@%";
constexpr std::array kMarkerColors = {"36", "33", "35", "32", "31", "34"};
constexpr std::array kLineColors = {"1", "32", "35", "36", "33", "31"};

/// U+2800 plus the dots, in UTF-8.
std::string braille(std::uint8_t dots) {
  return {'\xE2', static_cast<char>(0xA0 | (dots >> 6)), static_cast<char>(0x80 | (dots & 0x3F))};
}

}  // namespace

Canvas::Canvas(int columns, int rows, const TextOptions& options)
    : columns_(columns), rows_(rows), options_(options), cells_(index(rows, 0)) {}

void Canvas::draw_marker(Position position, Pen pen) {
  cells_[index(row_of(position.y), column_of(position.x))] = {.dots = 0xFF, .pen = pen};
}

void Canvas::draw_line(Position from, Position to, Pen pen) {
  const int steps = std::max({std::abs(dot_column(to.x) - dot_column(from.x)),
                              std::abs(dot_row(to.y) - dot_row(from.y)), 1});
  for (int step = 0; step <= steps; ++step) {
    const double along = static_cast<double>(step) / steps;
    const int column = dot_column(std::lerp(from.x, to.x, along));
    const int row = dot_row(std::lerp(from.y, to.y, along));
    Cell& cell = cells_[index(row / kDotsDown, column / kDotsAcross)];
    if (cell.pen.style != Style::line) cell.dots = 0;
    cell.dots |= kDotBits[row % kDotsDown][column % kDotsAcross];
    cell.pen = pen;
  }
}

int Canvas::column_of(double x) const { return dot_column(x) / kDotsAcross; }
int Canvas::row_of(double y) const { return dot_row(y) / kDotsDown; }

std::string Canvas::row_text(int row) const {
  std::string text;
  for (int column = 0; column < columns_; ++column) text += glyph(cells_[index(row, column)]);
  return text;
}

std::string Canvas::sample(Pen pen) const {
  return glyph({.dots = kDotBits[1][0] | kDotBits[1][1], .pen = pen});
}

int Canvas::dot_column(double x) const {
  return static_cast<int>(std::lround(x * ((columns_ * kDotsAcross) - 1)));
}

int Canvas::dot_row(double y) const {
  return static_cast<int>(std::lround((1 - y) * ((rows_ * kDotsDown) - 1)));
}

std::size_t Canvas::index(int row, int column) const {
  return (static_cast<std::size_t>(row) * columns_) + column;
}

std::string Canvas::glyph(Cell cell) const {
  if (cell.dots == 0) return " ";
  const auto pick = [&](const auto& choices) { return choices[cell.pen.number % choices.size()]; };
  const bool is_line = cell.pen.style == Style::line;
  std::string text = is_line && options_.unicode
                         ? braille(cell.dots)
                         : std::string(1, pick(is_line ? kAsciiLines : kMarkers));
  if (!options_.color) return text;
  return std::string("\x1b[") + pick(is_line ? kLineColors : kMarkerColors) + "m" + text +
         "\x1b[0m";
}

}  // namespace jiffy::plot
