#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/transform/grad.hpp"
#include "onnx/operators/axes.hpp"
#include "onnx/operators/operator.hpp"

namespace jiffy::onnx {
namespace {

/// Over some axes, which they keep.
struct Moments {
  Tensor centre;
  Tensor centred;
  Tensor variance;

  Moments(const Tensor& x, const Integers& axes)
      : centre(mean(x, axes, true)),
        centred(x - centre),
        variance(mean(square(centred), axes, true)) {}
};

Tensor inverse_deviation(const Call& call, const Tensor& variance) {
  return 1 / sqrt(variance + call.real("epsilon", 1e-5));
}

/// An input with a number for each position along axis 1 of `x`, laid along that.
Tensor for_channels(const Call& call, std::size_t input, const Tensor& x) {
  const Tensor numbers = widened(call[input]);
  if (x.ndim() == 1 && numbers.size() == 1) return reshape(numbers, {});
  if (numbers.size() != x.shape(1))
    reject("input {} has {} numbers, for {} channels", input, numbers.size(), x.shape(1));
  return laid_along(numbers, 1, x.ndim());
}

/// A result of a half type is rounded. Any other may have been promoted by the weights.
Tensor rounded_like(const Tensor& input, const Tensor& result) {
  return result.dtype() == float32 ? astype(result, input.dtype()) : result;
}

Values batch_normalized(const Call& call) {
  const Tensor x = widened(call[0]);
  if (!call.flag("spatial", true)) reject("spatial must be 1");
  const auto finished = [&](const Tensor& centred, const Tensor& variance) {
    const Tensor scale = for_channels(call, 1, x) * inverse_deviation(call, variance);
    return rounded_like(call[0], centred * scale + for_channels(call, 2, x));
  };
  if (!call.flag("training_mode", call.opset() < 14 && call.output_count() > 1))
    return {finished(x - for_channels(call, 3, x), for_channels(call, 4, x))};

  const Moments batch(x, joined({0}, axes_between(2, x.ndim())));
  const double kept = call.real("momentum", 0.9);
  const auto running = [&](std::size_t input, const Tensor& latest) {
    const Tensor blend = kept * for_channels(call, input, x) + (1 - kept) * stop_gradient(latest);
    return rounded_like(call[input], flatten(blend));
  };
  return {finished(batch.centred, batch.variance), running(3, batch.centre),
          running(4, batch.variance)};
}

/// Gives each group of channels, in each member of the batch, a mean of 0 and a variance of 1.
Tensor standardized_groups(const Call& call, std::int64_t groups) {
  const Tensor x = reshape_axes(call[0], 1, 2, {groups, call[0].shape(1) / groups});
  const Moments moments(x, axes_between(2, x.ndim()));
  return moments.centred * inverse_deviation(call, moments.variance);
}

Tensor instance_normalized(const Call& call) {
  const Tensor x = call[0];
  const Moments moments(x, axes_between(2, x.ndim()));
  const Tensor scale = for_channels(call, 1, x) * inverse_deviation(call, moments.variance);
  return moments.centred * scale + for_channels(call, 2, x);
}

Tensor group_normalized(const Call& call) {
  Tensor x = standardized_groups(call, call.count("num_groups"));
  // In opset 18, each group has one scale and one bias.
  if (call[1].size() == call[0].shape(1)) x = reshape(x, call[0].shape());
  return reshape(x * for_channels(call, 1, x) + for_channels(call, 2, x), call[0].shape());
}

Integers last_axes(const Call& call) {
  return axes_between(call.axis(call[0].ndim(), -1), call[0].ndim());
}

Values layer_normalized(const Call& call) {
  const Moments moments(widened(call[0]), last_axes(call));
  const Tensor scale = inverse_deviation(call, moments.variance);
  Tensor y = moments.centred * scale * broadcast_to(widened(call[1]), call[0].shape());
  if (call.has(2)) y += broadcast_to(widened(call[2]), y.shape());
  const DType stashed = call.dtype("stash_type").value_or(float32);
  return {rounded_like(call[0], y), astype(moments.centre, stashed), astype(scale, stashed)};
}

Tensor root_mean_square_normalized(const Call& call) {
  const Tensor x = widened(call[0]);
  const Tensor scale = inverse_deviation(call, mean(square(x), last_axes(call), true));
  return rounded_like(call[1], x * scale * broadcast_to(widened(call[1]), x.shape()));
}

Tensor mean_variance_normalized(const Call& call) {
  const Integers axes = call.integers("axes", {0, 2, 3});
  const Moments moments(call[0], axes.empty() ? axes_between(0, call[0].ndim()) : axes);
  return moments.centred / (sqrt(moments.variance) + call.real("epsilon", 1e-9));
}

Tensor unit_vectors(const Call& call) {
  const Tensor x = call[0];
  const Tensor length =
      vector_norm(x, call.axis(x.ndim(), -1), true, static_cast<double>(call.count("p", 2)));
  return x / where(length == 0, 1, length);
}

Tensor locally_normalized(const Call& call) {
  const Tensor x = call[0];
  const std::int64_t size = call.count("size");
  const Tensor squares = sum(
      sliding_window_view(square(x), {size}, {.axes = 1, .pad_width = {(size - 1) / 2, size / 2}}),
      -1);
  const double alpha = call.real("alpha", 1e-4) / static_cast<double>(size);
  return x * pow(call.real("bias", 1) + alpha * squares, -call.real("beta", 0.75));
}

constexpr auto kNormalizations = std::to_array<Operator>({
    {"BatchNormalization", "XWWSS", &batch_normalized, "epsilon momentum spatial training_mode",
     Trait::none, 7},
    {"GroupNormalization", "XWW", &group_normalized, "epsilon num_groups stash_type",
     Trait::widens},
    {"InstanceNormalization", "XWW", &instance_normalized, "epsilon", Trait::widens},
    {"LRN", "X", &locally_normalized, "alpha beta bias size", Trait::widens},
    {"LayerNormalization", "XWw", &layer_normalized, "axis epsilon stash_type"},
    {"LpNormalization", "X", &unit_vectors, "axis p", Trait::widens},
    {"MeanVarianceNormalization", "X", &mean_variance_normalized, "axes epsilon", Trait::widens},
    {"RMSNormalization", "XW", &root_mean_square_normalized, "axis epsilon stash_type"},
});

}  // namespace

Operators normalization_operators() { return kNormalizations; }

}  // namespace jiffy::onnx
