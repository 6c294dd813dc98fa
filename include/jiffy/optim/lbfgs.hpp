#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <type_traits>
#include <vector>

#include "jiffy/optim/number.hpp"
#include "jiffy/optim/parameters.hpp"

namespace jiffy::optim {

struct LBFGSOptions {
  /// The step that each line search tries first.
  Number rate = 1;
  /// The most iterations in one `update`.
  Count max_iterations = 20;
  /// An update stops once no element of the gradient is larger than this.
  Number tolerance_grad = 1e-7;
  /// Or once an iteration changes the loss, or every parameter, by no more than this.
  Number tolerance_change = 1e-9;
  /// How many past steps estimate the curvature. Each takes twice the parameters' memory.
  std::int64_t history_size = 100;
};

/// Limited-memory BFGS, with a line search for the strong Wolfe conditions (Nocedal and Wright,
/// algorithms 7.5, 3.5 and 3.6). It suits a smooth loss over the whole of the data.
class LBFGS {
 public:
  template <class Model>
  explicit LBFGS(const Model& model, const LBFGSOptions& options = {}) {
    initialize(detail::trainable_leaves(model), options);
  }

  /// Lowers the scalar `loss(model)` for some iterations, and returns its last value. They run as
  /// one compiled loop, so `loss` may neither read a value nor change what it captures. What it
  /// changes in the model, such as running statistics, changes once, at the last point.
  template <class Model, class Loss>
  Tensor update(Model& model, Loss loss) {
    // A model can often be called, so gradients would pass for a loss.
    static_assert(!std::is_same_v<Loss, Model>,
                  "LBFGS needs the loss itself, not gradients, so train::fit cannot use it; call "
                  "update(model, loss) in a loop of your own");
    std::vector<Tensor> parameters = detail::trainable_leaves(model);
    Tensor value = minimize(parameters, [&](std::span<const Tensor> values) -> Tensor {
      Model trial = model;
      detail::set_trainable_leaves(trial, values);
      return loss(trial);
    });
    detail::set_trainable_leaves(model, parameters);
    // Only the changes are kept, so for most losses this computes nothing.
    static_cast<void>(loss(model));
    return value;
  }

  /// A tensor, so that assigning a new rate compiles nothing.
  Tensor rate;
  Count max_iterations = 0;
  Number tolerance_grad = 0;
  Number tolerance_change = 0;
  /// Rings with a row for each past step: the change in all the parameters, the change in their
  /// gradient, and the dot product of the two.
  Tensor moves;
  Tensor gradient_changes;
  Tensor curvatures;
  /// How many rows have been written.
  Tensor count;
  JIFFY_FIELDS(rate, max_iterations, tolerance_grad, tolerance_change, moves, gradient_changes,
               curvatures, count);

 private:
  void initialize(std::span<const Tensor> parameters, const LBFGSOptions& options);
  Tensor minimize(std::vector<Tensor>& parameters,
                  const std::function<Tensor(std::span<const Tensor>)>& loss);
};

}  // namespace jiffy::optim
