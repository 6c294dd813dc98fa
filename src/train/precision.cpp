#include "jiffy/train/precision.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/reduction.hpp"
#include "jiffy/transform/grad.hpp"
#include "train/leaf.hpp"

namespace jiffy::train {
namespace {

void check_floating(const char* what, std::optional<DType> dtype) {
  if (!dtype || is_floating(*dtype)) return;
  throw Error(fmt::format("{} must be float16, bfloat16, float32 or float64, not {}", what,
                          to_string(*dtype)));
}

void check_flag(const char* what, const Tensor& flag) {
  if (flag.dtype() == bool_ && flag.ndim() == 0) return;
  throw Error(fmt::format("{} must be a bool scalar, such as all_finite gives, not {}{}", what,
                          to_string(flag.dtype()), to_string(flag.shape())));
}

Tensor at_least_float32(const Tensor& x) { return astype(x, master_dtype(x.dtype())); }

/// Calls the loss on `inputs`. Those that it assigns to go into `leaves`, unless that is empty.
Tensor call_loss(const detail::LeafLoss& loss, std::span<const Tensor> inputs,
                 std::span<Tensor> leaves) {
  std::vector<Tensor> after(inputs.begin(), inputs.end());
  const Tensor value = loss(after);
  if (value.ndim() != 0 || !is_floating(value.dtype())) {
    throw Error(fmt::format("the loss must be a floating-point scalar, not {}{}; take its mean",
                            to_string(value.dtype()), to_string(value.shape())));
  }
  for (std::size_t at = 0; at < leaves.size(); ++at) {
    if (is_same_tensor(after[at], inputs[at])) continue;
    const DType dtype = leaves[at].dtype();
    const bool converts = is_floating(dtype) && !is_plain_fraction(leaves[at]);
    leaves[at] = converts ? astype(after[at], dtype) : after[at];
  }
  return at_least_float32(value);
}

}  // namespace

LossScale::LossScale(const LossScaleOptions& options)
    : value(full({}, options.initial, float32)),
      finite_steps(zeros({}, int64)),
      skipped_steps(zeros({}, int64)),
      growth_interval(options.growth_interval) {
  if (!(options.initial >= kLeast && options.initial <= kGreatest)) {
    throw Error(fmt::format("LossScale: the initial scale must be from {} to {}, not {}", kLeast,
                            kGreatest, options.initial));
  }
  if (growth_interval < 1) {
    throw Error(
        fmt::format("LossScale: the growth interval must be 1 or more, not {}", growth_interval));
  }
}

void LossScale::update(const Tensor& finite) {
  check_flag("LossScale: `finite`", finite);
  const Tensor run = finite_steps + 1;
  const Tensor grows = run >= growth_interval;
  value = clip(where(finite, where(grows, value * 2, value), value * 0.5), kLeast, kGreatest);
  finite_steps = where(finite & logical_not(grows), run, 0);
  skipped_steps = where(finite, skipped_steps, skipped_steps + 1);
}

}  // namespace jiffy::train

namespace jiffy::detail {

Role role_of(const Tensor& leaf, bool frozen, bool in_first_argument) {
  if (!frozen && in_first_argument && is_complex(leaf.dtype())) {
    throw Error(fmt::format("fit and mixed precision train only real tensors, not a {}{}; hold its "
                            "parts apart, or call grad and an optimiser yourself",
                            to_string(leaf.dtype()), to_string(leaf.shape())),
                Error::Kind::type);
  }
  if (frozen || !is_floating(leaf.dtype())) return Role::kept;
  if (in_first_argument) return Role::differentiated;
  return train::is_plain_fraction(leaf) ? Role::kept : Role::cast;
}

std::vector<Tensor> mixed_gradients(const LeafLoss& loss, std::span<Tensor> leaves,
                                    std::span<const Role> roles, const train::Precision& precision,
                                    const Tensor& scale) {
  train::check_floating("the precision of the values", precision.values);
  train::check_floating("the precision of the gradients", precision.gradients);
  if (scale.has_value() && scale.ndim() != 0) {
    throw Error("the loss scale must be a scalar, not " + to_string(scale.shape()));
  }

  std::vector<Tensor> values(leaves.begin(), leaves.end());
  std::vector<Tensor> inputs = values;
  bool is_widened = false;
  for (std::size_t at = 0; at < leaves.size(); ++at) {
    if (roles[at] == Role::kept) continue;
    inputs[at] = values[at] = asarray(leaves[at], precision.values);
    if (size_of(precision.gradients.value_or(float16)) <= size_of(values[at].dtype())) continue;
    inputs[at] = astype(values[at], *precision.gradients);
    is_widened = true;
  }

  // A derivative has its value's dtype, so wider gradients need a forward pass of their own.
  std::vector<Tensor> results(1);
  if (is_widened) results[0] = train::call_loss(loss, values, leaves);
  Tape tape;
  for (std::size_t at = 0; at < leaves.size(); ++at) {
    if (roles[at] == Role::differentiated) inputs[at] = tape.watch(inputs[at]);
  }
  const Tensor value = train::call_loss(loss, inputs, is_widened ? std::span<Tensor>() : leaves);
  if (!is_widened) results[0] = value;

  for (const Tensor& scaled : gradients_of(scale.has_value() ? value * scale : value, tape)) {
    const Tensor gradient =
        train::at_least_float32(astype(scaled, precision.gradients.value_or(scaled.dtype())));
    results.push_back(scale.has_value() ? gradient / astype(scale, gradient.dtype()) : gradient);
  }
  return results;
}

std::vector<Tensor> with_zeros(std::span<const Tensor> gradients, std::span<const Tensor> leaves,
                               std::span<const Role> roles) {
  std::vector<Tensor> all;
  all.reserve(leaves.size());
  for (std::size_t at = 0, next = 0; at < leaves.size(); ++at) {
    all.push_back(roles[at] == Role::differentiated ? gradients[next++] : zeros_like(leaves[at]));
  }
  return all;
}

std::vector<Tensor> cast_leaves(std::vector<Tensor> leaves, DType dtype) {
  train::check_floating("cast: the dtype", dtype);
  for (Tensor& leaf : leaves) leaf = astype(leaf, dtype);
  return leaves;
}

Tensor all_finite_leaves(std::span<const Tensor> leaves) {
  Tensor finite = true;
  for (const Tensor& leaf : leaves) {
    if (is_floating(leaf.dtype())) finite = finite & all(isfinite(leaf));
  }
  return finite;
}

std::vector<Tensor> select_leaves(const Tensor& condition, std::vector<Tensor> if_true,
                                  std::span<const Tensor> if_false) {
  train::check_flag("select_tree: the condition", condition);
  for (std::size_t at = 0; at < if_true.size(); ++at) {
    if (train::is_same_tensor(if_true[at], if_false[at])) continue;
    if (if_true[at].shape() != if_false[at].shape()) {
      throw Error(fmt::format("select_tree: tensor {} has shape {} in one tree and {} in the other",
                              at, to_string(if_true[at].shape()), to_string(if_false[at].shape())));
    }
    if_true[at] = where(condition, if_true[at], if_false[at]);
  }
  return if_true;
}

}  // namespace jiffy::detail
