#include "jiffy/optim/sgd.hpp"

#include <cmath>

#include "jiffy/ops/elementwise.hpp"
#include "optim/update.hpp"

namespace jiffy::optim {

void SGD::initialize(std::span<const Tensor> parameters, const SGDOptions& options) {
  detail::check_setting("SGD: the rate", options.rate, HUGE_VAL);
  detail::check_setting("SGD: the momentum", options.momentum, 1);
  detail::check_setting("SGD: the weight decay", options.weight_decay, HUGE_VAL);
  if (options.nesterov && options.momentum == 0) {
    throw Error("SGD: Nesterov's method needs a momentum above 0; 0.9 is usual");
  }
  rate = options.rate;
  momentum = options.momentum;
  weight_decay = options.weight_decay;
  nesterov = options.nesterov;
  if (momentum != 0) velocities = detail::zero_moments(parameters);
}

std::vector<Tensor> SGD::stepped(std::span<const Tensor> parameters,
                                 std::span<const Tensor> gradients) {
  detail::check_rate("SGD", rate);
  detail::check_like_parameters("SGD: the gradient", parameters, gradients);
  if (momentum != 0) detail::check_like_parameters("SGD: the momentum", parameters, velocities);
  const auto rule = [&](std::size_t at, Tensor parameter, Tensor direction) {
    if (weight_decay != 0) direction += weight_decay * parameter;
    if (momentum != 0) {
      const Tensor velocity = detail::accumulate(velocities[at], momentum, direction);
      direction = nesterov ? direction + momentum * velocity : velocity;
    }
    return parameter - astype(rate, parameter.dtype()) * direction;
  };
  return detail::updated(parameters, gradients, rule);
}

}  // namespace jiffy::optim
