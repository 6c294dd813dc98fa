#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "jiffy/optim/number.hpp"

// What the optimisers share: their moments, their dtypes and their checks.

namespace jiffy::detail {

/// The parameter with a dtype of its own: a plain number becomes float32, as its moments are.
Tensor settled(const Tensor& parameter);

/// An optimiser sees a complex tensor as a stack of its two parts, as PyTorch's do. Any other
/// tensor is returned as it is.
Tensor as_reals(const Tensor& x);
/// The reverse, in the dtype of `like`.
Tensor from_reals(const Tensor& reals, const Tensor& like);

/// The real dtype in which a parameter's moments are kept. It is float32 for the half types, in
/// which a squared gradient or an epsilon would vanish.
DType moment_dtype(const Tensor& parameter);

/// Zeros for each parameter, in its `moment_dtype`.
std::vector<Tensor> zero_moments(std::span<const Tensor> parameters);

/// Sets a moment, which keeps its dtype, to `decay * moment + addition`. Returns that unrounded.
Tensor accumulate(Tensor& moment, const Tensor& decay, const Tensor& addition);

/// A moving average, with the shares of its old value and of a new one.
struct MovingAverage {
  explicit MovingAverage(const optim::Number& decay);

  /// Adds a value to a moment, as `accumulate` does.
  Tensor operator()(Tensor& moment, const Tensor& value) const;

  Tensor kept;
  Tensor added;
};

/// The root of a moment of squares. A derivative through the step stays finite where that is 0.
Tensor root_of_moment(const Tensor& moment);

/// The next value of the parameter at a position.
using UpdateRule = std::function<Tensor(std::size_t at, Tensor parameter, Tensor gradient)>;

/// Each parameter's next value, in its own dtype. The rule gets the parameter and its gradient in
/// the wider of their dtypes, and at least in float32.
std::vector<Tensor> updated(std::span<const Tensor> parameters, std::span<const Tensor> gradients,
                            const UpdateRule& rule);

/// Throws unless the lists agree in length and shapes. `what` names the second.
void check_like_parameters(const char* what, std::span<const Tensor> parameters,
                           std::span<const Tensor> others);

}  // namespace jiffy::detail
