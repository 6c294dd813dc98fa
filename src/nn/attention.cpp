#include "jiffy/nn/attention.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "jiffy/nn/activations.hpp"
#include "jiffy/nn/init.hpp"
#include "jiffy/nn/layer.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/dtypes.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "nn/building.hpp"
#include "nn/precision.hpp"

namespace jiffy::nn {
namespace {

Tensor masked(const char* name, const Tensor& scores, const Tensor& mask) {
  if (is_integer(mask.dtype()) || !broadcasts_to(mask.shape(), scores.shape())) {
    throw Error(fmt::format(
        "{}: a mask must hold bools or floats, and broadcast to the scores' "
        "shape, {}, but it is {}{}",
        name, to_string(scores.shape()), to_string(mask.dtype()), to_string(mask.shape())));
  }
  if (mask.dtype() == bool_) return where(mask, scores, -HUGE_VAL);
  return scores + astype(mask, scores.dtype());
}

/// How much each query attends to each key, in float32 or float64.
Tensor attention_weights(const char* name, const Tensor& query, const Tensor& key,
                         const std::vector<Tensor>& masks, bool is_causal,
                         std::optional<double> scale) {
  const auto features = static_cast<double>(std::max<std::int64_t>(query.shape(-1), 1));
  Tensor scores = matmul(query, matrix_transpose(key)) * scale.value_or(1 / std::sqrt(features));
  for (const Tensor& mask : masks) scores = masked(name, scores, mask);
  if (is_causal) {
    const Tensor positions = expand_dims(arange(scores.shape(-2), int32), 1);
    scores = masked(name, scores, arange(scores.shape(-1), int32) <= positions);
  }
  if (masks.empty()) return softmax(scores);
  // The softmax of a row without a key would be NaN, and so would every gradient.
  const Tensor has_no_key = all(scores == -HUGE_VAL, -1, true);
  return where(has_no_key, 0, softmax(where(has_no_key, 0, scores)));
}

void check_heads(std::int64_t features, std::int64_t heads) {
  if (heads >= 1 && features % heads == 0) return;
  throw Error(fmt::format("MultiheadAttention: {} heads cannot share {} features equally", heads,
                          features));
}

void check_sequences(const MultiheadAttention& layer, const Tensor& query, const Tensor& key,
                     const Tensor& value) {
  const std::int64_t features = layer.in_proj_weight.shape(-1);
  check_heads(features, layer.num_heads);
  check_last_axis("MultiheadAttention", "the query", query, features);
  check_last_axis("MultiheadAttention", "the key", key, features);
  const std::int64_t batch = layer.batch_first ? 0 : 1;
  const bool agree = key.shape() == value.shape() && key.ndim() == query.ndim();
  if (agree && query.ndim() == 2) return;
  if (agree && query.ndim() == 3 && query.shape(batch) == key.shape(batch)) return;
  throw Error(
      fmt::format("MultiheadAttention: the query, key and value must be [{}, features] or "
                  "[length, features], and only the query's length may differ, but they "
                  "are {}, {} and {}",
                  layer.batch_first ? "batch, length" : "length, batch", to_string(query.shape()),
                  to_string(key.shape()), to_string(value.shape())));
}

/// Masks for the scores of these keys, which are [batch, heads, keys, features].
std::vector<Tensor> score_masks(const AttentionMasks& masks, const Tensor& keys) {
  const auto allowing = [](const Tensor& mask) { return mask.dtype() == bool_ ? !mask : mask; };
  std::vector<Tensor> all;
  if (masks.attn_mask) {
    Shape shape = masks.attn_mask->shape();
    if (shape.size() == 3 && keys.ndim() == 4) {
      if (shape[0] != keys.shape(0) * keys.shape(1)) {
        throw Error(fmt::format(
            "MultiheadAttention: a mask of shape {} could be for each head or for each sequence; "
            "make it [batch * heads, queries, keys], or [batch or 1, heads or 1, queries, keys]",
            to_string(shape)));
      }
      shape = {keys.shape(0), keys.shape(1), shape[1], shape[2]};
    }
    all.push_back(allowing(reshape(*masks.attn_mask, shape)));
  }
  if (!masks.key_padding_mask) return all;
  const Tensor& padding = *masks.key_padding_mask;
  const Shape wanted = keys.ndim() == 4 ? Shape{keys.shape(0), keys.shape(2)} : keys.shape(1);
  if (is_integer(padding.dtype()) || padding.shape() != wanted) {
    throw Error(fmt::format(
        "MultiheadAttention: key_padding_mask must be bool{}, or floats of that shape, not {}{}",
        to_string(wanted), to_string(padding.dtype()), to_string(padding.shape())));
  }
  all.push_back(expand_dims(allowing(padding), {-3, -2}));
  return all;
}

Tensor attend(const MultiheadAttention& layer, const Tensor& query, const Tensor& key,
              const Tensor& value, const AttentionMasks& masks, Rng* rng) {
  check_sequences(layer, query, key, value);
  const DType dtype = result_type(query, key, value, layer.in_proj_weight);
  const std::int64_t features = query.shape(-1);
  const std::int64_t time_axis = layer.batch_first ? -3 : 0;
  // To [batch, heads, length, each head's features].
  const auto project = [&](const Tensor& x, std::int64_t part) {
    const Slice rows = slice(part * features, (part + 1) * features);
    Tensor projected = matmul(precise_for(dtype, x), transpose(layer.in_proj_weight(rows)));
    if (layer.in_proj_bias) projected += (*layer.in_proj_bias)(rows);
    Shape shape = x.shape();
    shape.back() = layer.num_heads;
    shape.push_back(features / layer.num_heads);
    return moveaxis(reshape(projected, shape), time_axis, -2);
  };
  const Tensor keys = project(key, 1);
  const Tensor weights = attention_weights("MultiheadAttention", project(query, 0), keys,
                                           score_masks(masks, keys), masks.is_causal, {});
  const Tensor mixed = matmul(detail::call_layer(layer.dropout, weights, rng), project(value, 2));
  return astype(layer.out_proj(flatten(moveaxis(mixed, -2, time_axis), -2)), dtype);
}

}  // namespace

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const AttentionOptions& options) {
  const char* name = "scaled_dot_product_attention";
  if (std::min({query.ndim(), key.ndim(), value.ndim()}) < 2 || query.shape(-1) != key.shape(-1) ||
      key.shape(-2) != value.shape(-2)) {
    throw Error(fmt::format(
        "{}: needs [..., queries, features], [..., keys, features] and "
        "[..., keys, any], not {}, {} and {}",
        name, to_string(query.shape()), to_string(key.shape()), to_string(value.shape())));
  }
  const DType dtype = result_type(query, key, value, Tensor(1.0));
  const Tensor weights =
      attention_weights(name, precise_for(dtype, query), precise_for(dtype, key),
                        tree::leaves(options.mask), options.is_causal, options.scale);
  return astype(matmul(weights, precise_for(dtype, value)), dtype);
}

MultiheadAttention::MultiheadAttention(std::int64_t features, std::int64_t heads, Rng& rng,
                                       const MultiheadAttentionOptions& options)
    : dropout(options.dropout), num_heads(heads), batch_first(options.batch_first) {
  check_size("MultiheadAttention", "the number of features", features);
  check_floating("MultiheadAttention", options.dtype);
  check_heads(features, heads);
  in_proj_weight = init::xavier_uniform({3 * features, features}, rng, {.dtype = options.dtype});
  out_proj = Linear(features, features, rng, {.bias = false, .dtype = options.dtype});
  if (!options.bias) return;
  in_proj_bias = zeros({3 * features}, options.dtype);
  out_proj.bias = zeros({features}, options.dtype);
}

Tensor MultiheadAttention::operator()(const Tensor& query, const Tensor& key, const Tensor& value,
                                      const AttentionMasks& masks) const {
  return attend(*this, query, key, value, masks, nullptr);
}

Tensor MultiheadAttention::operator()(const Tensor& query, const Tensor& key, const Tensor& value,
                                      Rng& rng, const AttentionMasks& masks) const {
  return attend(*this, query, key, value, masks, &rng);
}

}  // namespace jiffy::nn
