#include "jiffy/optim/sgd.hpp"

#include <cmath>

#include "jiffy/ops/elementwise.hpp"

namespace jiffy::optim {

void SGD::initialize(std::span<const Tensor> parameters, const SGDOptions& options) {
  detail::check_setting("SGD: the rate", options.rate, HUGE_VAL);
  detail::check_setting("SGD: the momentum", options.momentum, 1);
  detail::check_setting("SGD: the weight decay", options.weight_decay, HUGE_VAL);
  rate = options.rate;
  momentum = options.momentum;
  weight_decay = options.weight_decay;
  if (momentum != 0) velocities = detail::zero_moments(parameters);
}

std::vector<Tensor> SGD::stepped(std::vector<Tensor> parameters,
                                 std::span<const Tensor> gradients) {
  detail::check_rate("SGD", rate);
  detail::check_like_parameters("SGD: the gradient", parameters, gradients);
  if (momentum != 0) detail::check_like_parameters("SGD: the momentum", parameters, velocities);
  for (std::size_t at = 0; at < parameters.size(); ++at) {
    const Tensor stored = detail::settled(parameters[at]);
    const DType dtype = detail::update_dtype(stored);
    const Tensor parameter = astype(stored, dtype);
    Tensor direction = astype(gradients[at], dtype);
    if (weight_decay != 0) direction += weight_decay * parameter;
    if (momentum != 0) direction = velocities[at] = momentum * velocities[at] + direction;
    parameters[at] = astype(parameter - astype(rate, dtype) * direction, stored.dtype());
  }
  return parameters;
}

}  // namespace jiffy::optim
