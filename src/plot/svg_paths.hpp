#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "plot/scene.hpp"

// The `d` attributes of SVG paths. Detail too fine to see is left out, so that a file's size
// depends on its pixels and not on its data.

namespace jiffy::plot {

/// A rectangle of pixels, in which y grows downwards.
struct Box {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  /// The pixel of a position in a scene.
  Position place(Position position) const;
};

/// Within each column of pixels it keeps the first, last, highest and lowest point, so no spike is
/// lost.
std::string line_path(const Trace& trace, const Box& box);

/// One marker, whose shape goes by the pen's number.
std::string marker_path(Position pixel, Pen pen);

/// A marker for each point, except where another would nearly cover it.
std::string markers_path(const Trace& trace, const Box& box);

/// For each class that is not negative, the cells that it covers.
std::map<std::int64_t, std::string> region_paths(const ClassGrid& grid, const Box& box);

}  // namespace jiffy::plot
