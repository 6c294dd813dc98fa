#include <cmath>

#include "jiffy/nn/activations.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/transform/scan.hpp"
#include "onnx/operators/axes.hpp"
#include "onnx/operators/operator.hpp"

namespace jiffy::onnx {
namespace {

/// From [batch, length, heads * features] to [batch, heads, length, features].
Tensor split_heads(const Tensor& x, std::int64_t heads) {
  return swapaxes(reshape_axes(x, 2, 3, {heads, x.shape(2) / heads}), 1, 2);
}

Tensor join_heads(const Tensor& x) { return flatten(swapaxes(x, 1, 2), 2, 3); }

/// An input that may have its heads apart already.
Tensor heads_of(const Call& call, std::size_t input, std::string_view count) {
  if (call[0].ndim() == 4) return call.with_rank(input, 4);
  return split_heads(call.with_rank(input, 3), call.count(count));
}

/// With each head repeated beside itself, to make so many.
Tensor shared_among(const Tensor& x, std::int64_t heads) {
  if (x.shape(1) == heads) return x;
  if (x.shape(1) == 0 || heads % x.shape(1) != 0)
    reject("{} heads cannot share {}", heads, x.shape(1));
  return repeat(x, heads / x.shape(1), 1);
}

/// What is added to the scores: the mask, and -infinity for each key that is ruled out. It has no
/// value if there is nothing to add.
Tensor attention_bias(const Call& call, const Tensor& scores) {
  const std::int64_t queries = scores.shape(2);
  const Tensor keys = arange(scores.shape(3));
  Tensor bias;
  const auto allow_only = [&](const Tensor& allowed) {
    bias = where(allowed, bias.has_value() ? bias : zeros({}, scores.dtype()), -HUGE_VAL);
  };
  if (call.has(3)) {
    bias = call[3].dtype() == bool_ ? where(call[3], zeros({}, scores.dtype()), -HUGE_VAL)
                                    : astype(call[3], scores.dtype());
    if (bias.ndim() > 0 && bias.shape(-1) < keys.size())
      bias = with_borders(bias, {{0, keys.size() - bias.shape(-1)}}, {.constant_value = -HUGE_VAL});
  }
  Tensor earlier = call.has(4) ? call[4].shape(2) : 0;
  if (call.has(6)) {
    const Tensor lengths = laid_along(call[6], 0, 4);
    allow_only(keys < lengths);
    earlier = lengths - queries;
  }
  const Tensor ahead = keys - (expand_dims(arange(queries), 1) + earlier);
  if (call.flag("is_causal")) allow_only(ahead <= 0);
  if (const std::int64_t left = call.integer("left_window_size", -1); left >= 0)
    allow_only(ahead >= -left);
  if (const std::int64_t right = call.integer("right_window_size", -1); right >= 0)
    allow_only(ahead <= right);
  return bias;
}

Values dot_product_attention(const Call& call) {
  const Tensor query = heads_of(call, 0, "q_num_heads");
  Tensor key = heads_of(call, 1, "kv_num_heads");
  Tensor value = heads_of(call, 2, "kv_num_heads");
  if (call.has(4) || call.has(5)) {
    key = concat({call[4], key}, 2);
    value = concat({call[5], value}, 2);
  }
  const std::int64_t heads = query.shape(1);
  const double scale = call.real("scale", 1 / std::sqrt(static_cast<double>(query.shape(3))));
  const double cap = call.real("softcap", 0);
  // The products, those capped, those masked, and the weights.
  std::array<Tensor, 4> stages;
  stages[0] = matmul(query, matrix_transpose(shared_among(key, heads))) * scale;
  stages[1] = cap > 0 ? cap * tanh(stages[0] / cap) : stages[0];
  const Tensor bias = attention_bias(call, stages[1]);
  if (bias.has_value()) {
    stages[2] = stages[1] + broadcast_to(bias, stages[1].shape());
    const Tensor sees_nothing = all(bias == -HUGE_VAL, bias.ndim() > 0 ? Axes{-1} : Axes{}, true);
    stages[3] = where(sees_nothing, 0, nn::softmax(where(sees_nothing, 0, stages[2])));
  } else {
    stages[2] = stages[1];
    stages[3] = nn::softmax(stages[2]);
  }
  const Tensor mixed = matmul(stages[3], shared_among(value, heads));
  const std::int64_t shown = call.integer("qk_matmul_output_mode", 0);
  if (shown < 0 || shown >= std::ssize(stages)) reject("qk_matmul_output_mode cannot be {}", shown);
  return {call[0].ndim() == 3 ? join_heads(mixed) : mixed, key, value,
          stages[static_cast<std::size_t>(shown)]};
}

Tensor rotated(const Call& call) {
  const Tensor x = heads_of(call, 0, "num_heads");
  const std::int64_t given =
      checked_setting("rotary_embedding_dim", call.integer("rotary_embedding_dim", 0), 0);
  const std::int64_t size = given == 0 ? x.shape(3) : given;
  const auto for_positions = [&](std::size_t input) {
    const Tensor table = call.has(3) ? take(call.with_rank(input, 2), call.with_rank(3, 2))
                                     : call.with_rank(input, 3);
    if (2 * table.shape(2) != size)
      reject("a table of {} angles cannot rotate {} features", table.shape(2), size);
    return expand_dims(table, 1);
  };
  const Tensor cosine = for_positions(1);
  const Tensor sine = for_positions(2);
  const bool is_interleaved = call.flag("interleaved");
  const Tensor first = x(ellipsis, is_interleaved ? slice(0, size, 2) : slice(0, size / 2));
  const Tensor second = x(ellipsis, is_interleaved ? slice(1, size, 2) : slice(size / 2, size));
  Tensor y = flatten(stack({cosine * first - sine * second, sine * first + cosine * second},
                           is_interleaved ? -1 : -2),
                     -2);
  if (size < x.shape(3)) y = concat({y, x(ellipsis, slice(size, {}))}, -1);
  return call[0].ndim() == 3 ? join_heads(y) : y;
}

/// Each head keeps a matrix from keys to values, which each token decays, corrects and reads.
Values linear_attention(const Call& call) {
  const std::string_view rule =
      call.choice("update_rule", {"gated_delta", "linear", "gated", "delta"});
  const std::int64_t heads =
      call.flag("v_num_heads") ? call.count("v_num_heads") : call.count("kv_num_heads");
  const auto by_head = [&](std::size_t input, std::int64_t count) {
    return split_heads(widened(call.with_rank(input, 3)), count);
  };
  const Tensor given_query = by_head(0, call.count("q_num_heads"));
  const Tensor query = shared_among(given_query, std::max(heads, given_query.shape(1)));
  Tensors tokens{query, shared_among(by_head(1, call.count("kv_num_heads")), heads),
                 by_head(2, heads)};
  const bool decays = rule.starts_with("gated");
  const bool corrects = rule.ends_with("delta");
  if (decays) tokens.push_back(exp(by_head(4, heads)));
  if (corrects) tokens.push_back(by_head(5, call[5].shape(-1) == 1 ? 1 : heads));
  const Shape shape{query.shape(0), heads, query.shape(3), tokens[2].shape(3)};
  for (Tensor& each : tokens) each = moveaxis(each, 2, 0);

  const auto step = [&](Tensor state, const Tensors& token) {
    if (decays) state *= expand_dims(token[3], -1);
    Tensor value = token[2];
    if (corrects) value = token.back() * (value - einsum("bhkv,bhk->bhv", state, token[1]));
    state += expand_dims(token[1], -1) * expand_dims(value, -2);
    Tensors results{einsum("bhk,bhkv->bhv", token[0], shared_among(state, query.shape(1)))};
    if (call.wants(2)) results.push_back(state);
    return std::pair(state, results);
  };
  const Tensor first = call.has(3) ? call[3] : zeros(shape, call[0].dtype());
  const auto [last, results] = scan(step, reshape(widened(first), shape), tokens);
  const double given_scale = call.real("scale", 0);
  const double scale =
      given_scale != 0 ? given_scale : 1 / std::sqrt(static_cast<double>(shape[2]));
  Values outputs{astype(join_heads(moveaxis(results[0], 0, 2)) * scale, call[0].dtype()),
                 astype(last, first.dtype())};
  if (call.wants(2)) outputs.emplace_back(astype(swapaxes(results[1], 0, 1), first.dtype()));
  return outputs;
}

constexpr auto kAttention = std::to_array<Operator>({
    {"Attention", "XXXxhhc", &dot_product_attention,
     "is_causal kv_num_heads left_window_size q_num_heads qk_matmul_output_mode right_window_size "
     "scale softcap softmax_precision",
     Trait::widens},
    {"LinearAttention", "XXXhxx", &linear_attention,
     "chunk_size kv_num_heads q_num_heads scale update_rule v_num_heads"},
    {"RotaryEmbedding", "XDDc", &rotated, "interleaved num_heads rotary_embedding_dim",
     Trait::widens},
});

}  // namespace

Operators attention_operators() { return kAttention; }

}  // namespace jiffy::onnx
