#include "jiffy/nn/sequential.hpp"

#include <fmt/format.h>

#include <cstddef>

#include "jiffy/ops/creation.hpp"

namespace jiffy::nn {
namespace {

[[noreturn]] void fail_in_layer(std::size_t position, const Error& error) {
  throw Error(fmt::format("Sequential: layer {}: {}", position, error.what()), error.kind());
}

template <class Layers>
Tensor run_in_order(Layers& layers, Tensor x, Rng* rng) {
  for (std::size_t at = 0; at < layers.size(); ++at) {
    try {
      x = detail::call_layer(layers[at], x, rng);
    } catch (const Error& error) {
      fail_in_layer(at, error);
    }
  }
  return x;
}

}  // namespace

Sequential::Sequential(const Tensor& example, Rng& rng, const std::vector<LayerBuilder>& builders) {
  layers.reserve(builders.size());
  Tensor x = example;
  for (std::size_t at = 0; at < builders.size(); ++at) {
    try {
      x = zeros_like(x);
      // A copy sees the example, so that the layer's statistics and the random numbers do not.
      Layer trial = layers.emplace_back(builders[at].build_(x, rng));
      set_training(trial, false);
      Rng spare(0);
      x = trial(x, spare);
    } catch (const Error& error) {
      fail_in_layer(at, error);
    }
  }
}

Tensor Sequential::operator()(const Tensor& x) { return run_in_order(layers, x, nullptr); }

Tensor Sequential::operator()(const Tensor& x, Rng& rng) { return run_in_order(layers, x, &rng); }

Tensor Sequential::operator()(const Tensor& x) const { return run_in_order(layers, x, nullptr); }

Tensor Sequential::operator()(const Tensor& x, Rng& rng) const {
  return run_in_order(layers, x, &rng);
}

}  // namespace jiffy::nn
