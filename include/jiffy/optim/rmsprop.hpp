#pragma once

#include <span>
#include <vector>

#include "jiffy/optim/number.hpp"
#include "jiffy/optim/parameters.hpp"

namespace jiffy::optim {

struct RMSpropOptions {
  Number rate = 1e-2;
  /// The share of the moving averages that each step keeps.
  Number alpha = 0.99;
  Number epsilon = 1e-8;
  /// This times each parameter is added to its gradient.
  Number weight_decay = 0;
  Number momentum = 0;
  /// Divides by the gradient's deviation, rather than by its root mean square.
  bool centered = false;
};

/// RMSprop, in PyTorch's form: epsilon is added after the square root.
class RMSprop {
 public:
  template <class Model>
  explicit RMSprop(const Model& model, const RMSpropOptions& options = {}) {
    initialize(detail::trainable_leaves(model), options);
  }

  /// Takes one step on the model's trainable tensors.
  template <class Model>
  void update(Model& model, const Model& gradients) {
    detail::set_trainable_leaves(
        model, stepped(detail::trainable_leaves(model), detail::trainable_leaves(gradients)));
  }

  /// A tensor, so that assigning a new rate compiles nothing.
  Tensor rate;
  Number alpha = 0;
  Number epsilon = 0;
  Number weight_decay = 0;
  Number momentum = 0;
  bool centered = false;
  /// The moving averages of each trainable tensor's squared gradient and, if centred, its gradient.
  std::vector<Tensor> squares;
  std::vector<Tensor> means;
  /// Empty if the momentum began as a plain 0.
  std::vector<Tensor> velocities;
  JIFFY_FIELDS(rate, alpha, epsilon, weight_decay, momentum, centered, squares, means, velocities);

 private:
  void initialize(std::span<const Tensor> parameters, const RMSpropOptions& options);
  std::vector<Tensor> stepped(std::span<const Tensor> parameters,
                              std::span<const Tensor> gradients);
};

}  // namespace jiffy::optim
