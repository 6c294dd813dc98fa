#pragma once

#include <cstdint>

#include "jiffy/nn/activations.hpp"
#include "jiffy/nn/attention.hpp"
#include "jiffy/nn/normalization.hpp"

namespace jiffy::nn {

struct TransformerOptions {
  /// The width of the hidden layer.
  std::int64_t dim_feedforward = 2048;
  double dropout = 0.1;
  Activation activation = relu;
  double layer_norm_epsilon = 1e-5;
  /// Whether sequences are [batch, length, features], rather than [length, batch, features].
  bool batch_first = false;
  /// Normalises what enters each branch, rather than each residual sum.
  bool norm_first = false;
  bool bias = true;
  DType dtype = float32;
};

/// A transformer block: self-attention and then two dense layers, each a residual branch. With
/// `is_causal` it is the block of a decoder-only language model.
struct TransformerEncoderLayer {
  MultiheadAttention self_attn;
  Linear linear1;
  Linear linear2;
  LayerNorm norm1;
  LayerNorm norm2;
  Dropout dropout{0};
  Activation activation = relu;
  bool norm_first = false;
  JIFFY_FIELDS(self_attn, linear1, linear2, norm1, norm2, dropout, activation, norm_first);

  TransformerEncoderLayer() = default;
  TransformerEncoderLayer(std::int64_t features, std::int64_t heads, Rng& rng,
                          const TransformerOptions& options = {});

  Tensor operator()(const Tensor& x, const AttentionMasks& masks = {}) const;
  /// For dropout in training.
  Tensor operator()(const Tensor& x, Rng& rng, const AttentionMasks& masks = {}) const;
};

}  // namespace jiffy::nn
