#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "jiffy/plot/figure.hpp"

namespace jiffy::plot {

/// From (0, 0) at the bottom left to (1, 1) at the top right.
struct Position {
  double x = 0;
  double y = 0;
};

/// How a series looks: its style, and how many series of that style came before it.
struct Pen {
  Style style = Style::line;
  std::size_t number = 0;
};

/// A rectangle of characters to draw on. Each holds a marker, or 2 by 4 dots of a line.
class Canvas {
 public:
  Canvas(int columns, int rows, const TextOptions& options);

  void draw_marker(Position position, Pen pen);
  void draw_line(Position from, Position to, Pen pen);

  int column_of(double x) const;
  /// Counted from the top.
  int row_of(double y) const;
  std::string row_text(int row) const;
  /// One character that stands for a pen in a legend.
  std::string sample(Pen pen) const;

 private:
  struct Cell {
    /// The bits of a Braille character. A marker sets them all.
    std::uint8_t dots = 0;
    Pen pen;
  };

  int dot_column(double x) const;
  int dot_row(double y) const;
  std::size_t index(int row, int column) const;
  std::string glyph(Cell cell) const;

  int columns_;
  int rows_;
  TextOptions options_;
  std::vector<Cell> cells_;
};

}  // namespace jiffy::plot
