#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "jiffy/optim/parameters.hpp"
#include "jiffy/transform/signature.hpp"
#include "jiffy/transform/state.hpp"

namespace jiffy::train {

/// The dtypes of training: each is float16, bfloat16, float32 or float64.
struct Precision {
  /// The loss is computed from copies of the weights and the examples in this dtype. With none,
  /// nothing is cast.
  std::optional<DType> values = {};
  /// Each weight's gradient is rounded to this dtype. If it is wider than the values', the gradient
  /// is also computed in it, from those same copies, at the cost of a second forward pass. With
  /// none, it is the values'.
  std::optional<DType> gradients = {};
};

struct LossScaleOptions {
  double initial = 32768;
  /// The scale doubles after this many steps in a row with finite gradients.
  std::int64_t growth_interval = 2000;
};

/// A factor for the loss that keeps small gradients from vanishing in a half type, and that finds
/// its own size: the greatest at which they do not overflow. It is a tree, so it can be state.
class LossScale {
 public:
  static constexpr double kLeast = 0x1p-14;
  static constexpr double kGreatest = 0x1p24;

  explicit LossScale(const LossScaleOptions& options = {});

  /// Halves the scale unless this step's gradients were `finite`, and doubles it when that is due.
  void update(const Tensor& finite);

  Tensor value;
  /// The steps since the scale last changed, and all those that were not finite.
  Tensor finite_steps;
  Tensor skipped_steps;
  std::int64_t growth_interval;
  JIFFY_FIELDS(value, finite_steps, skipped_steps, growth_interval);
};

}  // namespace jiffy::train

namespace jiffy::detail {

/// What mixed precision does to one of a loss's tensors.
enum class Role : std::uint8_t { kept, cast, differentiated };

/// The role of a leaf of the first argument, or of another. Plain numbers adapt by themselves.
Role role_of(const Tensor& leaf, bool frozen, bool in_first_argument);

/// A loss over the leaves of all its arguments. It may assign to them.
using LeafLoss = std::function<Tensor(std::span<Tensor>)>;

/// The loss, and then the gradient of each differentiated leaf. Leaves that the loss assigned to
/// get their new values, in their old dtypes. `scale` may have no value.
std::vector<Tensor> mixed_gradients(const LeafLoss& loss, std::span<Tensor> leaves,
                                    std::span<const Role> roles, const train::Precision& precision,
                                    const Tensor& scale);

/// A gradient for every leaf: the next of `gradients` if it is differentiated, and otherwise zeros.
std::vector<Tensor> with_zeros(std::span<const Tensor> gradients, std::span<const Tensor> leaves,
                               std::span<const Role> roles);

std::vector<Tensor> cast_leaves(std::vector<Tensor> leaves, DType dtype);
Tensor all_finite_leaves(std::span<const Tensor> leaves);
std::vector<Tensor> select_leaves(const Tensor& condition, std::vector<Tensor> if_true,
                                  std::span<const Tensor> if_false);

template <class Function, class = Signature<Function>>
class MixedGradient;

template <class Function, class First, class... Rest>
class MixedGradient<Function, Tensor(First, Rest...)> {
  using Tree = std::remove_cvref_t<First>;
  using Copies = std::tuple<Tree, std::remove_cvref_t<Rest>...>;

 public:
  MixedGradient(Function function, const train::Precision& precision)
      : function_(std::move(function)), precision_(precision) {}

  std::pair<Tensor, Tree> operator()(const Tensor& scale, Argument<First> first,
                                     Argument<Rest>... rest) const {
    const Copies arguments(first, rest...);
    std::vector<Tensor> leaves = tree::leaves(arguments);
    const std::size_t count = tree::leaves(first).size();
    std::vector<Role> roles;
    each_leaf(arguments, [&](const Tensor& leaf, bool frozen) {
      roles.push_back(role_of(leaf, frozen, roles.size() < count));
    });
    const LeafLoss loss = [&](std::span<Tensor> inputs) {
      Copies copies = with_leaves(arguments, inputs);
      Tensor value = std::apply(function_, copies);
      check_same_structure("mixed_value_and_grad: the state before and after the call",
                           structure_of(arguments), structure_of(copies));
      std::size_t next = 0;
      each_leaf(copies, [&](const Tensor& leaf, bool /*frozen*/) { inputs[next++] = leaf; });
      return value;
    };
    const std::vector<Tensor> results = mixed_gradients(loss, leaves, roles, precision_, scale);

    std::size_t next = 0;
    const auto write_back = [&](auto& argument) {
      each_leaf(argument, [&]<class Leaf>([[maybe_unused]] Leaf& leaf, bool /*frozen*/) {
        if constexpr (!std::is_const_v<Leaf>) set_leaf(leaf, leaves[next]);
        ++next;
      });
    };
    (write_back(first), ..., write_back(rest));
    const auto own = std::span(leaves).first(count);
    return {results[0], with_leaves(first, with_zeros(std::span(results).subspan(1), own, roles))};
  }

 private:
  mutable Function function_;
  train::Precision precision_;
};

}  // namespace jiffy::detail

namespace jiffy::train {

/// The tree with its floating-point tensors in this dtype, except those under a `Frozen`.
template <class Tree>
[[nodiscard]] Tree cast(Tree tree, DType dtype) {
  detail::set_trainable_leaves(tree, detail::cast_leaves(detail::trainable_leaves(tree), dtype));
  return tree;
}

/// A bool scalar: whether no tensor in the tree holds an infinity or a NaN.
template <class Tree>
Tensor all_finite(const Tree& values) {
  return detail::all_finite_leaves(tree::leaves(values));
}

/// One of two trees of the same shapes and dtypes, chosen by a bool scalar.
template <class Tree>
[[nodiscard]] Tree select_tree(const Tensor& condition, const Tree& if_true, const Tree& if_false) {
  detail::check_same_structure("select_tree: the trees", detail::structure_of(if_true),
                               detail::structure_of(if_false));
  return detail::with_leaves(
      if_true, detail::select_leaves(condition, tree::leaves(if_true), tree::leaves(if_false)));
}

/// As `value_and_grad`, in these precisions. The result takes a loss scale, and then the function's
/// parameters, all of which are `cast`. The loss and the gradients come back unscaled, in float32
/// or, if that is their precision, float64.
template <class Function>
auto mixed_value_and_grad(Function function, const Precision& precision) {
  return detail::MixedGradient<Function>(std::move(function), precision);
}

}  // namespace jiffy::train
