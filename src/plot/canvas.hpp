#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "jiffy/plot/text.hpp"
#include "plot/scene.hpp"

namespace jiffy::plot {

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
