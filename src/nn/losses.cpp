#include "jiffy/nn/losses.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <string>

#include "jiffy/nn/activations.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"
#include "nn/precision.hpp"

namespace jiffy::nn {
namespace {

void check_target(const char* loss, const Tensor& prediction, const Tensor& target,
                  const Shape& expected) {
  if (target.shape() == expected) return;
  throw Error(std::string(loss) + ": a prediction of shape " + to_string(prediction.shape()) +
              " needs a target of shape " + to_string(expected) + ", not " +
              to_string(target.shape()) + "; reshape one");
}

/// The prediction, in floating point even if both are integers, whose differences would wrap.
Tensor checked_prediction(const char* loss, const Tensor& prediction, const Tensor& target) {
  check_target(loss, prediction, target, prediction.shape());
  if (is_complex(prediction.dtype()) || is_complex(target.dtype())) {
    throw Error(std::string(loss) + ": not defined for complex numbers; take abs of the difference",
                Error::Kind::type);
  }
  if (is_floating(prediction.dtype())) return precise(prediction);
  return astype(prediction, zeros_like(target).dtype() == float64 ? float64 : float32);
}

Tensor error_of(const char* loss, const Tensor& prediction, const Tensor& target) {
  return checked_prediction(loss, prediction, target) - target;
}

/// The losses, reduced, and rounded to a half type if the prediction and target promote to one.
Tensor reduced(Tensor losses, Reduction reduction, const Tensor& prediction, const Tensor& target) {
  if (reduction != Reduction::none)
    losses = reduction == Reduction::sum ? sum(losses) : mean(losses);
  if (!is_half_precision(prediction.dtype())) return losses;
  return rounded_to((zeros({}, prediction.dtype()) + target).dtype(), losses);
}

std::int64_t class_axis(const Tensor& logits, std::optional<std::int64_t> given) {
  const std::int64_t rank = logits.ndim();
  if (!given && rank > 2) {
    throw Error(
        fmt::format("cross_entropy: say which axis of the logits, {}, holds the classes: {{.axis = "
                    "-1}} for the last, or {{.axis = 1}} as in PyTorch",
                    to_string(logits.shape())));
  }
  const std::int64_t axis = given.value_or(-1);
  if (axis >= -rank && axis < rank) return axis;
  throw Error(
      fmt::format("cross_entropy: the logits need an axis {} of classes, but their shape is {}",
                  axis, to_string(logits.shape())));
}

}  // namespace

Tensor mse_loss(const Tensor& prediction, const Tensor& target, const LossOptions& options) {
  return reduced(square(error_of("mse_loss", prediction, target)), options.reduction, prediction,
                 target);
}

Tensor l1_loss(const Tensor& prediction, const Tensor& target, const LossOptions& options) {
  return reduced(abs(error_of("l1_loss", prediction, target)), options.reduction, prediction,
                 target);
}

Tensor huber_loss(const Tensor& prediction, const Tensor& target, const HuberOptions& options) {
  const double delta = options.delta;
  if (!(delta > 0)) throw Error("huber_loss: delta must be positive, not " + std::to_string(delta));
  const Tensor error = error_of("huber_loss", prediction, target);
  const Tensor near = clip(error, -delta, delta);
  return reduced(near * (error - 0.5 * near), options.reduction, prediction, target);
}

Tensor hinge_loss(const Tensor& score, const Tensor& target, const LossOptions& options) {
  const Tensor x = checked_prediction("hinge_loss", score, target);
  const Tensor margin = where(target == 0, -x, target * x);
  return reduced(relu(1 - margin), options.reduction, score, target);
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        const LossOptions& options) {
  const Tensor x = checked_prediction("binary_cross_entropy_with_logits", logits, target);
  // The large terms cancel before the small one is added, which keeps a small loss's digits.
  const Tensor negative = x < 0;
  const Tensor linear = where(negative, 0, x) - x * target;
  return reduced(linear + log1p(exp(where(negative, x, -x))), options.reduction, logits, target);
}

Tensor cross_entropy(const Tensor& logits, const Tensor& target,
                     const CrossEntropyOptions& options) {
  const std::int64_t axis = class_axis(logits, options.axis);
  const Tensor surprise = -log_softmax(precise(logits), axis);
  if (is_floating(target.dtype())) {
    check_target("cross_entropy", logits, target, logits.shape());
    // A class with no probability adds nothing, even where its logit is -infinity.
    const Tensor terms = target * where((target == 0) & isinf(surprise), 0, surprise);
    return reduced(sum(terms, axis), options.reduction, logits, target);
  }
  Shape samples = moveaxis(logits, axis, -1).shape();
  samples.pop_back();
  check_target("cross_entropy", logits, target, samples);
  const Tensor is_target = moveaxis(one_hot(target, logits.shape(axis), bool_), -1, axis);
  return reduced(sum(where(is_target, surprise, 0), axis), options.reduction, logits, target);
}

}  // namespace jiffy::nn
