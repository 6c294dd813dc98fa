#pragma once

#include <cstdint>
#include <optional>

#include "jiffy/tensor/tensor.hpp"
#include "jiffy/tensor/tree.hpp"

namespace jiffy {

struct CategoricalOptions {
  /// The axis of the classes.
  std::int64_t axis = -1;
  /// The result's shape, to which the logits' other axes broadcast. With none, it is theirs.
  std::optional<Shape> shape = {};
};

struct ChoiceOptions {
  /// Whether an item can be chosen again.
  bool replace = true;
  /// A weight for each item, to which its probability is in proportion. With none, all are equal.
  std::optional<Tensor> p = {};
  /// The axis of the items.
  std::int64_t axis = 0;
};

/// A counter-based source of random numbers (Threefry-2x32-20): a seed gives the same bits on every
/// back end. It is a tree, so a jitted function takes it by non-const reference. A distribution's
/// parameters broadcast to the result's shape.
class Rng {
 public:
  explicit Rng(std::uint64_t seed);

  /// uint64 values whose bits are all random.
  Tensor bits(const Shape& shape);
  /// Uniform on [low, high).
  Tensor uniform(const Shape& shape, const Tensor& low = 0.0, const Tensor& high = 1.0,
                 DType dtype = float32);
  Tensor normal(const Shape& shape, const Tensor& mean = 0.0, const Tensor& deviation = 1.0,
                DType dtype = float32);
  /// The standard normal distribution, restricted to [lower, upper]. The bounds may be infinite, or
  /// any distance out in a tail.
  Tensor truncated_normal(const Shape& shape, const Tensor& lower = -2.0, const Tensor& upper = 2.0,
                          DType dtype = float32);
  /// Uniform on [low, high). Plain numbers that leave no integers, or do not fit the dtype, are an
  /// error. Tensors are not read: they are clipped to the dtype, and an empty range gives `low`.
  Tensor integers(const Shape& shape, const Tensor& low, const Tensor& high, DType dtype = int64);

  // These have derivatives in their parameters. One that is out of range is an error if it is a
  // plain number, and gives NaN if it is a tensor.

  /// `scale` is the mean.
  Tensor exponential(const Shape& shape, const Tensor& scale = 1.0, DType dtype = float32);
  /// The mean is `concentration * scale`.
  Tensor gamma(const Shape& shape, const Tensor& concentration, const Tensor& scale = 1.0,
               DType dtype = float32);
  Tensor beta(const Shape& shape, const Tensor& a, const Tensor& b, DType dtype = float32);
  /// Student's distribution, with `df` degrees of freedom.
  Tensor standard_t(const Shape& shape, const Tensor& df, DType dtype = float32);
  /// Vectors that sum to 1. They lie along a further axis, as they do in `concentration`.
  Tensor dirichlet(const Shape& shape, const Tensor& concentration, DType dtype = float32);
  /// Likewise vectors. A covariance that is not positive definite is an error.
  Tensor multivariate_normal(const Shape& shape, const Tensor& mean, const Tensor& covariance,
                             DType dtype = float32);

  // These give int64 counts. A parameter that is out of range, or over 2^52, is an error.

  Tensor poisson(const Shape& shape, const Tensor& rate);
  /// The successes in `count` trials.
  Tensor binomial(const Shape& shape, const Tensor& count, const Tensor& probability);

  /// NumPy's order, `uniform(low, high, size)`, would take `low` for the shape. The shape comes
  /// first, in braces: `uniform({3}, 0, 1)`.
  template <detail::Integer T, class... More>
  Tensor uniform(T shape_needs_braces, const Tensor& low, const More&... more) = delete;
  template <detail::Integer T, class... More>
  Tensor normal(T shape_needs_braces, const Tensor& mean, const More&... more) = delete;
  template <detail::Integer T, class... More>
  Tensor integers(T shape_needs_braces, const Tensor& low, const More&... more) = delete;
  template <detail::Integer T, class... More>
  Tensor exponential(T shape_needs_braces, const More&... more) = delete;
  template <detail::Integer T, class... More>
  Tensor gamma(T shape_needs_braces, const More&... more) = delete;
  template <detail::Integer T, class... More>
  Tensor beta(T shape_needs_braces, const More&... more) = delete;
  template <detail::Integer T, class... More>
  Tensor standard_t(T shape_needs_braces, const More&... more) = delete;
  template <detail::Integer T, class... More>
  Tensor poisson(T shape_needs_braces, const More&... more) = delete;
  template <detail::Integer T, class... More>
  Tensor binomial(T shape_needs_braces, const More&... more) = delete;

  /// Bools, each true with this probability.
  Tensor bernoulli(const Shape& shape, const Tensor& probability = 0.5);
  /// int64 classes, with probabilities `softmax(logits)`. A logit of -infinity is never chosen.
  Tensor categorical(const Tensor& logits, const CategoricalOptions& options = {});
  /// The int64 numbers below `count`, in a random order.
  Tensor permutation(std::int64_t count);
  /// The slices of `x` along an axis, in a random order.
  Tensor permutation(const Tensor& x, std::int64_t axis = 0);
  /// Some of the int64 numbers below `count`.
  Tensor choice(std::int64_t count, const Shape& shape = {}, const ChoiceOptions& options = {});
  /// Some of the slices of `x` along an axis, which the axes of `shape` replace.
  Tensor choice(const Tensor& x, const Shape& shape = {}, const ChoiceOptions& options = {});

  /// Independent streams along a leading axis, for `vmap` to map over: `vmap(f)(rng.split(n))`.
  Rng split(std::int64_t count);

 private:
  // These names are stored in files, so they go without the usual underscore.
  Tensor key;      // NOLINT(readability-identifier-naming)
  Tensor counter;  // NOLINT(readability-identifier-naming)

 public:
  JIFFY_FIELDS(key, counter);
};

}  // namespace jiffy
