#include "jiffy/optim/rmsprop.hpp"

#include <cmath>

#include "jiffy/ops/elementwise.hpp"
#include "optim/update.hpp"

namespace jiffy::optim {

void RMSprop::initialize(std::span<const Tensor> parameters, const RMSpropOptions& options) {
  detail::check_setting("RMSprop: the rate", options.rate, HUGE_VAL);
  detail::check_setting("RMSprop: alpha", options.alpha, 1);
  detail::check_setting("RMSprop: epsilon", options.epsilon, HUGE_VAL);
  detail::check_setting("RMSprop: the weight decay", options.weight_decay, HUGE_VAL);
  detail::check_setting("RMSprop: the momentum", options.momentum, 1);
  rate = options.rate;
  alpha = options.alpha;
  epsilon = options.epsilon;
  weight_decay = options.weight_decay;
  momentum = options.momentum;
  centered = options.centered;
  squares = detail::zero_moments(parameters);
  if (centered) means = squares;
  if (momentum != 0) velocities = squares;
}

std::vector<Tensor> RMSprop::stepped(std::span<const Tensor> parameters,
                                     std::span<const Tensor> gradients) {
  detail::check_rate("RMSprop", rate);
  detail::check_like_parameters("RMSprop: the gradient", parameters, gradients);
  detail::check_like_parameters("RMSprop: the optimiser", parameters, squares);
  if (centered) detail::check_like_parameters("RMSprop: the mean", parameters, means);
  if (momentum != 0) detail::check_like_parameters("RMSprop: the momentum", parameters, velocities);
  const auto rule = [&](std::size_t at, Tensor parameter, Tensor gradient) {
    if (weight_decay != 0) gradient += weight_decay * parameter;
    Tensor power = detail::accumulate(squares[at], alpha, (1 - alpha) * square(gradient));
    if (centered) {
      // Rounding can take a steady gradient's variance below zero.
      power = relu(power - square(detail::accumulate(means[at], alpha, (1 - alpha) * gradient)));
    }
    Tensor direction = gradient / (detail::root_of_moment(power) + epsilon);
    if (momentum != 0) direction = detail::accumulate(velocities[at], momentum, direction);
    return parameter - astype(rate, parameter.dtype()) * direction;
  };
  return detail::updated(parameters, gradients, rule);
}

}  // namespace jiffy::optim
