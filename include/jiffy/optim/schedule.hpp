#pragma once

#include <cstdint>
#include <vector>

#include "jiffy/tensor/tensor.hpp"

namespace jiffy::optim {

/// A learning rate for each step, counted from 0: `optimizer.rate = schedule(step)`. It keeps its
/// last rate for ever after.
class Schedule {
 public:
  /// A constant rate.
  explicit Schedule(double rate);

  double operator()(std::int64_t step) const;
  /// For a step that is known only inside a compiled function. A scalar gives a plain number, and
  /// many steps give float64.
  Tensor operator()(const Tensor& step) const;

 private:
  /// A change of the rate, from step `start` until the next phase.
  struct Phase {
    double start = 0;
    double steps = 1;
    double first = 0;
    double last = 0;
    bool is_cosine = false;

    template <class Number>
    Number rate_at(const Number& step) const;
  };

  Schedule(const char* name, const Phase& phase);
  friend Schedule linear_schedule(double first, double last, std::int64_t steps);
  friend Schedule cosine_schedule(double first, double last, std::int64_t steps);
  friend Schedule warmup_schedule(std::int64_t steps, const Schedule& then);

  std::vector<Phase> phases_;
};

/// A straight line from `first`, which reaches `last` at step `steps`.
Schedule linear_schedule(double first, double last, std::int64_t steps);

/// Half a wave of a cosine from `first`, which reaches `last` at step `steps`.
Schedule cosine_schedule(double first, double last, std::int64_t steps);

/// A straight line from 0 to the first rate of `then`, which starts at step `steps`.
Schedule warmup_schedule(std::int64_t steps, const Schedule& then);

}  // namespace jiffy::optim
