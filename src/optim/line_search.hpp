#pragma once

#include <functional>

#include "jiffy/tensor/tree.hpp"

namespace jiffy::optim {

/// A loss, as a float64 scalar, and its gradient, as one vector.
struct Evaluation {
  Tensor loss;
  Tensor gradient;
  JIFFY_FIELDS(loss, gradient);
};

struct LineSearch {
  /// The loss at a float64 distance along the direction.
  std::function<Evaluation(const Tensor& distance)> evaluate;
  /// The loss must fall along it.
  Tensor direction;
  Evaluation origin;
  Tensor first_distance;
  /// The search ends when no parameter could move by more than this.
  Tensor tolerance;
};

struct LineMinimum {
  Tensor distance;
  Evaluation evaluation;
};

/// A distance that meets the strong Wolfe conditions or, failing that, the best that was tried. It
/// is 0 if none lowered the loss enough. The search is one `while_loop`, and evaluates once a turn.
LineMinimum search_line(const LineSearch& search);

}  // namespace jiffy::optim
