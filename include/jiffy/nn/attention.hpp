#pragma once

#include <cstdint>
#include <optional>

#include "jiffy/nn/dropout.hpp"
#include "jiffy/nn/linear.hpp"

namespace jiffy::nn {

struct AttentionOptions {
  /// It broadcasts to [..., queries, keys]. Bools are true where a query may attend to a key, and
  /// floats are added to the scores.
  std::optional<Tensor> mask = {};
  /// Query `i` attends to no key after key `i`.
  bool is_causal = false;
  /// Multiplies the scores. With none, it is 1 / sqrt(features).
  std::optional<double> scale = {};
};

/// `softmax(scale * query · keyᵀ) · value`, for [..., queries, features], [..., keys, features] and
/// [..., keys, any]. A query that may attend to nothing gives zeros.
Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const AttentionOptions& options = {});

/// All that are given apply together. As in PyTorch's layers, and unlike in `AttentionOptions`, a
/// bool is true for what is left out.
struct AttentionMasks {
  /// [queries, keys], [batch * heads, queries, keys], or a shape that broadcasts to [batch, heads,
  /// queries, keys] and has all its axes. Floats are added to the scores.
  std::optional<Tensor> attn_mask = {};
  /// [batch, keys]: true for a key that is only padding, or floats to add to its scores.
  std::optional<Tensor> key_padding_mask = {};
  bool is_causal = false;
};

struct MultiheadAttentionOptions {
  /// Of the attention weights.
  double dropout = 0;
  bool bias = true;
  /// Whether sequences are [batch, length, features], rather than [length, batch, features].
  bool batch_first = false;
  DType dtype = float32;
};

/// Attention by several heads, each with an equal share of the features.
struct MultiheadAttention {
  /// [3 * features, features]: the projections of the query, the key and the value.
  Tensor in_proj_weight;
  std::optional<Tensor> in_proj_bias;
  Linear out_proj;
  Dropout dropout{0};
  std::int64_t num_heads = 1;
  bool batch_first = false;
  JIFFY_FIELDS(in_proj_weight, in_proj_bias, out_proj, dropout, num_heads, batch_first);

  MultiheadAttention() = default;
  MultiheadAttention(std::int64_t features, std::int64_t heads, Rng& rng,
                     const MultiheadAttentionOptions& options = {});

  /// The result has the query's shape. The batch axis may be absent from all, and from the masks.
  Tensor operator()(const Tensor& query, const Tensor& key, const Tensor& value,
                    const AttentionMasks& masks = {}) const;
  /// For dropout in training.
  Tensor operator()(const Tensor& query, const Tensor& key, const Tensor& value, Rng& rng,
                    const AttentionMasks& masks = {}) const;
};

}  // namespace jiffy::nn
