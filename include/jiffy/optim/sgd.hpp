#pragma once

#include <span>
#include <vector>

#include "jiffy/optim/number.hpp"
#include "jiffy/optim/parameters.hpp"

namespace jiffy::optim {

struct SGDOptions {
  Number rate = 1e-3;
  Number momentum = 0;
  /// This times each parameter is added to its gradient.
  Number weight_decay = 0;
  /// Steps along the gradient plus the momentum times the new velocity.
  bool nesterov = false;
};

/// Stochastic gradient descent, with PyTorch's form of momentum.
class SGD {
 public:
  template <class Model>
  explicit SGD(const Model& model, const SGDOptions& options = {}) {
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
  Number momentum = 0;
  Number weight_decay = 0;
  bool nesterov = false;
  /// One for each trainable tensor. Empty if the momentum began as a plain 0.
  std::vector<Tensor> velocities;
  JIFFY_FIELDS(rate, momentum, weight_decay, nesterov, velocities);

 private:
  void initialize(std::span<const Tensor> parameters, const SGDOptions& options);
  std::vector<Tensor> stepped(std::span<const Tensor> parameters,
                              std::span<const Tensor> gradients);
};

}  // namespace jiffy::optim
