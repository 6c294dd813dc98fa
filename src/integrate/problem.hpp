#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "jiffy/integrate/integrate.hpp"
#include "jiffy/transform/grad.hpp"

namespace jiffy::integrate {

using Tensors = std::vector<Tensor>;

/// A copy of a tree, which no derivative goes through.
template <class Tree>
Tree held_fixed(const Tree& source) {
  return tree::map([](const Tensor& x) { return stop_gradient(x); }, source);
}

/// Zero, with the derivatives of `x`.
Tensor variation_of(const Tensor& x);

/// The arguments of `solve_ivp`, checked, and in the dtypes of the solve.
class Problem {
 public:
  Problem(const Function& fun, const std::pair<Tensor, Tensor>& t_span, const Tensor& initial,
          const SolveOptions& given);

  Tensor slope(const Tensor& t, const Tensor& y) const;
  /// The slope's derivative in the state, as a matrix, with 0 where it is not finite. Unless it
  /// must be `exact`, it is the user's own.
  Tensor jacobian(const Tensor& t, const Tensor& y, bool exact) const;
  Tensor event(std::size_t at, const Tensor& t, const Tensor& y) const;

  /// The error that is allowed in a state of this size.
  Tensor tolerance(const Tensor& size) const;
  /// The mean square of `x`, in units of a tolerance.
  Tensor squared_norm(const Tensor& x, const Tensor& unit) const;
  /// A shorter step is lost in the rounding of the time.
  Tensor least_step(const Tensor& t) const;

  const SolveOptions& options;
  Tensor y0;
  /// That of the times.
  DType dtype;
  Tensor t0;
  Tensor t1;
  std::optional<Tensor> t_eval;

  // No derivative reaches these.

  /// 1 or -1; or NaN if an end is. A time's *key* is that times it, and so grows as the solve goes
  /// on.
  Tensor direction;
  /// Those of `t_eval`.
  Tensor keys;
  Tensor rtol;
  Tensor atol;
  Tensor max_step;
  std::optional<Tensor> first_step;

 private:
  Tensor scalar(const char* name, const Tensor& x) const;
  Tensor tolerance_option(const char* name, const Tensor& x, double least);
  void take_output_times(const Tensor& times);
  /// Makes the solve fail with this message unless the condition holds.
  void require(const Tensor& condition, const std::string& message);

  const Function& fun_;
};

}  // namespace jiffy::integrate
