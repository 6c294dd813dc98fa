#include "jiffy/optim/rmsprop.hpp"

#include "jiffy/ops/elementwise.hpp"
#include "optim/setting.hpp"
#include "optim/update.hpp"

namespace jiffy::optim {

void RMSprop::initialize(std::span<const Tensor> parameters, const RMSpropOptions& options) {
  rate = detail::finite_setting("RMSprop: the rate", options.rate);
  alpha = detail::fraction_setting("RMSprop: alpha", options.alpha);
  epsilon = detail::finite_setting("RMSprop: epsilon", options.epsilon);
  weight_decay = detail::finite_setting("RMSprop: the weight decay", options.weight_decay);
  momentum = detail::fraction_setting("RMSprop: the momentum", options.momentum);
  centered = options.centered;
  squares = detail::zero_moments(parameters);
  if (centered) means = squares;
  if (!detail::is_off(momentum)) velocities = squares;
}

std::vector<Tensor> RMSprop::stepped(std::span<const Tensor> parameters,
                                     std::span<const Tensor> gradients) {
  detail::check_rate("RMSprop", rate);
  const detail::MovingAverage average(detail::usable_setting("RMSprop: alpha", alpha));
  const Tensor least_spread = detail::usable_setting("RMSprop: epsilon", epsilon);
  const Number decay = detail::usable_setting("RMSprop: the weight decay", weight_decay);
  const Number kept = detail::usable_setting("RMSprop: the momentum", momentum);
  const bool has_momentum = !detail::is_off(kept);
  detail::check_like_parameters("RMSprop: the gradient", parameters, gradients);
  detail::check_like_parameters("RMSprop: the optimiser", parameters, squares);
  if (centered) detail::check_like_parameters("RMSprop: the mean", parameters, means);
  if (has_momentum) detail::check_like_parameters("RMSprop: the momentum", parameters, velocities);
  const auto rule = [&](std::size_t at, Tensor parameter, Tensor gradient) {
    if (!detail::is_off(decay)) gradient += decay * parameter;
    Tensor power = average(squares[at], square(gradient));
    if (centered) {
      // Rounding can take a steady gradient's variance below zero.
      power = relu(power - square(average(means[at], gradient)));
    }
    Tensor direction = gradient / (detail::root_of_moment(power) + least_spread);
    if (has_momentum) direction = detail::accumulate(velocities[at], kept, direction);
    return parameter - astype(rate, parameter.dtype()) * direction;
  };
  return detail::updated(parameters, gradients, rule);
}

}  // namespace jiffy::optim
