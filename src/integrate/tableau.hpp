#pragma once

#include <cstddef>
#include <vector>

namespace jiffy::integrate {

/// An explicit Runge-Kutta method. Stage 0 is the slope at a step's start. Stage `last` is that at
/// its end, so its weights are the step's own. Any later ones serve only the interpolant.
struct Tableau {
  using Weights = std::vector<double>;

  struct Stage {
    /// Its time, as a fraction of the step.
    double node;
    /// Of the stages before it, in its state.
    Weights weights;
  };

  /// From stage 1.
  std::vector<Stage> stages;
  std::size_t last;
  int error_order;
  Weights error;
  /// An estimate of lower order, if there is one, which scales the other down where that is far
  /// smaller.
  Weights coarse_error;
  /// The interpolant's terms after the four of the cubic through both ends and their slopes.
  std::vector<Weights> interpolant;
};

const Tableau& rk45_tableau();
const Tableau& dop853_tableau();

}  // namespace jiffy::integrate
