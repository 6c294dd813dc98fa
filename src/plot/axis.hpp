#pragma once

#include <span>
#include <string>
#include <vector>

namespace jiffy::plot {

struct Tick {
  /// From 0 at the axis's low end to 1 at its high end.
  double position = 0;
  std::string label;
};

/// The scale along one side of a figure.
class Axis {
 public:
  /// Spans these values, which must be finite, and positive on a logarithmic axis.
  Axis(std::span<const double> values, bool logarithmic);

  /// From 0 at the low end to 1 at the high end.
  double position(double value) const;
  /// Round values, from low to high. There are at most about `most`.
  std::vector<Tick> ticks(int most) const;

 private:
  double scaled(double value) const;

  bool logarithmic_;
  double low_ = 1;
  double high_ = 1;
};

}  // namespace jiffy::plot
