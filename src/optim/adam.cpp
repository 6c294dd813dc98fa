#include "jiffy/optim/adam.hpp"

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/tensor/auxiliary.hpp"
#include "optim/setting.hpp"
#include "optim/update.hpp"

namespace jiffy::optim {

void Adam::initialize(std::span<const Tensor> parameters, const AdamOptions& options) {
  rate = detail::finite_setting("Adam: the rate", options.rate);
  beta1 = detail::fraction_setting("Adam: beta1", options.beta1);
  beta2 = detail::fraction_setting("Adam: beta2", options.beta2);
  epsilon = detail::finite_setting("Adam: epsilon", options.epsilon);
  weight_decay = detail::finite_setting("Adam: the weight decay", options.weight_decay);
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
  const detail::MovingAverage first(detail::usable_setting("Adam: beta1", beta1));
  const detail::MovingAverage second(detail::usable_setting("Adam: beta2", beta2));
  const Tensor least_spread = detail::usable_setting("Adam: epsilon", epsilon);
  const Number decay = detail::usable_setting("Adam: the weight decay", weight_decay);
  step += 1;
  // The bias corrections become two scalar factors, which leaves one division for each element.
  Tensor step_size;
  Tensor spread_scale;
  {
    const detail::AuxiliaryScope auxiliary(true);
    const Tensor time = astype(step, float64);
    step_size = rate / (1 - pow(first.kept, time));
    spread_scale = 1 / sqrt(1 - pow(second.kept, time));
  }
  const auto rule = [&](std::size_t at, Tensor parameter, Tensor gradient) {
    const DType dtype = parameter.dtype();
    if (!detail::is_off(decay) && decoupled_weight_decay) {
      parameter *= astype(1 - rate * decay, dtype);
    } else if (!detail::is_off(decay)) {
      gradient += decay * parameter;
    }
    const Tensor mean = first(means[at], gradient);
    const Tensor power = second(squares[at], square(gradient));
    const Tensor spread =
        detail::root_of_moment(power) * astype(spread_scale, dtype) + least_spread;
    return parameter - astype(step_size, dtype) * mean / spread;
  };
  return detail::updated(parameters, gradients, rule);
}

}  // namespace jiffy::optim
