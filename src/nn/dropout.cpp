#include "jiffy/nn/dropout.hpp"

#include "nn/building.hpp"
#include "nn/precision.hpp"

namespace jiffy::nn {

Tensor dropout(const Tensor& input, double probability, Rng& rng) {
  check_between("dropout", "the probability", probability, 1);
  if (probability == 0) return input;
  const double scale = probability == 1 ? 0 : 1 / (1 - probability);
  const Tensor is_dropped = rng.bernoulli(input.shape(), probability);
  return rounded_to(input.dtype(), where(is_dropped, 0, precise(input) * scale));
}

Dropout::Dropout(double share) : probability(share) {
  check_between("Dropout", "the probability", probability, 1);
}

Tensor Dropout::operator()(const Tensor& x, Rng& rng) const {
  return training ? dropout(x, probability, rng) : x;
}

Tensor Dropout::operator()(const Tensor& x) const {
  if (!training || probability == 0) return x;
  throw Error(
      "Dropout: in training it needs random numbers; call the model with an Rng, or evaluate "
      "after nn::set_training(model, false)");
}

}  // namespace jiffy::nn
