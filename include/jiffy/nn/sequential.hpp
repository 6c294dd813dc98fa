#pragma once

#include <concepts>
#include <functional>
#include <utility>
#include <vector>

#include "jiffy/nn/layer.hpp"

namespace jiffy::nn {

/// A layer, or a lazy one: anything whose `build(example, rng)` makes a layer for such inputs.
class LayerBuilder {
 public:
  template <std::convertible_to<Layer> T>
  LayerBuilder(T layer)
      : build_([built = Layer(std::move(layer))](const Tensor& /*example*/, Rng& /*rng*/) {
          return built;
        }) {}

  template <class Lazy>
    requires requires(const Lazy& lazy, const Tensor& example, Rng& rng) {
      { lazy.build(example, rng) } -> std::convertible_to<Layer>;
    }
  LayerBuilder(Lazy lazy) : build_(std::bind_front(&Lazy::build, std::move(lazy))) {}

 private:
  friend struct Sequential;
  std::function<Layer(const Tensor&, Rng&)> build_;
};

/// Layers that run one after another. Their tensors are named by position: "0.weight".
struct Sequential {
  std::vector<Layer> layers;

  Sequential() = default;
  explicit Sequential(std::vector<Layer> built) : layers(std::move(built)) {}
  /// Builds each lazy layer for what the layers before it make of an example, and checks that all
  /// fit together. Only the example's shape and dtype matter, and nothing is computed from it.
  Sequential(const Tensor& example, Rng& rng, const std::vector<LayerBuilder>& builders);

  /// Dropout in training needs the `Rng`, and batch norm in training a model that is not const.
  Tensor operator()(const Tensor& x);
  Tensor operator()(const Tensor& x, Rng& rng);
  Tensor operator()(const Tensor& x) const;
  Tensor operator()(const Tensor& x, Rng& rng) const;

  template <class Self, class V>
  static void jiffy_walk(Self& self, V& visitor, bool frozen) {
    detail::walk(self.layers, visitor, frozen);
  }
};

}  // namespace jiffy::nn
