#include "model.hpp"

#include <algorithm>
#include <cstddef>

#include "jiffy/nn/losses.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/transform/jit.hpp"

namespace jiffy::cli {
namespace {

/// Sums of each column's distances from its first value, and of their squares. Measuring from there
/// keeps the digits of a column far from 0, and gives a constant one a variance of exactly 0.
struct Moments {
  Tensor first;
  Tensor second;
  JIFFY_FIELDS(first, second);
};

void accumulate(Moments& moments, const Tensor& origin, const Tensor& rows) {
  const Tensor distances = astype(rows, float64) - origin;
  moments.first += sum(distances, 0);
  moments.second += sum(square(distances), 0);
}

/// With `pooled`, all the columns share one mean and one scale.
Standardizer fit_standardizer(const Tensor& x, bool pooled, const Options& options) {
  const std::int64_t rows = x.shape(0);
  const Tensor origin = astype(pooled ? x(0, 0) : x(0), float64);
  Moments moments{.first = zeros({x.shape(1)}, float64), .second = zeros({x.shape(1)}, float64)};
  // In pieces, because bytes would take eight times their memory as float64.
  const std::int64_t piece = std::max<std::int64_t>((1 << 16) / x.shape(1), 1);
  const auto add_rows = jit(accumulate, options);
  for (std::int64_t start = 0; start < rows; start += piece) {
    add_rows(moments, origin, x(slice(start, start + piece)));
  }
  const auto average = [&](const Tensor& sums) { return (pooled ? mean(sums) : sums) / rows; };
  const Tensor shift = average(moments.first);
  const Tensor variance = average(moments.second) - square(shift);
  // Wide inputs are centred before they are rounded: float32 would blur a column of timestamps.
  const DType dtype = size_of(x.dtype()) > 2 ? float64 : float32;
  return {.mean = astype(origin + shift, dtype),
          .scale = astype(where(variance > 0, 1 / sqrt(variance), 0), dtype)};
}

}  // namespace

Tensor Standardizer::operator()(const Tensor& x) const {
  return astype((x - mean) * scale, float32);
}

Model::Model(const Dataset& dataset, std::span<const std::int64_t> hidden, Rng& rng,
             const Options& options)
    : inputs{fit_standardizer(dataset.train.x, dataset.images, options)} {
  if (!dataset.is_classification()) {
    Standardizer fitted = fit_standardizer(expand_dims(dataset.train.y, 1), true, options);
    // A target that the training rows leave constant must still have its errors measured.
    fitted.scale = where(fitted.scale > 0, fitted.scale, 1);
    *target = fitted;
  }
  std::int64_t width = dataset.train.x.shape(1);
  for (const std::int64_t next : hidden) {
    layers.emplace_back(width, next, rng);
    width = next;
  }
  layers.emplace_back(width, dataset.is_classification() ? std::ssize(dataset.classes) : 1, rng);
}

Tensor Model::operator()(const Tensor& x) const {
  Tensor activations = (*inputs)(x);
  for (std::size_t at = 0; at + 1 < layers.size(); ++at)
    activations = relu(layers[at](activations));
  return layers.back()(activations);
}

Tensor mean_loss(const Model& model, const Tensor& outputs, const Tensor& y) {
  const std::optional<Standardizer>& target = *model.target;
  return target ? nn::mse_loss(squeeze(outputs, 1), (*target)(y)) : nn::cross_entropy(outputs, y);
}

}  // namespace jiffy::cli
