#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "integrate/problem.hpp"

// What a method gives the loop in integrate.cpp.

namespace jiffy::integrate {

/// A step's size changes by no more than these factors.
inline constexpr double kLeastFactor = 0.2;
inline constexpr double kGreatestFactor = 10;

/// A time, the state then, and its slope.
struct Point {
  Tensor t;
  Tensor y;
  Tensor f;
  JIFFY_FIELDS(t, y, f);
};

/// The state and the slope at a step's end, and the method's values on the way, each like a state.
struct Step {
  Tensor y;
  Tensor f;
  Tensors stages;
  JIFFY_FIELDS(y, f, stages);
};

/// Counts, in int64.
struct Work {
  Tensor steps;
  Tensor slopes;
  Tensor jacobians;
  Tensor factorizations;
  JIFFY_FIELDS(steps, slopes, jacobians, factorizations);

  /// One with these counts. A bool counts as 0 or 1.
  static Work of(const Tensor& steps, const Tensor& slopes, const Tensor& jacobians = 0,
                 const Tensor& factorizations = 0);
};

struct Trial {
  Step step;
  Tensor is_accepted;
  Tensor is_finite;
  /// The next trial's size over this one's.
  Tensor factor;
  Work work;
  /// What the method keeps for the next trial.
  Tensors memory;
  JIFFY_FIELDS(step, is_accepted, is_finite, factor, work, memory);
};

/// The state over a step, as a polynomial in the fraction `s` of it that has passed:
/// `terms[0] + s (terms[1] + (1 - s) (terms[2] + s (terms[3] + ...)))`.
Tensor interpolate(std::span<const Tensor> terms, const Tensor& s);

/// The state as a function of time, over a step.
struct Interpolant {
  Tensor start;
  Tensor h;
  Tensors terms;
  JIFFY_FIELDS(start, h, terms);

  /// A step of size 0 gives its end.
  Tensor at(const Tensor& t) const;
};

/// The sum of the first few values times their weights, which leaves out the weights of 0.
Tensor weighted_sum(std::span<const double> weights, std::span<const Tensor> values);

/// `h` is a step's size, with the solve's direction for its sign. It may be 0.
class Stepper {
 public:
  struct Traits {
    /// The estimate of a step's error goes as one more power of its size than this.
    int error_order;
    std::size_t stages;
    /// How many terms an interpolant has, and how many more slopes they take.
    std::size_t terms;
    std::int64_t slopes_for_terms;
  };

  virtual ~Stepper() = default;

  virtual Traits traits() const = 0;
  virtual Tensors first_memory() const = 0;
  virtual Trial attempt(const Point& from, const Tensor& h, const Tensors& memory) const = 0;
  /// An accepted trial's step again, for derivatives to go through.
  virtual Step retake(const Point& from, const Tensor& h, const Tensors& stages) const = 0;
  /// Those of the step's interpolant. They need be right only if it `is_needed`.
  virtual Tensors terms(const Point& from, const Tensor& h, const Step& step,
                        const Tensor& is_needed) const = 0;
};

struct Tableau;
std::unique_ptr<Stepper> explicit_stepper(const Problem& problem, const Tableau& tableau);
std::unique_ptr<Stepper> radau_stepper(const Problem& problem);

}  // namespace jiffy::integrate
