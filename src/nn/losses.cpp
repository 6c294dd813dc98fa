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
#include "nn/building.hpp"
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

std::int64_t class_axis(const char* loss, const Tensor& logits, std::optional<std::int64_t> given) {
  const std::int64_t rank = logits.ndim();
  if (!given && rank > 2) {
    throw Error(
        fmt::format("{}: say which axis of the logits, {}, holds the classes: {{.axis = "
                    "-1}} for the last, or {{.axis = 1}} as in PyTorch",
                    loss, to_string(logits.shape())));
  }
  const std::int64_t axis = given.value_or(-1);
  if (axis >= -rank && axis < rank) return axis;
  throw Error(fmt::format("{}: the logits need an axis {} of classes, but their shape is {}", loss,
                          axis, to_string(logits.shape())));
}

/// A weight of the binary cross-entropy, in the dtype of the logits.
Tensor element_weights(const char* name, const Tensor& weight, const Tensor& logits) {
  if (broadcasts_to(weight.shape(), logits.shape())) return astype(weight, logits.dtype());
  throw Error(fmt::format(
      "binary_cross_entropy_with_logits: {} must broadcast to the logits' shape, {}, not be {}",
      name, to_string(logits.shape()), to_string(weight.shape())));
}

/// The classes' weights, laid along their axis of `surprise` and in its dtype.
Tensor class_weights(const char* loss, const Tensor& weight, const Tensor& surprise,
                     std::int64_t axis) {
  if (weight.shape() != Shape{surprise.shape(axis)}) {
    throw Error(fmt::format("{}: the weight must have shape [{}], one for each class, not {}", loss,
                            surprise.shape(axis), to_string(weight.shape())));
  }
  Shape shape(Shape::filled(surprise.shape().size(), 1));
  shape[0] = weight.size();
  return moveaxis(reshape(astype(weight, surprise.dtype()), shape), 0, axis);
}

/// `surprise` is minus the logarithm of the probability that `scores` give each class.
Tensor class_loss(const char* loss, const Tensor& scores, Tensor surprise, const Tensor& target,
                  std::int64_t axis, const CrossEntropyOptions& options) {
  const double smoothing = options.label_smoothing;
  check_between(loss, "label_smoothing", smoothing, 1);
  const double even_share = smoothing / static_cast<double>(scores.shape(axis));
  const Tensor weight = options.weight ? class_weights(loss, *options.weight, surprise, axis) : 1;
  if (options.weight) surprise *= weight;
  if (is_floating(target.dtype())) {
    check_target(loss, scores, target, scores.shape());
    if (options.ignore_index.value_or(-1) >= 0)
      throw Error(fmt::format("{}: ignore_index needs integer targets, not probabilities", loss));
    const Tensor shares = smoothing == 0 ? target : (1 - smoothing) * precise(target) + even_share;
    // A class with no probability adds nothing, even where its logit is -infinity.
    const Tensor terms = shares * where((shares == 0) & isinf(surprise), 0, surprise);
    return reduced(sum(terms, axis), options.reduction, scores, target);
  }

  Shape samples = moveaxis(scores, axis, -1).shape();
  samples.pop_back();
  check_target(loss, scores, target, samples);
  const Tensor counts =
      options.ignore_index ? astype(target, int64) != *options.ignore_index : true;
  const auto counted = [&](const Tensor& x) {
    return options.ignore_index ? where(counts, x, 0) : x;
  };
  const Tensor is_target = moveaxis(one_hot(counted(target), scores.shape(axis), bool_), -1, axis);
  Tensor losses = sum(where(is_target, surprise, 0), axis);
  if (smoothing != 0) losses = (1 - smoothing) * losses + even_share * sum(surprise, axis);
  losses = counted(losses);
  if (options.reduction != Reduction::mean || (!options.weight && !options.ignore_index))
    return reduced(losses, options.reduction, scores, target);
  const Tensor total = options.weight ? sum(counted(sum(where(is_target, weight, 0), axis)))
                                      : sum(counts, std::nullopt, losses.dtype());
  return reduced(sum(losses) / total, Reduction::none, scores, target);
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
                                        const BinaryCrossEntropyOptions& options) {
  const Tensor x = checked_prediction("binary_cross_entropy_with_logits", logits, target);
  // The large terms cancel before the small one is added, which keeps a small loss's digits.
  const Tensor negative = x < 0;
  const Tensor small = log1p(exp(where(negative, x, -x)));
  Tensor losses = where(negative, 0, x) - x * target + small;
  if (options.pos_weight) {
    const Tensor extra = element_weights("pos_weight", *options.pos_weight, x) - 1;
    losses += extra * target * (where(negative, -x, 0) + small);
  }
  if (options.weight) losses *= element_weights("weight", *options.weight, x);
  return reduced(losses, options.reduction, logits, target);
}

Tensor cross_entropy(const Tensor& logits, const Tensor& target,
                     const CrossEntropyOptions& options) {
  const char* name = "cross_entropy";
  const std::int64_t axis = class_axis(name, logits, options.axis);
  return class_loss(name, logits, -log_softmax(precise(logits), axis), target, axis, options);
}

Tensor nll_loss(const Tensor& log_probabilities, const Tensor& target,
                const CrossEntropyOptions& options) {
  const char* name = "nll_loss";
  const std::int64_t axis = class_axis(name, log_probabilities, options.axis);
  return class_loss(name, log_probabilities, -precise(log_probabilities), target, axis, options);
}

}  // namespace jiffy::nn
