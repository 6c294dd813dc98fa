#include "jiffy/nn/transformer.hpp"

#include "jiffy/nn/layer.hpp"
#include "nn/building.hpp"

namespace jiffy::nn {
namespace {

Tensor run_block(const TransformerEncoderLayer& block, Tensor x, const AttentionMasks& masks,
                 Rng* rng) {
  check_last_axis("TransformerEncoderLayer", "the input", x, block.linear1.weight.shape(-1));
  const auto dropped = [&](const Tensor& y) { return detail::call_layer(block.dropout, y, rng); };
  const auto attention = [&](const Tensor& y) {
    return rng == nullptr ? block.self_attn(y, y, y, masks) : block.self_attn(y, y, y, *rng, masks);
  };
  const auto feed_forward = [&](const Tensor& y) {
    const Tensor hidden = block.linear1(y);
    return block.linear2(dropped(block.activation == nullptr ? hidden : block.activation(hidden)));
  };
  const auto add_branch = [&](const auto& branch, const LayerNorm& norm) {
    x = block.norm_first ? x + dropped(branch(norm(x))) : norm(x + dropped(branch(x)));
  };
  add_branch(attention, block.norm1);
  add_branch(feed_forward, block.norm2);
  return x;
}

}  // namespace

TransformerEncoderLayer::TransformerEncoderLayer(std::int64_t features, std::int64_t heads,
                                                 Rng& rng, const TransformerOptions& options)
    : self_attn(features, heads, rng,
                {.dropout = options.dropout,
                 .bias = options.bias,
                 .batch_first = options.batch_first,
                 .dtype = options.dtype}),
      linear1(features, options.dim_feedforward, rng, {options.bias, options.dtype}),
      linear2(options.dim_feedforward, features, rng, {options.bias, options.dtype}),
      norm1(features,
            {.epsilon = options.layer_norm_epsilon, .bias = options.bias, .dtype = options.dtype}),
      norm2(norm1),
      dropout(options.dropout),
      activation(options.activation),
      norm_first(options.norm_first) {}

Tensor TransformerEncoderLayer::operator()(const Tensor& x, const AttentionMasks& masks) const {
  return run_block(*this, x, masks, nullptr);
}

Tensor TransformerEncoderLayer::operator()(const Tensor& x, Rng& rng,
                                           const AttentionMasks& masks) const {
  return run_block(*this, x, masks, &rng);
}

}  // namespace jiffy::nn
