#pragma once

#include <span>
#include <vector>

#include "jiffy/optim/parameters.hpp"

namespace jiffy::optim {

struct AdamOptions {
  double rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  /// This times each parameter is added to its gradient.
  double weight_decay = 0;
};

/// Adam (Kingma and Ba, 2015).
class Adam {
 public:
  template <class Model>
  explicit Adam(const Model& model, const AdamOptions& options = {}) {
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
  double beta1 = 0;
  double beta2 = 0;
  double epsilon = 0;
  double weight_decay = 0;
  /// How many steps have been taken.
  Tensor step;
  /// The moving averages of each trainable tensor's gradient, and of its square.
  std::vector<Tensor> means;
  std::vector<Tensor> squares;
  JIFFY_FIELDS(rate, beta1, beta2, epsilon, weight_decay, step, means, squares);

 private:
  void initialize(std::span<const Tensor> parameters, const AdamOptions& options);
  std::vector<Tensor> stepped(std::vector<Tensor> parameters, std::span<const Tensor> gradients);
};

}  // namespace jiffy::optim
