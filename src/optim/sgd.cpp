#include "jiffy/optim/sgd.hpp"

#include "jiffy/ops/elementwise.hpp"
#include "optim/setting.hpp"
#include "optim/update.hpp"

namespace jiffy::optim {

void SGD::initialize(std::span<const Tensor> parameters, const SGDOptions& options) {
  rate = detail::finite_setting("SGD: the rate", options.rate);
  momentum = detail::fraction_setting("SGD: the momentum", options.momentum);
  weight_decay = detail::finite_setting("SGD: the weight decay", options.weight_decay);
  nesterov = options.nesterov;
  if (nesterov && detail::is_off(momentum)) {
    throw Error("SGD: Nesterov's method needs a momentum above 0; 0.9 is usual");
  }
  if (!detail::is_off(momentum)) velocities = detail::zero_moments(parameters);
}

std::vector<Tensor> SGD::stepped(std::span<const Tensor> parameters,
                                 std::span<const Tensor> gradients) {
  detail::check_rate("SGD", rate);
  const Number kept = detail::usable_setting("SGD: the momentum", momentum);
  const Number decay = detail::usable_setting("SGD: the weight decay", weight_decay);
  detail::check_like_parameters("SGD: the gradient", parameters, gradients);
  const bool has_momentum = !detail::is_off(kept);
  if (has_momentum) detail::check_like_parameters("SGD: the momentum", parameters, velocities);
  const auto rule = [&](std::size_t at, Tensor parameter, Tensor direction) {
    if (!detail::is_off(decay)) direction += decay * parameter;
    if (has_momentum) {
      const Tensor velocity = detail::accumulate(velocities[at], kept, direction);
      direction = nesterov ? direction + kept * velocity : velocity;
    }
    return parameter - astype(rate, parameter.dtype()) * direction;
  };
  return detail::updated(parameters, gradients, rule);
}

}  // namespace jiffy::optim
