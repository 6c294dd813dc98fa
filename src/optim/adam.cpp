#include "jiffy/optim/adam.hpp"

#include <cmath>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "optim/update.hpp"

namespace jiffy::optim {

void Adam::initialize(std::span<const Tensor> parameters, const AdamOptions& options) {
  detail::check_setting("Adam: the rate", options.rate, HUGE_VAL);
  detail::check_setting("Adam: beta1", options.beta1, 1);
  detail::check_setting("Adam: beta2", options.beta2, 1);
  detail::check_setting("Adam: epsilon", options.epsilon, HUGE_VAL);
  detail::check_setting("Adam: the weight decay", options.weight_decay, HUGE_VAL);
  rate = options.rate;
  beta1 = options.beta1;
  beta2 = options.beta2;
  epsilon = options.epsilon;
  weight_decay = options.weight_decay;
  decoupled_weight_decay = options.decoupled_weight_decay;
  step = zeros({}, int64);
  means = detail::zero_moments(parameters);
  squares = means;
}

std::vector<Tensor> Adam::stepped(std::span<const Tensor> parameters,
                                  std::span<const Tensor> gradients) {
  detail::check_rate("Adam", rate);
  detail::check_like_parameters("Adam: the gradient", parameters, gradients);
  detail::check_like_parameters("Adam: the optimiser", parameters, means);
  detail::check_like_parameters("Adam: the optimiser", parameters, squares);
  step += 1;
  // The bias corrections become two scalar factors, which leaves one division for each element.
  Tensor step_size;
  Tensor spread_scale;
  {
    const detail::AuxiliaryScope auxiliary(true);
    const Tensor time = astype(step, float64);
    step_size = rate / (1 - pow(beta1, time));
    spread_scale = 1 / sqrt(1 - pow(beta2, time));
  }
  const auto rule = [&](std::size_t at, Tensor parameter, Tensor gradient) {
    const DType dtype = parameter.dtype();
    if (weight_decay != 0 && decoupled_weight_decay) {
      parameter *= astype(1 - rate * weight_decay, dtype);
    } else if (weight_decay != 0) {
      gradient += weight_decay * parameter;
    }
    const Tensor mean = detail::accumulate(means[at], beta1, (1 - beta1) * gradient);
    const Tensor power = detail::accumulate(squares[at], beta2, (1 - beta2) * square(gradient));
    const Tensor spread = detail::root_of_moment(power) * astype(spread_scale, dtype) + epsilon;
    return parameter - astype(step_size, dtype) * mean / spread;
  };
  return detail::updated(parameters, gradients, rule);
}

}  // namespace jiffy::optim
