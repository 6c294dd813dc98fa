#pragma once

#include <concepts>
#include <span>
#include <vector>

#include "jiffy/optim/number.hpp"
#include "jiffy/optim/parameters.hpp"

namespace jiffy::optim {

struct AdamOptions {
  Number rate = 1e-3;
  Number beta1 = 0.9;
  Number beta2 = 0.999;
  Number epsilon = 1e-8;
  /// This times each parameter is added to its gradient.
  Number weight_decay = 0;
  /// Instead, each step shrinks the parameters by the rate times the weight decay.
  bool decoupled_weight_decay = false;
};

/// Adam (Kingma and Ba, 2015).
class Adam {
 public:
  template <class Model>
    requires(!std::derived_from<Model, Adam>)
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
  Number beta1 = 0;
  Number beta2 = 0;
  Number epsilon = 0;
  Number weight_decay = 0;
  bool decoupled_weight_decay = false;
  /// How many steps have been taken.
  Tensor step;
  /// The moving averages of each trainable tensor's gradient, and of its square.
  std::vector<Tensor> means;
  std::vector<Tensor> squares;
  JIFFY_FIELDS(rate, beta1, beta2, epsilon, weight_decay, decoupled_weight_decay, step, means,
               squares);

 private:
  void initialize(std::span<const Tensor> parameters, const AdamOptions& options);
  std::vector<Tensor> stepped(std::span<const Tensor> parameters,
                              std::span<const Tensor> gradients);
};

struct AdamWOptions {
  Number rate = 1e-3;
  Number beta1 = 0.9;
  Number beta2 = 0.999;
  Number epsilon = 1e-8;
  /// Each step shrinks the parameters by the rate times this.
  Number weight_decay = 1e-2;
};

/// Adam with decoupled weight decay (Loshchilov and Hutter, 2019).
class AdamW : public Adam {
 public:
  template <class Model>
  explicit AdamW(const Model& model, const AdamWOptions& options = {})
      : Adam(model, {.rate = options.rate,
                     .beta1 = options.beta1,
                     .beta2 = options.beta2,
                     .epsilon = options.epsilon,
                     .weight_decay = options.weight_decay,
                     .decoupled_weight_decay = true}) {}
};

}  // namespace jiffy::optim
