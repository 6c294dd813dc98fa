#include "jiffy/nn/layer.hpp"

namespace jiffy {

void detail::fail_to_call_layer(bool needs_rng) {
  throw Error(needs_rng ? "Layer: this one needs random numbers; call the model with an Rng"
                        : "Layer: this one changes itself; take the model by non-const reference");
}

void detail::fail_as_other_layer() {
  throw Error("Layer::as: it holds a layer of another type; check its position in the model");
}

nn::Layer& nn::Layer::operator=(Layer other) noexcept {
  held_ = std::move(other.held_);
  frozen_ = other.frozen_;
  return *this;
}

detail::AnyLayer& nn::Layer::held() const {
  if (!held_) throw Error("Layer: it has been moved from; assign a layer to it first");
  return *held_;
}

}  // namespace jiffy
