// The operators that make tensors, from settings or at random.

#include "jiffy/ops/creation.hpp"

#include <algorithm>
#include <cmath>

#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/tensor/handle.hpp"
#include "onnx/operators/axes.hpp"
#include "onnx/operators/operator.hpp"

namespace jiffy::onnx {
namespace {

Tensor constant_value(const Call& call) {
  if (call.has("value_int")) return full({}, call.integer("value_int"));
  if (call.has("value_ints")) return asarray(call.integers("value_ints"));
  if (call.has("value_float")) return full({}, call.real("value_float"));
  if (call.has("value_floats")) return astype(asarray(call.reals("value_floats")), float32);
  return call.tensor("value");
}

Tensor constant_of_shape(const Call& call) {
  const Tensor value = call.has("value") ? reshape(call.tensor("value"), {}) : zeros({});
  return full(call.known_integers(0), value);
}

Tensor range_between(const Call& call) {
  const DType dtype = call[0].dtype();
  if (is_integer(dtype))
    return arange(call.known_integer(0), call.known_integer(1), call.known_integer(2), dtype);
  const double steps = std::ceil((call.known_real(1) - call.known_real(0)) / call.known_real(2));
  if (!(steps <= kLargestSetting)) reject("the range would have {} elements", steps);
  const Tensor turns = arange(static_cast<std::int64_t>(std::max(steps, 0.0)), dtype);
  return call.scalar(0) + turns * call.scalar(2);
}

Tensor eye_like(const Call& call) {
  const Tensor x = call.with_rank(0, 2);
  return eye(x.shape(0), x.shape(1), call.integer("k", 0), call.dtype("dtype").value_or(x.dtype()));
}

/// An index out of range gives a row that is off throughout.
Tensor one_hot_rows(const Call& call) {
  const std::int64_t depth = checked_setting("depth", call.known_integer(1), 1);
  const std::int64_t rank = call[0].ndim() + 1;
  const std::int64_t axis = call.axis(rank, -1);
  Tensor indices = expand_dims(astype(call[0], int64), axis);
  if (call.opset() >= 11) indices = where(indices < 0, indices + depth, indices);
  const Tensor values = reshape(call[2], {2});
  return where(indices == laid_along(arange(depth), axis, rank), values(1), values(0));
}

/// Zeros with the shape and the dtype that a draw is to have.
Tensor pattern_of_draw(const Call& call) {
  if (call.has(0)) return zeros_like(call[0], call.dtype("dtype"));
  if (!call.has("shape")) reject("it lacks the attribute shape");
  return zeros(call.integers("shape"), call.dtype("dtype").value_or(float32));
}

Tensor normal_draw(const Call& call) {
  const Tensor like = pattern_of_draw(call);
  return call.rng().normal(like.shape(), call.real("mean", 0), call.real("scale", 1), like.dtype());
}

Tensor uniform_draw(const Call& call) {
  const Tensor like = pattern_of_draw(call);
  return call.rng().uniform(like.shape(), call.real("low", 0), call.real("high", 1), like.dtype());
}

Tensor bernoulli_draw(const Call& call) {
  return astype(call.rng().bernoulli(call[0].shape(), call[0]), pattern_of_draw(call).dtype());
}

Tensor multinomial_draw(const Call& call) {
  const Tensor logits = call.with_rank(0, 2);
  const Shape shape{logits.shape(0), call.count("sample_size", 1)};
  return astype(call.rng().categorical(expand_dims(logits, 1), {.shape = shape}),
                call.dtype("dtype").value_or(int32));
}

Values dropped_out(const Call& call) {
  const Tensor x = call[0];
  const auto is_off = [&](std::size_t input) {
    return !detail::is_traced(call[input]) && call.known_real(input) == 0;
  };
  if (!call.has(2) || is_off(2) || (call.has(1) && is_off(1)))
    return {x, ones_like(x, call.opset() < 10 ? x.dtype() : bool_)};
  const Tensor share = 1 - where(call.scalar(2), call.has(1) ? call.scalar(1) : 0.5, 0);
  const Tensor is_kept = call.rng().bernoulli(x.shape(), share);
  return {astype(where(is_kept, x / share, 0), x.dtype()), is_kept};
}

constexpr auto kCreation = std::to_array<Operator>({
    {"Bernoulli", "X", &bernoulli_draw, "dtype seed", Trait::random},
    {"Constant", "", &constant_value, "value value_float value_floats value_int value_ints"},
    {"ConstantOfShape", "C", &constant_of_shape, "value"},
    {"Dropout", "Mcc", &dropped_out, "ratio seed", Trait::random, 7},
    {"EyeLike", "T", &eye_like, "dtype k"},
    {"Multinomial", "X", &multinomial_draw, "dtype sample_size seed", Trait::random},
    {"OneHot", "CCC", &one_hot_rows, "axis"},
    {"RandomNormal", "", &normal_draw, "dtype mean scale seed shape", Trait::random},
    {"RandomNormalLike", "T", &normal_draw, "dtype mean scale seed", Trait::random},
    {"RandomUniform", "", &uniform_draw, "dtype high low seed shape", Trait::random},
    {"RandomUniformLike", "T", &uniform_draw, "dtype high low seed", Trait::random},
    {"Range", "CCC", &range_between, "stash_type", Trait::widens},
});

}  // namespace

Operators creation_operators() { return kCreation; }

}  // namespace jiffy::onnx
