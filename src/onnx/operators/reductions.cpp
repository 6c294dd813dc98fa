// Reductions, running totals and losses.

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/cumulative.hpp"
#include "jiffy/ops/debug.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/linalg.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/transform/scan.hpp"
#include "onnx/operators/activations.hpp"
#include "onnx/operators/axes.hpp"
#include "onnx/operators/operator.hpp"

namespace jiffy::onnx {
namespace {

/// It keeps the axes, and may give a wider dtype.
using Reducer = Tensor (*)(const Tensor& x, const Axes& axes);

Tensor reduced_by(const Call& call, Reducer reducer) {
  const Tensor x = call[0];
  Integers axes = from_front(call.setting("axes", 1).value_or(Integers()), x.ndim());
  if (axes.empty() && !call.flag("noop_with_empty_axes")) axes = axes_between(0, x.ndim());
  const Tensor result = astype(reducer(x, axes), x.dtype());
  return call.flag("keepdims", true) ? result : squeeze(result, axes);
}

template <Reducer Function>
Tensor reduced(const Call& call) {
  return reduced_by(call, Function);
}

/// Integers are worked on in float64, and the result is truncated.
Tensor as_real(const Tensor& x) { return is_floating(x.dtype()) ? x : astype(x, float64); }

Tensor total_of(const Tensor& x, const Axes& axes) { return sum(x, axes, true); }
Tensor product_along(const Tensor& x, const Axes& axes) { return prod(x, axes, true); }
Tensor mean_of(const Tensor& x, const Axes& axes) { return mean(as_real(x), axes, true); }
Tensor magnitudes_of(const Tensor& x, const Axes& axes) { return sum(abs(x), axes, true); }
Tensor squares_of(const Tensor& x, const Axes& axes) { return sum(square(x), axes, true); }
Tensor length_of(const Tensor& x, const Axes& axes) { return vector_norm(as_real(x), axes, true); }
Tensor log_total_of(const Tensor& x, const Axes& axes) { return log(sum(as_real(x), axes, true)); }
Tensor log_sum_exp_of(const Tensor& x, const Axes& axes) {
  return fine_log_sum_exp(as_real(x), axes);
}

Tensor greatest_of(const Tensor& x, const Axes& axes) {
  return x.size() > 0 ? max(x, axes, true)
                      : full(total_of(x, axes).shape(), lowest_of(x.dtype()), x.dtype());
}

Tensor least_of(const Tensor& x, const Axes& axes) {
  return x.size() > 0 ? min(x, axes, true)
                      : full(total_of(x, axes).shape(), highest_of(x.dtype()), x.dtype());
}

Tensor extreme_position(const Call& call) {
  const Tensor x = call[0];
  const std::int64_t axis = call.axis(x.ndim(), 0);
  const auto find = call.operator_name() == "ArgMax" ? argmax : argmin;
  const bool keepdims = call.flag("keepdims", true);
  if (!call.flag("select_last_index")) return find(x, axis, keepdims);
  return x.shape(axis) - 1 - find(flip(x, axis), axis, keepdims);
}

Tensor running_totals(const Call& call) {
  const std::int64_t axis = from_front(call.known_integer(1), call[0].ndim());
  const Axes flipped = call.flag("reverse") ? Axes{axis} : Axes{};
  const Tensor x = flip(call[0], flipped);
  const auto accumulate = call.operator_name() == "CumSum" ? cumulative_sum : cumulative_prod;
  const Tensor totals = accumulate(x, axis, {.include_initial = call.flag("exclusive")});
  return flip(astype(index_along(totals, axis, slice(0, x.shape(axis))), x.dtype()), flipped);
}

Tensor running_log_sum_exp(const Call& call) {
  const std::int64_t axis = call.axis(call[0].ndim(), 0);
  const Tensor x = astype(moveaxis(call[0], axis, 0), float64);
  const auto step = [](const Tensor& total, const Tensor& term) {
    const Tensor next = logaddexp(total, term);
    return std::pair(next, next);
  };
  const Tensor nothing = full(extents_of(x, 1, x.ndim()), lowest_of(float64), float64);
  return astype(moveaxis(scan(step, nothing, x).second, 0, axis), call[0].dtype());
}

/// The classes lie along axis 1.
Tensor likelihood_loss(const Call& call, const Tensor& log_probabilities) {
  const Tensor target = call.with_rank(1, log_probabilities.ndim() - 1);
  const Tensor counts = call.has("ignore_index")
                            ? astype(target, int64) != call.integer("ignore_index")
                            : ones_like(target, bool_);
  const Tensor classes =
      check(where(counts, target, 0), (target >= 0) | !counts, "onnx: a loss's class is negative");
  const Tensor picked = squeeze(take_along_axis(log_probabilities, expand_dims(classes, 1), 1), 1);
  const Tensor weights =
      where(counts, call.has(2) ? take(call.with_rank(2, 1), classes) : ones_like(picked), 0);
  Tensor losses = -where(counts, picked, 0) * weights;
  const std::string_view reduction = call.choice("reduction", {"mean", "sum", "none"});
  if (reduction == "none") return losses;
  return reduction == "sum" ? sum(losses) : sum(losses) / sum(weights);
}

Values softmax_loss(const Call& call) {
  const Tensor log_probabilities = fine_log_softmax(call[0], 1);
  return {likelihood_loss(call, log_probabilities), log_probabilities};
}

constexpr Operator reduction_named(std::string_view name, OneOutput translation) {
  return {name, "Xc", translation, "axes keepdims noop_with_empty_axes", Trait::widens};
}

constexpr auto kReductions = std::to_array<Operator>({
    {"ArgMax", "D", &extreme_position, "axis keepdims select_last_index"},
    {"ArgMin", "D", &extreme_position, "axis keepdims select_last_index"},
    {"CumProd", "XC", &running_totals, "exclusive reverse", Trait::widens},
    {"CumSum", "XC", &running_totals, "exclusive reverse", Trait::widens},
    {"LogCumSumExp", "X", &running_log_sum_exp, "axis"},
    {"NegativeLogLikelihoodLoss", "XCd",
     +[](const Call& call) { return likelihood_loss(call, call[0]); }, "ignore_index reduction",
     Trait::widens},
    reduction_named("ReduceL1", reduced<magnitudes_of>),
    reduction_named("ReduceL2", reduced<length_of>),
    reduction_named("ReduceLogSum", reduced<log_total_of>),
    reduction_named("ReduceLogSumExp", reduced<log_sum_exp_of>),
    reduction_named("ReduceMax", reduced<greatest_of>),
    reduction_named("ReduceMean", reduced<mean_of>),
    reduction_named("ReduceMin", reduced<least_of>),
    reduction_named("ReduceProd", reduced<product_along>),
    reduction_named("ReduceSum", reduced<total_of>),
    reduction_named("ReduceSumSquare", reduced<squares_of>),
    {"SoftmaxCrossEntropyLoss", "XCd", &softmax_loss, "ignore_index reduction", Trait::widens},
});

}  // namespace

Operators reduction_operators() { return kReductions; }

}  // namespace jiffy::onnx
