#pragma once

#include <cstdint>
#include <vector>

#include "jiffy/optim/number.hpp"

namespace jiffy::optim {

/// A learning rate for each step, counted from 0: `optimizer.rate = schedule(step)`. It keeps its
/// last rate for ever after. Its settings may be traced or differentiated.
class Schedule {
 public:
  /// A constant rate.
  explicit Schedule(const Number& rate);

  /// Throws if a setting is traced or differentiated.
  double operator()(std::int64_t step) const;
  /// For a step that is known only inside a compiled function. A scalar gives a plain number, and
  /// many steps give float64.
  Tensor operator()(const Tensor& step) const;

  /// Whether no setting is traced or differentiated, so that it can give a `double`.
  bool is_plain() const;

 private:
  /// A change of the rate, from step `start` until the next phase.
  struct Phase {
    Number start = 0;
    Number steps = 1;
    Number first = 0;
    Number last = 0;
    bool is_cosine = false;

    /// In `double`, or in `Tensor`.
    template <class T>
    T rate_at(const T& step) const;
  };

  Schedule(const char* name, const Number& first, const Number& last, const Count& steps,
           bool is_cosine);
  friend Schedule linear_schedule(const Number& first, const Number& last, const Count& steps);
  friend Schedule cosine_schedule(const Number& first, const Number& last, const Count& steps);
  friend Schedule warmup_schedule(const Count& steps, const Schedule& then);

  std::vector<Phase> phases_;
};

/// A straight line from `first`, which reaches `last` at step `steps`.
Schedule linear_schedule(const Number& first, const Number& last, const Count& steps);

/// Half a wave of a cosine from `first`, which reaches `last` at step `steps`.
Schedule cosine_schedule(const Number& first, const Number& last, const Count& steps);

/// A straight line from 0 to the first rate of `then`, which starts at step `steps`.
Schedule warmup_schedule(const Count& steps, const Schedule& then);

}  // namespace jiffy::optim
