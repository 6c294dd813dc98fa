#include "jiffy/nn/mlp.hpp"

#include <algorithm>
#include <cstddef>

namespace jiffy::nn {

MLP::MLP(const std::vector<std::int64_t>& widths, Rng& rng, const MLPOptions& options)
    : activation(options.activation) {
  if (widths.size() < 2 || std::ranges::min(widths) < 1) {
    throw Error("MLP: needs positive widths for at least its input and its output, not " +
                to_string(Shape(widths)));
  }
  layers.reserve(widths.size() - 1);
  for (std::size_t at = 1; at < widths.size(); ++at) {
    layers.emplace_back(widths[at - 1], widths[at], rng,
                        LinearOptions{.bias = options.bias, .dtype = options.dtype});
  }
}

Tensor MLP::operator()(const Tensor& x) const {
  if (layers.empty()) throw Error("MLP: it has no layers; construct it with its widths");
  Tensor y = layers.front()(x);
  for (std::size_t at = 1; at < layers.size(); ++at) {
    y = layers[at](activation == nullptr ? y : activation(y));
  }
  return y;
}

}  // namespace jiffy::nn
